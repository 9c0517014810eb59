package ops

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// one is the result of Infer for an op with one output.
func one(d graph.Desc) []graph.Desc { return []graph.Desc{d} }

// knownInts returns the elements of an integer constant, for Infer.
func knownInts(d graph.Desc) ([]int, bool) {
	if d.Value == nil || !d.DType.IsInteger() {
		return nil, false
	}
	return appendInts(nil, d.Value), true
}

// mostInferredRank keeps Infer from making a shape out of a length that only a damaged model would declare.
const mostInferredRank = 64

// describeShape is what Infer says given the result of such a function.
func describeShape(dtype tensor.DType, shape []int, err error) []graph.Desc {
	if err != nil {
		return onlyType(dtype)
	}
	return one(graph.Describe(dtype, shape...))
}

// onlyType is the result of Infer when not even the rank is known.
func onlyType(dtype tensor.DType) []graph.Desc { return one(graph.Desc{DType: dtype}) }

// describeRank describes a tensor with no known dimension. A negative rank is not known.
func describeRank(dtype tensor.DType, rank int) graph.Desc {
	if rank < 0 || rank > mostInferredRank {
		return graph.Desc{DType: dtype}
	}
	return graph.Desc{DType: dtype, Ranked: true, Shape: slices.Repeat([]int{-1}, rank)}
}

// describeFromShape describes a tensor whose shape is the value of another.
func describeFromShape(dtype tensor.DType, shape graph.Desc) graph.Desc {
	if known, ok := knownInts(shape); ok {
		for i, dim := range known {
			known[i] = max(dim, -1)
		}
		return graph.Describe(dtype, known...)
	}
	return describeRank(dtype, knownCount(shape))
}

// knownCount is the number of elements described, or -1.
func knownCount(d graph.Desc) int {
	if !d.Ranked {
		return -1
	}
	return dimProduct(d.Shape...)
}

// constantAxis is the axis that a constant names in a tensor of the given rank.
func constantAxis(axis graph.Desc, rank int) (int, bool) {
	if known, ok := knownInts(axis); ok && len(known) == 1 {
		return knownAxis(known[0], rank)
	}
	return 0, false
}

// optionalKnownInts is knownInts for optional input i. One that is left out is known to be nil.
func optionalKnownInts(in []graph.Desc, i int) ([]int, bool) {
	if !isGiven(in, i) {
		return nil, true
	}
	return knownInts(in[i])
}

// dimsOf returns d's first rank dimensions, with -1 for those that are not known.
func dimsOf(d graph.Desc, rank int) tensor.Shape {
	shape := make(tensor.Shape, max(rank, 0))
	for i := range shape {
		shape[i] = d.Dim(i)
	}
	return shape
}

func withLastAxis(d graph.Desc, length int) graph.Desc {
	if d.Ranked {
		d.Shape = append(slices.Clone(d.Shape), length)
	}
	return d
}

// isGiven reports whether optional input i is there.
func isGiven(in []graph.Desc, i int) bool { return i < len(in) && in[i].Value != op.Absent }
