package onnx

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

// These helpers serve the mappings that expand one op into many.

// plusInput adds input i to x, if it is given.
func (n *node) plusInput(x graph.Port, i int) graph.Port {
	if n.Has(i) {
		return n.Binary(ops.Add, x, n.In(i))
	}
	return x
}

// known is the Desc of a port that this mapping may have added.
func (n *node) known(x graph.Port) graph.Desc {
	n.scope.describe(x.Node)
	return x.Desc()
}

// dimension gives one of x's dimensions as an int64 scalar.
func (n *node) dimension(x graph.Port, axis int) graph.Port {
	return n.Add(ops.Gather{}, n.Add(ops.Shape{}, x), n.Int(axis))
}

// vector joins scalars.
func (n *node) vector(scalars ...graph.Port) graph.Port { return n.Add(ops.Pack{}, scalars...) }

// upTo gives 0, 1, ..., count-1.
func (n *node) upTo(count graph.Port) graph.Port {
	return n.Add(ops.Range{}, n.Int(0), count, n.Int(1))
}

func (n *node) unsqueezed(x graph.Port, axes ...int) graph.Port {
	return n.Add(ops.ExpandDims{}, x, n.Ints(axes...))
}

func (n *node) asInt64(x graph.Port) graph.Port { return n.Add(ops.Cast{To: tensor.Int64}, x) }

// widened makes a 16-bit float a float32, so that the steps of an expansion don't each round.
func (n *node) widened(x graph.Port) graph.Port {
	if dtype := n.known(x).DType; dtype == tensor.Float16 || dtype == tensor.BFloat16 {
		return n.Add(ops.Cast{To: tensor.Float32}, x)
	}
	return x
}

// narrowed gives x the type of input 0.
func (n *node) narrowed(x graph.Port) graph.Port { return n.Add(ops.CastLike{}, x, n.In(0)) }

// ranked returns input i and its rank, which must be one of those given.
// If it is not known yet, it is taken to be the first, and checked when the model runs.
func (n *node) ranked(i int, ranks ...int) (graph.Port, int) {
	x := n.In(i)
	switch rank := x.Desc().Rank(); {
	case slices.Contains(ranks, rank):
		return x, rank
	case rank >= 0:
		n.Fail("input %d has %d dimensions, want one of %v", i, rank, ranks)
	}
	return n.Add(ops.EnsureShape{Want: graph.Describe(tensor.Unknown, slices.Repeat([]int{-1}, ranks[0])...)}, x), ranks[0]
}

// positive reads a required attribute that counts something.
func (n *node) positive(name string) int {
	const most = 1 << 30
	n.require(name)
	value := n.integer(name, 1)
	if value < 1 || value > most {
		n.Fail("attribute %q cannot be %d", name, value)
		return 1
	}
	return value
}

// unsupportedFrom fails the node if it is given input i or a later one.
func (n *node) unsupportedFrom(i int) {
	for ; i < len(n.Inputs()); i++ {
		if n.Has(i) {
			n.Fail("input %d is not supported", i)
		}
	}
}

// onlyInteger fails the node if an attribute has another value than the one that is supported.
func (n *node) onlyInteger(name string, supported int) {
	if value := n.integer(name, supported); value != supported {
		n.Fail("%s %d is not supported", name, value)
	}
}
