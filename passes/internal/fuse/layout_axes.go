package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/internal/ops/vision"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// sinkPastAxisOp moves a transpose past an op that names axes, by renaming those.
func sinkPastAxisOp(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	if graph.Is[array.Concat](n) {
		return sinkPastConcat(r, n)
	}
	if len(n.Inputs()) == 0 {
		return nil
	}
	x, perm, ok := transposeAt(n.In(0))
	if !ok {
		return nil
	}
	s := sinking{r, n, x, perm}
	switch o := n.Op.(type) {
	case array.Shape:
		return r.Emit(indexing.Gather{}, r.Add(o, x), r.Ints(perm...))
	case array.Split:
		return s.renaming(1, nil)
	case array.Slice:
		return s.renaming(3, allAxes(max(n.In(1).Desc().Dim(0), 0)))
	case array.Pad:
		return s.renaming(3, allAxes(len(perm)))
	case reduce.Reduce:
		return s.reducing(o.KeepDims)
	case reduce.ArgReduce:
		return s.reducing(o.KeepDims)
	case array.Squeeze:
		return s.reducing(false)
	case array.ExpandDims:
		return s.expanding()
	case vision.Resize:
		return s.resizing(o)
	case nn.Softmax:
		// Only toward the last axis, where it is fastest.
		if axis := (o.Axis + len(perm)) % len(perm); !o.Trailing && o.Axis < len(perm) && axis >= 0 && perm[axis] == len(perm)-1 {
			o.Axis = -1
			return s.after(o, x)
		}
	}
	return nil
}

// sinking is a node whose first input is x, transposed by perm.
type sinking struct {
	*rewrite.Rewriter
	n    *graph.Node
	x    graph.Port
	perm permutation
}

// after adds an op, and the transpose after each of its outputs.
func (s sinking) after(o graph.Op, inputs ...graph.Port) []graph.Port {
	return rewrite.Map(s.AddNode(o, inputs...).Outs(), func(p graph.Port) graph.Port { return transposed(s.Rewriter, p, s.perm) })
}

// axes returns the constant axes in n's input at, or else the default. It reports false if there are none.
func (s sinking) axes(at int, otherwise []int) ([]int, bool) {
	if !given(s.n, at) {
		return otherwise, len(otherwise) > 0 && len(otherwise) <= len(s.perm)
	}
	axes, ok := axesAt(s.n.In(at), len(s.perm))
	return axes, ok && len(axes) > 0
}

// renamed returns n's inputs for working on x, with the axes in input at.
func (s sinking) renamed(at int, axes []int) []graph.Port {
	inputs := s.Padded(s.n, at+1)
	inputs[0], inputs[at] = s.x, s.Ints(s.perm.of(axes)...)
	return inputs
}

func (s sinking) renaming(at int, otherwise []int) []graph.Port {
	axes, ok := s.axes(at, otherwise)
	if !ok {
		return nil
	}
	return s.after(s.n.Op, s.renamed(at, axes)...)
}

func (s sinking) reducing(keepDims bool) []graph.Port {
	axes, ok := s.axes(1, nil)
	if !ok {
		return nil
	}
	inputs := s.renamed(1, axes)
	if !keepDims {
		s.perm = s.perm.without(axes)
	}
	return s.after(s.n.Op, inputs...)
}

// expanding puts the new axis after the one that it follows in the transposed tensor.
func (s sinking) expanding() []graph.Port {
	axes, ok := axesAt(s.n.In(1), len(s.perm)+1)
	if !ok || len(axes) != 1 {
		return nil
	}
	place := 0
	if axes[0] > 0 {
		place = s.perm[axes[0]-1] + 1
	}
	s.perm = slices.Insert(rewrite.Map(s.perm, func(from int) int {
		if from >= place {
			return from + 1
		}
		return from
	}), axes[0], place)
	return s.after(s.n.Op, s.x, s.Ints(place))
}

func (s sinking) resizing(o vision.Resize) []graph.Port {
	axes := slices.Clone(o.Axes)
	if axes == nil {
		axes = allAxes(len(s.perm))
	}
	for i, axis := range axes {
		if axis < -len(s.perm) || axis >= len(s.perm) {
			return nil
		}
		axes[i] = s.perm[(axis+len(s.perm))%len(s.perm)]
	}
	o.Axes = axes
	return s.after(o, append([]graph.Port{s.x}, s.n.Inputs()[1:]...)...)
}

func sinkPastConcat(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	parts := len(n.Inputs()) - 1
	inputs, perm := allBefore(r, n, parts)
	axis, ok := axesAt(n.In(parts), len(perm))
	if !ok || len(axis) != 1 || slices.ContainsFunc(n.Inputs()[:parts], func(p graph.Port) bool { return p.Desc().Rank() != len(perm) }) {
		return nil
	}
	inputs[parts] = r.Ints(perm[axis[0]])
	return []graph.Port{transposed(r, r.Add(n.Op, inputs...), perm)}
}
