package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// headRank is that of a decoder's queries, keys and values: [batch, heads, length, size].
const headRank = 4

// Decoder finds rotary embeddings and growing caches where a model spells them out.
func Decoder(g *graph.Graph, env *rewrite.Env) error {
	return rewrite.Forward(g, env, fuseRotary, fuseAppend)
}

// fuseRotary recognises x*cos + turned(x)*sin.
func fuseRotary(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	for _, terms := range bothWays(n, elementwise.Add) {
		for _, turned := range bothWays(terms[1].Node, elementwise.Mul) {
			x, ok := quarterTurnAt(turned[0])
			for _, straight := range bothWays(terms[0].Node, elementwise.Mul) {
				cos, sin := straight[1], turned[1]
				if ok && straight[0] == x && cos.Desc().Rank() == headRank && sin.Desc().Rank() == headRank {
					return r.Emit(nn.Rotary{PerElement: true}, x, cos, sin)
				}
			}
		}
	}
	return nil
}

// quarterTurnAt recognises the negated second half of each row of x, followed by the first.
func quarterTurnAt(p graph.Port) (x graph.Port, ok bool) {
	first, second, joined := joinedAt(p.Node, headRank-1)
	if !joined || !isUnary(first.Node, elementwise.Neg) || !p.Desc().DType.IsFloat() {
		return p, false
	}
	x, low := halfAt(second, 0)
	of, high := halfAt(first.Node.In(0), 1)
	return x, low && high && of == x
}

// joinedAt recognises two tensors of heads that are joined along an axis.
func joinedAt(n *graph.Node, axis int) (first, second graph.Port, ok bool) {
	if !graph.Is[array.Concat](n) || len(n.Inputs()) != 3 || n.In(0).Desc().Rank() != headRank || n.In(1).Desc().Rank() != headRank {
		return first, second, false
	}
	axes, known := axesAt(n.In(2), headRank)
	return n.In(0), n.In(1), known && slices.Equal(axes, []int{axis})
}

// halfAt recognises the first or the second half of each row of x.
func halfAt(p graph.Port, half int) (x graph.Port, ok bool) {
	n := p.Node
	if len(n.Inputs()) < 2 {
		return p, false
	}
	x = n.In(0)
	size := x.Desc().Dim(-1)
	if x.Desc().Rank() != headRank || size <= 0 || p.Desc().Dim(-1)*2 != size {
		return x, false
	}
	isLast := func(p graph.Port) bool {
		axes, known := axesAt(p, headRank)
		return known && slices.Equal(axes, []int{headRank - 1})
	}
	switch o := n.Op.(type) {
	case array.Split:
		return x, o.N == 2 && p.Index == half && isLast(n.In(1))
	case array.Slice:
		starts, _ := intsAt(n.In(1))
		steps := []int{1}
		if given(n, 4) {
			steps, _ = intsAt(n.In(4))
		}
		return x, given(n, 3) && isLast(n.In(3)) && slices.Equal(steps, []int{1}) && len(starts) == 1 && (starts[0] == half*size/2 || starts[0] == half*size/2-size)
	default:
		return x, false
	}
}

// fuseAppend recognises new rows that are put after those of an input, which a session may carry.
func fuseAppend(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	cache, fresh, ok := joinedAt(n, 2)
	if !ok || !graph.Is[graph.Input](cache.Node) || !slices.ContainsFunc(n.Users(), graph.Is[graph.NetOutput]) {
		return nil
	}
	return r.Emit(nn.AppendCache{}, cache, fresh)
}
