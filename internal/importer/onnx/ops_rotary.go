package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/nn"
)

func init() {
	register(table{"RotaryEmbedding": rotaryEmbedding})
	registerIn(domainMicrosoft, table{"RotaryEmbedding": microsoftRotaryEmbedding})
}

// rotation turns pairs of a head's elements by angles that depend on their place in the sequence.
type rotation struct {
	cos, sin    graph.Port // [batch, length, pairs]
	interleaved bool       // a pair is two neighbours, not one element of each half
}

// at looks up the angles of the positions, which are [batch, length], in tables.
func (r rotation) at(n *node, positions graph.Port) rotation {
	r.cos, r.sin = n.Add(indexing.Gather{NoNegative: true}, r.cos, positions), n.Add(indexing.Gather{NoNegative: true}, r.sin, positions)
	return r
}

// turn rotates x, which is [batch, heads, length, size]. Elements past the tables' pairs stay as they are.
func (r rotation) turn(n *node, x graph.Port) graph.Port {
	angles := func(table graph.Port) graph.Port { return n.unsqueezed(n.widened(table), 1) }
	return n.narrowed(n.Add(nn.Rotary{Interleaved: r.interleaved}, n.widened(x), angles(r.cos), angles(r.sin)))
}

// fitted checks that the tables have an angle for each pair that turns, since it is they that the op goes by.
func (r rotation) fitted(n *node, x graph.Port) rotation {
	pairs := n.Binary(elementwise.Div, n.Dimension(x, -1), n.Int(2))
	if n.Integer("rotary_embedding_dim", 0) != 0 {
		pairs = n.Int(n.positive("rotary_embedding_dim") / 2)
	}
	fit := func(table graph.Port) graph.Port {
		return n.Add(array.Reshape{}, table, n.vector(n.Dimension(table, 0), n.Dimension(table, 1), pairs))
	}
	r.cos, r.sin = fit(r.cos), fit(r.sin)
	return r
}

func rotaryEmbedding(n *node) []graph.Port {
	r := rotation{cos: n.In(1), sin: n.In(2), interleaved: n.Flag("interleaved", false)}
	if n.Has(3) {
		r = r.at(n, n.In(3))
	}
	ranks := []int{4, 3}
	if n.Integer("num_heads", 0) != 0 {
		ranks = []int{3, 4}
	}
	x, rank := n.ranked(0, ranks...)
	if rank == 4 {
		return []graph.Port{r.fitted(n, x).turn(n, x)}
	}
	x = n.splitHeads(x, n.positive("num_heads"))
	return []graph.Port{n.joinHeads(r.fitted(n, x).turn(n, x))}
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
	r := rotation{cos: n.In(2), sin: n.In(3), interleaved: n.Flag("interleaved", false)}
	if n.Integer("rotary_embedding_dim", 0) != 0 {
		// A table may be as wide as half a head. ONNX Runtime still reads it in rows of the pairs that turn.
		pairs := n.Int(n.positive("rotary_embedding_dim") / 2)
		narrow := func(table graph.Port) graph.Port {
			rows := n.Dimension(table, 0)
			used := n.Add(array.SliceBySize{}, n.Add(array.Reshape{}, table, n.Ints(-1)), n.Ints(0), n.vector(n.Binary(elementwise.Mul, rows, pairs)))
			return n.Add(array.Reshape{}, used, n.vector(rows, pairs))
		}
		r.cos, r.sin = narrow(r.cos), narrow(r.sin)
	}
	y := r.at(n, positions).fitted(n, x).turn(n, x)
	if rank == 3 {
		y = n.joinHeads(y)
	}
	return []graph.Port{y}
}
