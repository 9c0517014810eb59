package ops

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// The functions that work out a result's shape serve both Run and Infer, so they accept -1 for a dimension
// that is not known, and return their errors.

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

// dimProduct multiplies dimensions. It is -1 if one is not known, or if the product overflows.
func dimProduct(factors ...int) int {
	product := 1
	for _, factor := range factors {
		high, low := bits.Mul(uint(product), uint(factor))
		if factor < 0 || high != 0 || low > math.MaxInt {
			return -1
		}
		product = int(low)
	}
	return product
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
	if i >= len(in) || in[i].Value == op.Absent {
		return nil, true
	}
	return knownInts(in[i])
}

// appendOptionalInts is appendInts for an input that may be left out.
func appendOptionalInts(to []int, t *tensor.Tensor) []int {
	if t == nil {
		return to
	}
	return appendInts(to, t)
}

// resolveAxes makes axes count from the start, in place, and refuses one that is out of range or repeated.
func resolveAxes(axes []int, rank int) error {
	for i, axis := range axes {
		index, ok := knownAxis(axis, rank)
		if !ok {
			return fmt.Errorf("axis %d is out of range for rank %d", axis, rank)
		}
		if slices.Contains(axes[:i], index) {
			return fmt.Errorf("axis %d is named twice", index)
		}
		axes[i] = index
	}
	return nil
}

// listInts writes numbers for an error, without moving them to the heap.
func listInts(values []int) string { return fmt.Sprint(append([]int{}, values...)) }

// sameTypes ends the running kernel unless both tensors have one element type.
func sameTypes(a, b *tensor.Tensor) {
	if a.DType() != b.DType() {
		op.Check(fmt.Errorf("types %s and %s differ", a.DType(), b.DType()))
	}
}

// indexTypeOr64 is the type of indices or dimensions that an op gives: int64 unless its field says otherwise.
func indexTypeOr64(dtype tensor.DType) tensor.DType { return cmp.Or(dtype, tensor.Int64) }

// tensorOfInts returns values as a tensor of an integer type, or ends the running kernel if they do not fit.
func tensorOfInts(c *op.Call, dtype tensor.DType, values []int, shape ...int) *tensor.Tensor {
	wide := c.Alloc(tensor.Int64, shape...)
	stored := op.Values[int64](wide)
	for i, v := range values {
		if stored[i] = int64(v); dtype == tensor.Int32 && v > math.MaxInt32 {
			op.Check(fmt.Errorf("%d does not fit in int32", v))
		}
	}
	return inType(c, wide, indexTypeOr64(dtype))
}

// inType returns t, or a converted copy if it has another type.
func inType(c *op.Call, t *tensor.Tensor, dtype tensor.DType) *tensor.Tensor {
	if t.DType() == dtype {
		return t
	}
	converted := c.Alloc(dtype, t.Shape()...)
	convertInto(c, converted, t)
	return converted
}

// wideIndices returns the elements of a tensor of any integer type. They must not be written.
func wideIndices(c *op.Call, t *tensor.Tensor) []int64 {
	if !t.DType().IsInteger() {
		op.Check(fmt.Errorf("want integers, got %s", t))
	}
	return op.Values[int64](inType(c, t, tensor.Int64))
}

// indexScratch allocates n indices with arbitrary values.
func indexScratch(c *op.Call, n int) []int64 { return op.Values[int64](c.Alloc(tensor.Int64, n)) }

// indicesUpTo allocates the indices from 0 up to n.
func indicesUpTo(c *op.Call, n int) []int64 {
	indices := indexScratch(c, n)
	fillEvenly(c, indices, 0, 1)
	return indices
}
