package ops

import (
	"fmt"
	"math"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// dims is room on the stack for a shape or a list of axes: pass room[:0] to a function that appends.
type dims [8]int

// appendInts appends the elements of a tensor of any integer type, or ends the running kernel.
func appendInts(to []int, t *tensor.Tensor) []int {
	switch t.DType() {
	case tensor.Int32:
		return appendAsInts(to, op.Values[int32](t))
	case tensor.Int64:
		return appendAsInts(to, op.Values[int64](t))
	default:
		if !t.DType().IsInteger() {
			op.Check(fmt.Errorf("want integers, got %s", t))
		}
		return appendAsInts(to, op.Values[int64](op.Must(t.Convert(tensor.Int64))))
	}
}

func appendAsInts[T int32 | int64](to []int, values []T) []int {
	for _, v := range values {
		to = append(to, int(min(max(int64(v), math.MinInt), math.MaxInt)))
	}
	return to
}

// intOf returns the only element of a tensor of any integer type, or ends the running kernel.
func intOf(t *tensor.Tensor) int {
	if t.Len() != 1 {
		op.Check(fmt.Errorf("want a single integer, got %s", t))
	}
	var room [1]int
	return appendInts(room[:0], t)[0]
}

// axisOf turns an axis that may count from the end into an index below rank, or ends the running kernel.
func axisOf(axis, rank int) int {
	index, ok := knownAxis(axis, rank)
	if !ok {
		op.Check(fmt.Errorf("axis %d is out of range for rank %d", axis, rank))
	}
	return index
}

// appendOptionalInts is appendInts for an input that may be left out.
func appendOptionalInts(to []int, t *tensor.Tensor) []int {
	if t == nil {
		return to
	}
	return appendInts(to, t)
}

// sameTypes ends the running kernel unless both tensors have one element type.
func sameTypes(a, b *tensor.Tensor) {
	if a.DType() != b.DType() {
		op.Check(fmt.Errorf("types %s and %s differ", a.DType(), b.DType()))
	}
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

// asFloat32 returns the elements of a numeric tensor, converted if need be.
func asFloat32(c *op.Call, t *tensor.Tensor) []float32 {
	return op.Values[float32](inType(c, t, tensor.Float32))
}

// asFloat64 is asFloat32 for float64.
func asFloat64(c *op.Call, t *tensor.Tensor) []float64 {
	return op.Values[float64](inType(c, t, tensor.Float64))
}

// appendShapeInput appends the elements of a tensor that holds a shape, or ends the running kernel if it is not a valid one.
func appendShapeInput(to []int, t *tensor.Tensor) []int {
	to = appendInts(to, t)
	op.Must(tensor.Shape(to).Count())
	return to
}

// singleElement returns t, or ends the running kernel unless it has exactly one element.
func singleElement(t *tensor.Tensor) *tensor.Tensor {
	if t.Len() != 1 {
		op.Check(fmt.Errorf("want a single value, got %s", t))
	}
	return t
}

// checkedIndices returns indices that all lie in [0, length), or ends the running kernel. They must not be written.
func checkedIndices(c *op.Call, t *tensor.Tensor, length int, fromEnd bool) []int64 {
	indices, p := wideIndices(c, t), paceOf(c)
	for _, index := range indices {
		if uint64(index) >= uint64(length) {
			resolved := indexScratch(c, len(indices))
			for i, index := range indices {
				p.spend(2)
				resolved[i] = checkedIndex(index, length, fromEnd)
			}
			return resolved
		}
	}
	return indices
}

func checkedIndex(index int64, length int, fromEnd bool) int64 {
	if uint64(index) < uint64(length) {
		return index
	}
	if !fromEnd || index >= 0 || index < -int64(length) {
		op.Check(fmt.Errorf("index %d is out of range for a length of %d", index, length))
	}
	return index + int64(length)
}
