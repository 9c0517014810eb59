package kit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Dims is room on the stack for a shape or a list of axes: pass room[:0] to a function that appends.
type Dims [8]int

// AppendInts appends the elements of a tensor of any integer type, or ends the running kernel.
func AppendInts(to []int, t *tensor.Tensor) []int {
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

// IntOf returns the only element of a tensor of any integer type, or ends the running kernel.
func IntOf(t *tensor.Tensor) int {
	if t.Len() != 1 {
		op.Check(fmt.Errorf("want a single integer, got %s", t))
	}
	var room [1]int
	return AppendInts(room[:0], t)[0]
}

// AxisOf turns an axis that may count from the end into an index below rank, or ends the running kernel.
func AxisOf(axis, rank int) int {
	index, ok := KnownAxis(axis, rank)
	if !ok {
		op.Check(fmt.Errorf("axis %d is out of range for rank %d", axis, rank))
	}
	return index
}

// AppendOptionalInts is AppendInts for an input that may be left out.
func AppendOptionalInts(to []int, t *tensor.Tensor) []int {
	if t == nil {
		return to
	}
	return AppendInts(to, t)
}

// SameTypes ends the running kernel unless both tensors have one element type.
func SameTypes(a, b *tensor.Tensor) {
	if a.DType() != b.DType() {
		op.Check(fmt.Errorf("types %s and %s differ", a.DType(), b.DType()))
	}
}

// AsType returns t, or a converted copy if it has another type.
func AsType(c *op.Call, t *tensor.Tensor, dtype tensor.DType) *tensor.Tensor {
	if t.DType() == dtype {
		return t
	}
	converted := c.Alloc(dtype, t.Shape()...)
	ConvertInto(c, converted, t)
	return converted
}

// WideIndices returns the elements of a tensor of any integer type. They must not be written.
func WideIndices(c *op.Call, t *tensor.Tensor) []int64 {
	if !t.DType().IsInteger() {
		op.Check(fmt.Errorf("want integers, got %s", t))
	}
	return op.Values[int64](AsType(c, t, tensor.Int64))
}

// AsFloat32 returns the elements of a numeric tensor, converted if need be.
func AsFloat32(c *op.Call, t *tensor.Tensor) []float32 {
	return op.Values[float32](AsType(c, t, tensor.Float32))
}

// AsFloat64 is AsFloat32 for float64.
func AsFloat64(c *op.Call, t *tensor.Tensor) []float64 {
	return op.Values[float64](AsType(c, t, tensor.Float64))
}

// AppendShapeInput appends the elements of a tensor that holds a shape, or ends the running kernel if it is not a valid one.
func AppendShapeInput(to []int, t *tensor.Tensor) []int {
	to = AppendInts(to, t)
	op.Must(tensor.Shape(to).Count())
	return to
}

// SingleElement returns t, or ends the running kernel unless it has exactly one element.
func SingleElement(t *tensor.Tensor) *tensor.Tensor {
	if t.Len() != 1 {
		op.Check(fmt.Errorf("want a single value, got %s", t))
	}
	return t
}

// CheckedIndices returns indices that all lie in [0, length), or ends the running kernel. They must not be written.
func CheckedIndices(c *op.Call, t *tensor.Tensor, length int, fromEnd bool) []int64 {
	indices, p := WideIndices(c, t), NewPoller(c)
	for _, index := range indices {
		if uint64(index) >= uint64(length) {
			resolved := IndexScratch(c, len(indices))
			for i, index := range indices {
				p.Spend(2)
				resolved[i] = CheckedIndex(index, length, fromEnd)
			}
			return resolved
		}
	}
	return indices
}

// CheckedIndex is CheckedIndices for one index.
func CheckedIndex(index int64, length int, fromEnd bool) int64 {
	if uint64(index) < uint64(length) {
		return index
	}
	if !fromEnd || index >= 0 || index < -int64(length) {
		op.Check(Misfit("index %d is out of range for a length of %d", index, length))
	}
	return index + int64(length)
}

var errDivisionByZero = errors.New("integer division by zero")

// CheckDivisor refuses a tensor of integers that holds a zero.
func CheckDivisor(t *tensor.Tensor) error {
	if hasZeroFor(t.DType())(t) {
		return errDivisionByZero
	}
	return nil
}

var hasZeroFor = ByIntegerType(
	hasZero[int8], hasZero[int16], hasZero[int32], hasZero[int64],
	hasZero[uint8], hasZero[uint16], hasZero[uint32], hasZero[uint64],
)

func hasZero[T Integer](t *tensor.Tensor) bool { return slices.Contains(op.Values[T](t), 0) }
