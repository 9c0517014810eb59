package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// sloped is a function made of two straight lines through zero, by its values at 1 and -1: one pair, or one for each channel.
// Sums, multiples, maxima and absolute values of such functions are again such, and follow from those two values.
type sloped [][2]float32

// fuseSloped recognises PReLU, which is x above zero and a multiple of x below.
func fuseSloped(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	if !graph.Is[elementwise.Select](n) && !isBinary(n, elementwise.Add) && !isBinary(n, elementwise.Sub) && !isBinary(n, elementwise.Maximum) {
		return nil
	}
	for _, x := range variablesUnder(n) {
		e := expression[sloped]{variable: x, known: map[graph.Port]sloped{x: {{1, -1}}}, combine: combineSloped}
		got, ok := e.at(n.Out(0))
		if !ok || slices.ContainsFunc(got, func(at [2]float32) bool { return at[0] != 1 }) {
			continue
		}
		switch slopes := rewrite.Map(got, func(at [2]float32) float32 { return -at[1] }); {
		case len(slopes) > 1:
			return r.Emit(elementwise.Binary{Fn: elementwise.PRelu}, x, r.Constant(tensor.Vector(slopes...)))
		case slopes[0] == 0:
			return r.Emit(elementwise.Unary{Fn: elementwise.Relu}, x)
		default:
			return r.Emit(elementwise.Unary{Fn: elementwise.LeakyRelu, Alpha: slopes[0]}, x)
		}
	}
	return nil
}

func combineSloped(e *expression[sloped], n *graph.Node) (sloped, bool) {
	if a, ok := affineAt(n); ok && a.scale != nil {
		f, ok := e.at(a.x)
		scales := rewrite.Map(a.scale, func(scale float32) [2]float32 { return [2]float32{scale, scale} })
		return f.zipped(scales, func(y, scale float32) float32 { return y * scale }), ok
	}
	switch o := n.Op.(type) {
	case graph.Const:
		value, ok := scalarAt(n.Out(0), e.variable.Desc())
		return sloped{{0, 0}}, ok && value == 0
	case elementwise.Unary:
		if apply := slopedUnaries[o.Fn]; apply != nil {
			f, ok := e.at(n.In(0))
			return f.zipped(f, apply), ok
		}
	case elementwise.Binary:
		if apply := slopedBinaries[o.Fn]; apply != nil {
			a, b, ok := e.operands(n)
			return a.zipped(b, apply), ok
		}
	case elementwise.Select:
		return selectSloped(e, n)
	}
	return nil, false
}

var (
	slopedUnaries = map[elementwise.UnaryFn]func(y, _ float32) float32{
		elementwise.Neg:  func(y, _ float32) float32 { return -y },
		elementwise.Abs:  func(y, _ float32) float32 { return max(y, -y) },
		elementwise.Relu: func(y, _ float32) float32 { return max(y, 0) },
	}
	slopedBinaries = map[elementwise.BinaryFn]func(a, b float32) float32{
		elementwise.Add:     func(a, b float32) float32 { return a + b },
		elementwise.Sub:     func(a, b float32) float32 { return a - b },
		elementwise.Maximum: func(a, b float32) float32 { return max(a, b) },
		elementwise.Minimum: func(a, b float32) float32 { return min(a, b) },
	}
)

// selectSloped handles a choice by the sign of the variable. At zero both sides agree.
func selectSloped(e *expression[sloped], n *graph.Node) (sloped, bool) {
	test := n.In(0).Node
	above, below := n.In(1), n.In(2)
	if isBinary(test, elementwise.Less) || isBinary(test, elementwise.LessEqual) {
		above, below = below, above
	} else if !isBinary(test, elementwise.Greater) && !isBinary(test, elementwise.GreaterEqual) {
		return nil, false
	}
	if zero, ok := scalarAt(test.In(1), e.variable.Desc()); !ok || zero != 0 || test.In(0) != e.variable {
		return nil, false
	}
	a, knownAbove := e.at(above)
	b, knownBelow := e.at(below)
	f := a.zipped(b, func(y, _ float32) float32 { return y })
	for i := range f {
		f[i][1] = b[i%len(b)][1]
	}
	return f, knownAbove && knownBelow
}

func (a sloped) zipped(b sloped, apply func(a, b float32) float32) sloped {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	f := make(sloped, max(len(a), len(b)))
	for i := range f {
		x, y := a[i%len(a)], b[i%len(b)]
		f[i] = [2]float32{apply(x[0], y[0]), apply(x[1], y[1])}
	}
	return f
}
