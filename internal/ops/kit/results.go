package kit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ZeroedTensor allocates a tensor of zeros, or of empty strings.
func ZeroedTensor(c *op.Call, dtype tensor.DType, shape ...int) *tensor.Tensor {
	t := c.Alloc(dtype, shape...)
	ClearTensor(c, t)
	return t
}

// ClearTensor zeroes a tensor that the kernel has allocated. One of strings or objects is zero already.
func ClearTensor(c *op.Call, t *tensor.Tensor) {
	bytes, p := t.Bytes(), NewPoller(c)
	for lo, hi := range p.Spans(len(bytes), 1) {
		clear(bytes[lo:hi])
	}
}

// ZeroedOutput is ZeroedTensor for output i.
func ZeroedOutput(c *op.Call, i int, dtype tensor.DType, shape ...int) *tensor.Tensor {
	t := ZeroedTensor(c, dtype, shape...)
	c.Set(i, t)
	return t
}

// OutputFromFirst makes output 0 equal to input 0, for the kernel to change. It copies only if something else reads that input.
func OutputFromFirst(c *op.Call) *tensor.Tensor {
	x := c.In(0)
	var result *tensor.Tensor
	if slices.Contains(c.Inputs()[1:], x) {
		result = c.Output(0, x.DType(), x.Shape()...)
	} else {
		result = c.OutputOver(0, x.DType(), x.Shape(), 0)
	}
	if result != x {
		CopyRange(c, result, 0, x, 0, x.Len())
	}
	return result
}

// FillTensor sets every element of dst to the first of value, and returns dst.
func FillTensor(c *op.Call, dst, value *tensor.Tensor) *tensor.Tensor {
	CopyStrided(c, dst, 0, value, 0, []StridedDim{{dst.Len(), 0, 1}})
	return dst
}

// FilledWith returns a new tensor to which value is broadcast.
func FilledWith(c *op.Call, value *tensor.Tensor, shape tensor.Shape) *tensor.Tensor {
	y := c.Alloc(value.DType(), shape...)
	if value.Len() == 1 {
		return FillTensor(c, y, value)
	}
	CopyRange(c, y, 0, BroadcastTensor(c, value, shape), 0, y.Len())
	return y
}

// SpanCopier returns a function that copies count elements between two tensors, or ends the running kernel if their types differ.
func SpanCopier(dst, src *tensor.Tensor) func(to, from, count int) {
	SameTypes(dst, src)
	return func(to, from, count int) { state.CopySpan(dst, to, src, from, count) }
}

// IndexTypeOr64 is the type of indices or dimensions that an op gives: int64 unless its field says otherwise.
func IndexTypeOr64(dtype tensor.DType) tensor.DType { return cmp.Or(dtype, tensor.Int64) }

// TensorOfInts returns values as a tensor of an integer type, or ends the running kernel if they do not fit.
func TensorOfInts(c *op.Call, dtype tensor.DType, values []int, shape ...int) *tensor.Tensor {
	wide := c.Alloc(tensor.Int64, shape...)
	stored := op.Values[int64](wide)
	for i, v := range values {
		stored[i] = int64(v)
		if dtype == tensor.Int32 && v > math.MaxInt32 {
			op.Check(fmt.Errorf("%d does not fit in int32", v))
		}
	}
	return AsType(c, wide, IndexTypeOr64(dtype))
}

// IndexScratch allocates n indices with arbitrary values.
func IndexScratch(c *op.Call, n int) []int64 { return op.Values[int64](c.Alloc(tensor.Int64, n)) }

// IndicesUpTo allocates the indices from 0 up to n.
func IndicesUpTo(c *op.Call, n int) []int64 {
	indices := IndexScratch(c, n)
	FillEvenly(c, indices, 0, 1)
	return indices
}

// SetIndices sets an output of type int32 or int64.
func SetIndices(c *op.Call, output int, dtype tensor.DType, values []int, shape ...int) {
	c.Set(output, TensorOfInts(c, dtype, values, shape...))
}

// ConvertInto fills dst with the elements of src, which are as many, or ends the running kernel.
func ConvertInto(c *op.Call, dst, src *tensor.Tensor) {
	if src.Len() <= MostUnpolled {
		op.Check(memory.Convert(dst, src))
		return
	}
	p := NewPoller(c)
	for lo, hi := range p.Spans(src.Len(), 1) {
		op.Check(memory.Convert(c.View(dst, lo, hi-lo), c.View(src, lo, hi-lo)))
	}
}

// IntegerOne is a shared scalar, which must not be written.
var IntegerOne = tensor.Scalar[int64](1)

// FillEvenly sets values to start, start+step and so on.
func FillEvenly[T Number](c *op.Call, values []T, start, step T) {
	p := NewPoller(c)
	for lo, hi := range p.Spans(len(values), 1) {
		for i := lo; i < hi; i++ {
			values[i] = start + T(i)*step
		}
	}
}
