package onnx

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/tensor"
)

// These helpers serve the mappings that expand one op into many.

// plusInput adds input i to x, if it is given.
func (n *node) plusInput(x graph.Port, i int) graph.Port {
	if n.Has(i) {
		return n.Binary(elementwise.Add, x, n.In(i))
	}
	return x
}

// known is the Desc of a port that this mapping may have added.
func (n *node) known(x graph.Port) graph.Desc {
	n.scope.describe(x.Node)
	return x.Desc()
}

// vector joins scalars.
func (n *node) vector(scalars ...graph.Port) graph.Port { return n.Add(array.Pack{}, scalars...) }

// upTo gives 0, 1, ..., count-1.
func (n *node) upTo(count graph.Port) graph.Port {
	return n.Add(array.Range{}, n.Int(0), count, n.Int(1))
}

func (n *node) unsqueezed(x graph.Port, axes ...int) graph.Port {
	return n.Add(array.ExpandDims{}, x, n.Ints(axes...))
}

func (n *node) asInt64(x graph.Port) graph.Port { return n.Add(elementwise.Cast{To: tensor.Int64}, x) }

// widened makes a 16-bit float a float32, so that the steps of an expansion don't each round.
func (n *node) widened(x graph.Port) graph.Port {
	if dtype := n.known(x).DType; dtype == tensor.Float16 || dtype == tensor.BFloat16 {
		return n.Add(elementwise.Cast{To: tensor.Float32}, x)
	}
	return x
}

// narrowed gives x the type of input 0.
func (n *node) narrowed(x graph.Port) graph.Port { return n.Add(elementwise.CastLike{}, x, n.In(0)) }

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
	return n.Add(array.EnsureShape{Want: graph.Describe(tensor.Unknown, slices.Repeat([]int{-1}, ranks[0])...)}, x), ranks[0]
}

func (n *node) asFloat32(x graph.Port) graph.Port {
	return n.Add(elementwise.Cast{To: tensor.Float32}, x)
}

// withFloats combines x with one number, or with one for each index of its last axis. Without any it is x.
func (n *node) withFloats(fn elementwise.BinaryFn, x graph.Port, values ...float32) graph.Port {
	if len(values) == 0 {
		return x
	}
	return n.Binary(fn, x, n.Add(elementwise.CastLike{}, n.Const(perFeature(values)), x))
}

// inChannelsLast applies an expansion for channels-last images to a channels-first one.
func (n *node) inChannelsLast(x graph.Port, expand func(x graph.Port) graph.Port) graph.Port {
	return n.ChannelsFirst(expand(n.ChannelsLast(x)))
}

// onImage maps onto an op whose first input and only output are channels-last.
func (n *node) onImage(o graph.Op, others ...graph.Port) graph.Port {
	return n.inChannelsLast(n.In(0), func(x graph.Port) graph.Port { return n.Add(o, append([]graph.Port{x}, others...)...) })
}

// inFloats expands an op of input 0 in floats of full width.
func (n *node) inFloats(expand func(x graph.Port) graph.Port) []graph.Port {
	return []graph.Port{n.InFloats(n.In(0), n.In(0).Desc().DType, expand)}
}

func perFeature[T float32 | int64](values []T) *tensor.Tensor {
	if len(values) == 1 {
		return tensor.Scalar(values[0])
	}
	return tensor.Vector(values...)
}
