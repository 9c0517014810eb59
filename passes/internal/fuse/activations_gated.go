package fuse

import (
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// cubic has the coefficients of 1, x, x² and x³.
type cubic [4]float64

func (a cubic) plus(b cubic, factor float64) cubic {
	for i := range a {
		a[i] += b[i] * factor
	}
	return a
}

func (a cubic) times(b cubic) (product cubic, fits bool) {
	for i, x := range a {
		for j, y := range b {
			if i+j < len(product) {
				product[i+j] += x * y
			} else if x*y != 0 {
				return product, false
			}
		}
	}
	return product, true
}

func (a cubic) near(b cubic) bool { return slices.EqualFunc(a[:], b[:], near) }

// gated is the function plain(x) + factor(x) * gate(inner(x)). Without a gate it is only plain.
type gated struct {
	plain, factor, inner cubic
	gate                 elementwise.UnaryFn // HardSigmoid stands for clipping to [0, 1]
}

// gatedForms are the activations that have a kernel.
var gatedForms = map[elementwise.UnaryFn]gated{
	elementwise.Gelu:      {cubic{0, 0.5}, cubic{0, 0.5}, cubic{0, 1 / math.Sqrt2}, elementwise.Erf},
	elementwise.GeluTanh:  {cubic{0, 0.5}, cubic{0, 0.5}, cubic{0, math.Sqrt2 / math.SqrtPi, 0, 0.044715 * math.Sqrt2 / math.SqrtPi}, elementwise.Tanh},
	elementwise.Swish:     {cubic{}, cubic{0, 1}, cubic{0, 1}, elementwise.Sigmoid},
	elementwise.HardSwish: {cubic{}, cubic{0, 1}, cubic{0.5, 1.0 / 6}, elementwise.HardSigmoid},
}

// fuseGated recognises a multiple of one of the gatedForms.
func fuseGated(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	if !isBinary(n, elementwise.Mul) && !isBinary(n, elementwise.Div) {
		return nil
	}
	for _, x := range variablesUnder(n) {
		e := expression[gated]{variable: x, known: map[graph.Port]gated{x: {plain: cubic{0, 1}}}, combine: combineGated}
		got, ok := e.at(n.Out(0))
		for fn, want := range gatedForms {
			multiple := got.factor[1] / want.factor[1]
			if !ok || got.gate != want.gate || multiple == 0 || !got.inner.near(want.inner) ||
				!got.plain.near(cubic{}.plus(want.plain, multiple)) || !got.factor.near(cubic{}.plus(want.factor, multiple)) {
				continue
			}
			y := r.Add(elementwise.Unary{Fn: fn}, x)
			if !near(multiple, 1) {
				y = r.Add(elementwise.Binary{Fn: elementwise.Mul}, y, r.Scalar(multiple))
			}
			return []graph.Port{y}
		}
	}
	return nil
}

func combineGated(e *expression[gated], n *graph.Node) (gated, bool) {
	switch o := n.Op.(type) {
	case graph.Const:
		value, ok := scalarAt(n.Out(0), e.variable.Desc())
		return gated{plain: cubic{value}}, ok
	case elementwise.Binary:
		a, b, ok := e.operands(n)
		if !ok {
			return gated{}, false
		}
		return a.combined(o.Fn, b)
	case elementwise.Unary:
		a, ok := e.at(n.In(0))
		if !ok {
			return gated{}, false
		}
		return a.through(o)
	case elementwise.Clip:
		low, high, bounded := clipBounds(n)
		if a, ok := e.at(n.In(0)); ok && bounded && low < high && a.gate == 0 {
			return a.clipped(float64(low), float64(high)), true
		}
	}
	return gated{}, false
}

func (a gated) combined(fn elementwise.BinaryFn, b gated) (gated, bool) {
	constant := b == gated{plain: cubic{b.plain[0]}}
	switch {
	case a.gate != 0 && b.gate != 0:
	case fn == elementwise.Sub:
		b, _ = b.combined(elementwise.Mul, gated{plain: cubic{-1}})
		return a.combined(elementwise.Add, b)
	case fn == elementwise.Div && constant && b.plain[0] != 0:
		return a.combined(elementwise.Mul, gated{plain: cubic{1 / b.plain[0]}})
	case fn == elementwise.Pow && constant && b.plain[0] == 3:
		if square, ok := a.combined(elementwise.Mul, a); ok {
			return square.combined(elementwise.Mul, a)
		}
	case (fn == elementwise.Add || fn == elementwise.Mul) && b.gate != 0:
		return b.combined(fn, a)
	case fn == elementwise.Add:
		a.plain = a.plain.plus(b.plain, 1)
		return a, true
	case fn == elementwise.Mul:
		plain, plainFits := a.plain.times(b.plain)
		factor, factorFits := a.factor.times(b.plain)
		return gated{plain, factor, a.inner, a.gate}, plainFits && factorFits
	}
	return gated{}, false
}

func (a gated) through(o elementwise.Unary) (gated, bool) {
	switch {
	case o.Fn == elementwise.Neg:
		return a.combined(elementwise.Mul, gated{plain: cubic{-1}})
	case o.Fn == elementwise.Square:
		return a.combined(elementwise.Mul, a)
	case a.gate != 0:
	case o.Fn == elementwise.Erf || o.Fn == elementwise.Tanh || o.Fn == elementwise.Sigmoid:
		return gated{factor: cubic{1}, inner: a.plain, gate: o.Fn}, true
	case o.Fn == elementwise.Erfc: // is 1 + erf(-x)
		return gated{cubic{1}, cubic{1}, cubic{}.plus(a.plain, -1), elementwise.Erf}, true
	case o.Fn == elementwise.Relu6:
		return a.clipped(0, 6), true
	case o.Fn == elementwise.HardSigmoid:
		return gated{plain: cubic{float64(o.Beta)}.plus(a.plain, float64(o.Alpha))}.clipped(0, 1), true
	}
	return gated{}, false
}

func (a gated) clipped(low, high float64) gated {
	width := high - low
	return gated{cubic{low}, cubic{width}, cubic{-low / width}.plus(a.plain, 1/width), elementwise.HardSigmoid}
}

// clipBounds returns the bounds of a float32 Clip that has both as constants.
func clipBounds(n *graph.Node) (low, high float32, ok bool) {
	if !given(n, 1) || !given(n, 2) {
		return 0, 0, false
	}
	lowest, lowKnown := scalarAt(n.In(1), n.In(0).Desc())
	highest, highKnown := scalarAt(n.In(2), n.In(0).Desc())
	return float32(lowest), float32(highest), lowKnown && highKnown
}
