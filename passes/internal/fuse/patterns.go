// Package fuse holds the passes that choose layouts and join several ops into one kernel.
package fuse

import (
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

func isUnary(n *graph.Node, fn elementwise.UnaryFn) bool {
	unary, ok := n.Op.(elementwise.Unary)
	return ok && unary.Fn == fn
}

func isBinary(n *graph.Node, fn elementwise.BinaryFn) bool {
	binary, ok := n.Op.(elementwise.Binary)
	return ok && binary.Fn == fn
}

func isFloat32(p graph.Port) bool { return p.Desc().DType == tensor.Float32 }

// given reports whether n has its optional input i.
func given(n *graph.Node, i int) bool {
	return i < len(n.Inputs()) && n.In(i).Desc().Value != op.Absent
}

// usedOnce reports whether p's node exists only for one input of one other node, which may then absorb it.
func usedOnce(p graph.Port) bool {
	if p.Node.NumUsers() != 1 {
		return false
	}
	inputs := p.Node.Users()[0].Inputs()
	at := slices.Index(inputs, p)
	return at >= 0 && !slices.Contains(inputs[at+1:], p)
}

// bothWays returns the operands of a commutative op in both orders, and nothing for any other op.
func bothWays(n *graph.Node, fn elementwise.BinaryFn) [][2]graph.Port {
	if !isBinary(n, fn) {
		return nil
	}
	return [][2]graph.Port{{n.In(0), n.In(1)}, {n.In(1), n.In(0)}}
}

// intsAt returns the elements of an integer constant.
func intsAt(p graph.Port) ([]int, bool) {
	if !rewrite.IsPlainConst(p.Node) || !p.Desc().DType.IsInteger() {
		return nil, false
	}
	var values []int
	for _, v := range op.Values[int64](op.Must(p.Desc().Value.Convert(tensor.Int64))) {
		values = append(values, int(v))
	}
	return values, true
}

// axesAt returns a constant list of distinct axes, counted from the front.
func axesAt(p graph.Port, rank int) ([]int, bool) {
	axes, ok := intsAt(p)
	for i := range axes {
		if axes[i] < 0 {
			axes[i] += rank
		}
		ok = ok && axes[i] >= 0 && axes[i] < rank && !slices.Contains(axes[:i], axes[i])
	}
	return axes, ok
}

// channelsAt returns the elements of a finite float32 constant that has one value, or one for each index of x's last axis,
// so that x keeps its shape when the two are broadcast.
func channelsAt(p graph.Port, x graph.Desc) ([]float32, bool) {
	d := p.Desc()
	if !rewrite.IsPlainConst(p.Node) || d.DType != tensor.Float32 || d.Rank() > max(x.Rank(), 0) {
		return nil, false
	}
	values := op.Values[float32](d.Value)
	if len(values) != 1 && (len(values) == 0 || len(values) != x.Dim(-1) || len(values) != d.Dim(-1)) {
		return nil, false
	}
	return values, !slices.ContainsFunc(values, func(v float32) bool { return v != v || math.IsInf(float64(v), 0) })
}

// scalarAt is channelsAt for one value.
func scalarAt(p graph.Port, x graph.Desc) (float64, bool) {
	if values, ok := channelsAt(p, x); ok && len(values) == 1 {
		return float64(values[0]), true
	}
	return 0, false
}

// affine is x*scale + shift, where each is nil, or a constant that channelsAt accepts.
type affine struct {
	x            graph.Port
	scale, shift []float32
}

// affineAt recognises the sum, difference, product or quotient of a float32 tensor and a constant.
func affineAt(n *graph.Node) (affine, bool) {
	binary, ok := n.Op.(elementwise.Binary)
	for side := 0; ok && side < 2; side++ {
		x := n.In(side)
		values, constant := channelsAt(n.In(1-side), x.Desc())
		switch {
		case !constant || !isFloat32(x):
		case binary.Fn == elementwise.Add:
			return affine{x: x, shift: values}, true
		case binary.Fn == elementwise.Mul:
			return affine{x: x, scale: values}, true
		case binary.Fn == elementwise.Sub && side == 0:
			return affine{x: x, shift: rewrite.Map(values, func(v float32) float32 { return -v })}, true
		case binary.Fn == elementwise.Div && side == 0 && !slices.ContainsFunc(values, func(v float32) bool { return math.IsInf(float64(1/v), 0) }):
			return affine{x: x, scale: rewrite.Map(values, func(v float32) float32 { return 1 / v })}, true
		}
	}
	return affine{}, false
}

// near allows for the rounding of constants such as √2 as exporters write them.
func near(got, want float64) bool { return math.Abs(got-want) <= 2e-6*math.Abs(want) }
