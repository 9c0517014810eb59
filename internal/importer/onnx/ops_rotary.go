package onnx

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
)

func init() {
	register(table{"RotaryEmbedding": rotaryEmbedding})
	registerIn(domainMicrosoft, table{"RotaryEmbedding": microsoftRotaryEmbedding})
}

// rotation turns pairs of a head's elements by angles that depend on their place in the sequence.
type rotation struct {
	cos, sin    graph.Port // [batch, length, pairs]
	interleaved bool       // a pair is two neighbours, not one element of each half
	// width is how many elements of each head turn, as a scalar. Without it all do.
	width graph.Port
}

// at looks up the angles of the positions, which are [batch, length], in tables.
func (r rotation) at(n *node, positions graph.Port) rotation {
	r.cos, r.sin = n.Add(indexing.Gather{NoNegative: true}, r.cos, positions), n.Add(indexing.Gather{NoNegative: true}, r.sin, positions)
	return r
}

// turn rotates x, which is [batch, heads, length, size].
func (r rotation) turn(n *node, x graph.Port) graph.Port {
	x = n.widened(x)
	start, end, last := n.Ints(0), n.Ints(math.MaxInt), n.Ints(-1)
	if r.width.Node == nil {
		return n.narrowed(r.turnAll(n, x))
	}
	width := n.vector(r.width)
	turned := r.turnAll(n, n.Add(array.Slice{}, x, start, width, last))
	return n.narrowed(n.Add(array.Concat{}, turned, n.Add(array.Slice{}, x, width, end, last), n.Int(-1)))
}

func (r rotation) turnAll(n *node, x graph.Port) graph.Port {
	cos, sin := n.unsqueezed(n.widened(r.cos), 1), n.unsqueezed(n.widened(r.sin), 1)
	var parts []graph.Port
	if r.interleaved {
		parts = n.Emit(array.Unpack{N: 2, Axis: -1}, n.Add(array.Reshape{CopyZeros: true}, x, n.Ints(0, 0, 0, -1, 2)))
	} else {
		parts = n.Emit(array.Split{N: 2}, x, n.Int(-1))
	}
	first := n.Binary(elementwise.Sub, n.Binary(elementwise.Mul, parts[0], cos), n.Binary(elementwise.Mul, parts[1], sin))
	second := n.Binary(elementwise.Add, n.Binary(elementwise.Mul, parts[0], sin), n.Binary(elementwise.Mul, parts[1], cos))
	if r.interleaved {
		return n.Add(array.Reshape{CopyZeros: true}, n.Add(array.Pack{Axis: -1}, first, second), n.Ints(0, 0, 0, -1))
	}
	return n.Add(array.Concat{}, first, second, n.Int(-1))
}

func (n *node) rotationOf(cos, sin graph.Port) rotation {
	r := rotation{cos: cos, sin: sin, interleaved: n.Flag("interleaved", false)}
	if n.Integer("rotary_embedding_dim", 0) != 0 {
		r.width = n.Int(n.positive("rotary_embedding_dim"))
	}
	return r
}

func rotaryEmbedding(n *node) []graph.Port {
	r := n.rotationOf(n.In(1), n.In(2))
	if n.Has(3) {
		r = r.at(n, n.In(3))
	}
	ranks := []int{4, 3}
	if n.Integer("num_heads", 0) != 0 {
		ranks = []int{3, 4}
	}
	x, rank := n.ranked(0, ranks...)
	if rank == 4 {
		return []graph.Port{r.turn(n, x)}
	}
	return []graph.Port{n.joinHeads(r.turn(n, n.splitHeads(x, n.positive("num_heads"))))}
}

func microsoftRotaryEmbedding(n *node) []graph.Port {
	n.onlyInteger("is_packed_batching", 0)
	if scale := n.Float("scale", 1); scale != 1 {
		n.Fail("scale %v is not supported", scale)
	}
	x, rank := n.ranked(0, 3, 4)
	if heads := n.Integer("num_heads", 0); rank == 3 && heads != 0 {
		x = n.splitHeads(x, n.positive("num_heads"))
	} else if rank == 3 {
		size := n.Binary(elementwise.Mul, n.Dimension(n.In(2), 1), n.Int(2))
		x = n.Add(array.Transpose{}, n.Add(array.Reshape{CopyZeros: true}, x, n.vector(n.Int(0), n.Int(0), n.Int(-1), size)), n.Ints(0, 2, 1, 3))
	}
	positions, positionsRank := n.ranked(1, 2, 1, 0)
	if positionsRank < 2 { // just the first position
		positions = n.unsqueezed(n.Binary(elementwise.Add, n.upTo(n.Dimension(x, 2)), n.Add(array.Reshape{}, positions, n.Ints(1))), 0)
	}
	y := n.rotationOf(n.In(2), n.In(3)).at(n, positions).turn(n, x)
	if rank == 3 {
		y = n.joinHeads(y)
	}
	return []graph.Port{y}
}
