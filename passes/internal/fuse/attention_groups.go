package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// absorbRepeats lets attention read each head of keys and values for all the queries that share it, instead of copies.
func absorbRepeats(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	attention, ok := n.Op.(nn.Attention)
	if !ok || given(n, nn.KeyHeadsInput) || len(attention.Result) != headRank {
		return nil
	}
	inputs := r.Padded(n, nn.ValueHeadsInput+1)
	for i, heads := range []int{nn.KeyHeadsInput, nn.ValueHeadsInput} {
		repeated := inputs[1+i]
		if order := attention.Orders[1+i]; order[0] != 0 || order[1] != 1 {
			return nil
		}
		if x, ok := gatheredHeadsAt(repeated); ok {
			inputs[1+i], inputs[heads] = x, r.Constant(tensor.Scalar(int64(repeated.Node.In(1).Desc().Dim(0))))
		} else if grouped := groupHeads(r, repeated); grouped != nil {
			inputs[1+i], inputs[heads] = grouped.Out(0), grouped.Out(2)
		} else {
			return nil
		}
	}
	return r.Emit(attention, inputs...)
}

// measureRepeats takes the shape of repeated heads without making them.
func measureRepeats(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	if n.Op != graph.Op(array.Shape{}) {
		return nil
	}
	if grouped := groupHeads(r, n.In(0)); grouped != nil {
		return []graph.Port{grouped.Out(1)}
	}
	return nil
}

// groupHeads adds the op that stands for p, if that is a broadcast along a new axis after the heads, and a reshape.
func groupHeads(r *rewrite.Rewriter, p graph.Port) *graph.Node {
	reshape, ok := p.Node.Op.(array.Reshape)
	if !ok || p.Desc().Rank() != headRank {
		return nil
	}
	spread := p.Node.In(0).Node
	if o, ok := spread.Op.(array.BroadcastTo); !ok || !o.Mutual || !graph.Is[array.ExpandDims](spread.In(0).Node) {
		return nil
	}
	expand := spread.In(0).Node
	if axes, ok := axesAt(expand.In(1), headRank+1); !ok || !slices.Equal(axes, []int{2}) || expand.In(0).Desc().Rank() != headRank {
		return nil
	}
	return r.AddNode(nn.GroupHeads{Reshape: reshape}, expand.In(0), spread.In(1), p.Node.In(1))
}

// gatheredHeadsAt recognises a Gather that takes each of x's heads the same number of times, in order.
func gatheredHeadsAt(p graph.Port) (x graph.Port, ok bool) {
	n := p.Node
	if gather, ok := n.Op.(indexing.Gather); !ok || gather.BatchDims != 0 || !given(n, 2) || n.In(1).Desc().Rank() != 1 {
		return p, false
	}
	axes, _ := axesAt(n.In(2), headRank)
	indices, _ := intsAt(n.In(1))
	heads := n.In(0).Desc().Dim(1)
	ok = slices.Equal(axes, []int{1}) && heads > 0 && len(indices) > 0 && len(indices)%heads == 0
	for i, head := range indices {
		ok = ok && head == i/(len(indices)/heads)
	}
	return n.In(0), ok
}
