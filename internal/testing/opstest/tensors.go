package opstest

import (
	"math"
	"slices"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
	"google.golang.org/protobuf/encoding/protowire"
)

// Shape is short for a shape or a list of axes in a table.
type Shape = []int

// Tensors of a shape and its values.
var (
	F32 = T[float32]
	I32 = T[int32]
	I64 = T[int64]
)

// Vectors of their arguments.
var (
	Float32s = tensor.Vector[float32]
	Int64s   = tensor.Vector[int64]
	Bools    = tensor.Vector[bool]
	Strings  = tensor.Vector[string]
)

// NaN and Inf are the special values, as float32.
var NaN, Inf = float32(math.NaN()), float32(math.Inf(1))

// Scalar returns a tensor of rank 0.
func Scalar[T tensor.Element](value T) *tensor.Tensor { return tensor.Scalar(value) }

// Index returns an int64 scalar.
func Index(value int64) *tensor.Tensor { return tensor.Scalar(value) }

// Offsets returns a float32 tensor whose elements count from zero.
func Offsets(dims ...int) *tensor.Tensor {
	values := make([]float32, tensor.Shape(dims).Len())
	for i := range values {
		values[i] = float32(i)
	}
	return F32(dims, values...)
}

// ConvertedTo returns t in another type, and panics if there is no such conversion.
func ConvertedTo(dtype tensor.DType, t *tensor.Tensor) *tensor.Tensor {
	return op.Must(t.Convert(dtype))
}

// Zeros returns a tensor of zeros.
func Zeros(dtype tensor.DType, dims ...int) *tensor.Tensor {
	return op.Must(tensor.New(dtype, dims...))
}

// Copies returns a vector that holds s count times.
func Copies(s string, count int) *tensor.Tensor {
	return tensor.Vector(slices.Repeat([]string{s}, count)...)
}

// SignalOf is one image of one dimension and one channel.
func SignalOf(values ...float32) *tensor.Tensor { return F32(Shape{1, len(values), 1}, values...) }

// TapsOf is a filter for SignalOf's image.
func TapsOf(values ...float32) *tensor.Tensor { return F32(Shape{len(values), 1, 1}, values...) }

// Eighths fills a tensor with small multiples of 1/8, whose products and sums are exact.
func Eighths(dims ...int) *tensor.Tensor {
	values := make([]float32, tensor.Shape(dims).Len())
	for i := range values {
		values[i] = float32((i*i+3*i+len(values))%11-5) / 8
	}
	return F32(dims, values...)
}

// ExampleWith encodes an Example of one feature, whose list is that field of its message.
func ExampleWith(key string, field protowire.Number, values string) string {
	wrap := func(number protowire.Number, content string) string {
		return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), content))
	}
	return wrap(1, wrap(1, wrap(1, key)+wrap(2, wrap(field, wrap(1, values)))))
}
