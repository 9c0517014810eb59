package fuse

import (
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// dropIdleOps removes ops that exporters leave behind and that change nothing, and makes a power of two a square.
func dropIdleOps(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	if a, ok := affineAt(n); ok && slices.Equal(a.scale, []float32{1}) {
		return []graph.Port{a.x}
	}
	switch n.Op.(type) {
	case elementwise.Binary:
		if power, ok := scalarAt(n.In(1), n.In(0).Desc()); ok && power == 2 && isBinary(n, elementwise.Pow) && isFloat32(n.In(0)) {
			return r.Emit(elementwise.Unary{Fn: elementwise.Square}, n.In(0))
		}
	case array.Slice:
		if takesAll(n) {
			return []graph.Port{n.In(0)}
		}
	}
	return nil
}

func takesAll(slice *graph.Node) bool {
	x := slice.In(0).Desc()
	starts, knownStarts := intsAt(slice.In(1))
	ends, knownEnds := intsAt(slice.In(2))
	axes, knownAxes := allAxes(len(starts)), len(starts) <= x.Rank()
	if given(slice, 3) {
		axes, knownAxes = axesAt(slice.In(3), x.Rank())
	}
	steps, knownSteps := slices.Repeat([]int{1}, len(starts)), true
	if given(slice, 4) {
		steps, knownSteps = intsAt(slice.In(4))
	}
	if !knownStarts || !knownEnds || !knownAxes || !knownSteps || len(ends) != len(starts) || len(axes) != len(starts) || len(steps) != len(starts) {
		return false
	}
	for i, axis := range axes {
		length := x.Dim(axis)
		if length < 0 {
			length = math.MaxInt
		}
		if starts[i] != 0 || steps[i] != 1 || ends[i] < length {
			return false
		}
	}
	return true
}
