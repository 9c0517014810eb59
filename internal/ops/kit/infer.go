package kit

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// One is the result of Infer for an op with one output.
func One(d graph.Desc) []graph.Desc { return []graph.Desc{d} }

// KnownInts returns the elements of an integer constant, for Infer.
func KnownInts(d graph.Desc) ([]int, bool) {
	if d.Value == nil || !d.DType.IsInteger() {
		return nil, false
	}
	return AppendInts(nil, d.Value), true
}

// MostInferredRank keeps Infer from making a shape out of a length that only a damaged model would declare.
const MostInferredRank = 64

// DescribeShape is what Infer says given the result of such a function.
func DescribeShape(dtype tensor.DType, shape []int, err error) []graph.Desc {
	if err != nil {
		return OnlyType(dtype)
	}
	return One(graph.Describe(dtype, shape...))
}

// OnlyType is the result of Infer when not even the rank is known.
func OnlyType(dtype tensor.DType) []graph.Desc { return One(graph.Desc{DType: dtype}) }

// DescribeRank describes a tensor with no known dimension. A negative rank is not known.
func DescribeRank(dtype tensor.DType, rank int) graph.Desc {
	if rank < 0 || rank > MostInferredRank {
		return graph.Desc{DType: dtype}
	}
	return graph.Desc{DType: dtype, Ranked: true, Shape: slices.Repeat([]int{-1}, rank)}
}

// DescribeFromShape describes a tensor whose shape is the value of another.
func DescribeFromShape(dtype tensor.DType, shape graph.Desc) graph.Desc {
	if known, ok := KnownInts(shape); ok {
		for i, dim := range known {
			known[i] = max(dim, -1)
		}
		return graph.Describe(dtype, known...)
	}
	return DescribeRank(dtype, KnownCount(shape))
}

// KnownCount is the number of elements described, or -1.
func KnownCount(d graph.Desc) int {
	if !d.Ranked {
		return -1
	}
	return DimProduct(d.Shape...)
}

// ConstantAxis is the axis that a constant names in a tensor of the given rank.
func ConstantAxis(axis graph.Desc, rank int) (int, bool) {
	if known, ok := KnownInts(axis); ok && len(known) == 1 {
		return KnownAxis(known[0], rank)
	}
	return 0, false
}

// OptionalKnownInts is KnownInts for optional input i. One that is left out is known to be nil.
func OptionalKnownInts(in []graph.Desc, i int) ([]int, bool) {
	if !IsGiven(in, i) {
		return nil, true
	}
	return KnownInts(in[i])
}

// DimsOf returns d's first rank dimensions, with -1 for those that are not known.
func DimsOf(d graph.Desc, rank int) tensor.Shape {
	shape := make(tensor.Shape, max(rank, 0))
	for i := range shape {
		shape[i] = d.Dim(i)
	}
	return shape
}

// WithLastAxis describes d with one more axis at its end.
func WithLastAxis(d graph.Desc, length int) graph.Desc {
	if d.Ranked {
		d.Shape = append(slices.Clone(d.Shape), length)
	}
	return d
}

// IsGiven reports whether optional input i is there.
func IsGiven(in []graph.Desc, i int) bool { return i < len(in) && in[i].Value != op.Absent }
