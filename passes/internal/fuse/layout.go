package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// SinkTransposes moves each transpose toward the sink, past every op that can work in either layout, until it meets
// its inverse. Importers put transposes around each channels-last op, so a whole network ends up in that layout.
func SinkTransposes(g *graph.Graph, env *rewrite.Env) error {
	return rewrite.Forward(g, env, dropIdleOps, joinTransposes, sinkPastElementwise, sinkPastAxisOp)
}

// permutation lists, for each axis of a transpose's result, the axis of its input.
type permutation []int

func (p permutation) inverse() permutation {
	inverse := make(permutation, len(p))
	for to, from := range p {
		inverse[from] = to
	}
	return inverse
}

// of returns the input's axis for each of the result's.
func (p permutation) of(axes []int) []int {
	return rewrite.Map(axes, func(axis int) int { return p[axis] })
}

// without returns the permutation that is left when these axes of the result are removed from both sides.
func (p permutation) without(axes []int) permutation {
	removed := p.of(axes)
	var rest permutation
	for _, from := range p {
		if !slices.Contains(removed, from) {
			rest = append(rest, from-countIf(removed, func(axis int) bool { return axis < from }))
		}
	}
	return rest
}

func countIf[T any](values []T, holds func(T) bool) (count int) {
	for _, v := range values {
		if holds(v) {
			count++
		}
	}
	return count
}

func allAxes(rank int) []int {
	axes := make([]int, rank)
	for i := range axes {
		axes[i] = i
	}
	return axes
}

// transposeAt recognises a transpose by a known permutation, and returns that with its input.
func transposeAt(p graph.Port) (x graph.Port, perm permutation, ok bool) {
	switch o := p.Node.Op.(type) {
	case array.MoveAxis:
		perm, ok = o.Permutation(nil, p.Node.In(0).Desc().Rank())
	case array.Transpose:
		if rank := p.Node.In(0).Desc().Rank(); given(p.Node, 1) {
			perm, ok = axesAt(p.Node.In(1), rank)
			ok = ok && len(perm) == rank
		}
	}
	if !ok {
		return p, nil, false
	}
	return p.Node.In(0), perm, true
}

// transposed adds a transpose, joined with the one that made x, if any.
func transposed(r *rewrite.Rewriter, x graph.Port, perm permutation) graph.Port {
	if inner, first, ok := transposeAt(x); ok {
		x, perm = inner, first.of(perm)
	}
	if slices.IsSorted(perm) {
		return x
	}
	return r.Add(array.Transpose{}, x, r.Ints(perm...))
}

// before returns what the transpose by perm turns into x, if getting that costs nothing when the model runs.
func before(r *rewrite.Rewriter, x graph.Port, perm permutation) (graph.Port, bool) {
	d := x.Desc()
	if _, own, ok := transposeAt(x); ok && len(own) == len(perm) {
		return transposed(r, x, perm.inverse()), true
	}
	spread := countIf(d.Shape, func(dim int) bool { return dim != 1 })
	switch {
	case !d.Ranked || d.Rank() > len(perm) || spread > 1 && !rewrite.IsPlainConst(x.Node) && !movesOnlyOnes(d, perm.inverse()):
		return x, false
	case spread == 0:
		return x, true
	case d.Rank() < len(perm):
		x = r.Add(array.ExpandDims{}, x, r.Ints(allAxes(len(perm)-d.Rank())...))
	}
	return transposed(r, x, perm.inverse()), true
}

// movesOnlyOnes reports whether a transpose leaves the elements in their order, and so is a view.
func movesOnlyOnes(d graph.Desc, perm permutation) bool {
	return d.Rank() == len(perm) && slices.IsSorted(slices.DeleteFunc(slices.Clone(perm), func(axis int) bool { return d.Dim(axis) == 1 }))
}

func joinTransposes(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	x, perm, ok := transposeAt(n.Out(0))
	if _, _, twice := transposeAt(x); !ok || !twice && !slices.IsSorted(perm) {
		return nil
	}
	return []graph.Port{transposed(r, x, perm)}
}

func sinkPastElementwise(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	operands := len(n.Inputs())
	switch o := n.Op.(type) {
	case elementwise.Unary, elementwise.Binary, elementwise.AddN, elementwise.Cast:
	case elementwise.Select:
		if o.Leading {
			return nil
		}
	case elementwise.Clip:
		operands = 1
	case quant.Quantize, quant.Dequantize:
		if slices.ContainsFunc(n.Inputs()[1:], func(p graph.Port) bool { return !p.Desc().Static() || p.Desc().Shape.Len() != 1 }) {
			return nil
		}
		operands = 1
	default:
		return nil
	}
	inputs, perm := allBefore(r, n, operands)
	if perm == nil {
		return nil
	}
	return []graph.Port{transposed(r, r.Add(n.Op, inputs...), perm)}
}

// allBefore undoes one transpose on each of n's first operands. It returns n's new inputs and that
// transpose, or nil if no operand is transposed or another would cost a transpose of its own.
func allBefore(r *rewrite.Rewriter, n *graph.Node, operands int) ([]graph.Port, permutation) {
	var perm permutation
	for _, p := range n.Inputs()[:operands] {
		if _, own, ok := transposeAt(p); ok && len(own) > len(perm) {
			perm = own
		}
	}
	inputs := slices.Clone(n.Inputs())
	for i := 0; i < operands && perm != nil; i++ {
		var free bool
		inputs[i], free = before(r, inputs[i], perm)
		if !free {
			perm = nil
		}
	}
	return inputs, perm
}
