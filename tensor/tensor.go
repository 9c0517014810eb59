// Package tensor holds dense, row-major arrays, and reads and writes them as numpy's files.
package tensor

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/gerun/gerun/internal/base/header"
)

// Tensor is a dense, row-major array of one element type. Always handle it by pointer.
type Tensor struct{ h header.Header }

// New returns a tensor of zeros.
func New(dtype DType, shape ...int) (*Tensor, error) {
	n, err := Shape(shape).Count()
	if err != nil {
		return nil, err
	}
	if dtype.Size() == 0 {
		return nil, fmt.Errorf("cannot make a tensor of type %s", dtype)
	}
	return over(allocate(dtype, n), dtype, n, shape), nil
}

// Wrap returns a tensor that shares data, without copying it. No shape makes a scalar.
func Wrap[T Element](data []T, shape ...int) (*Tensor, error) {
	n, err := Shape(shape).Count()
	if err != nil {
		return nil, err
	}
	if n != len(data) {
		return nil, fmt.Errorf("shape %s needs %d elements, got %d", Shape(shape).String(), n, len(data))
	}
	return over(unsafe.Pointer(unsafe.SliceData(data)), DTypeOf[T](), n, shape), nil
}

// Scalar returns a tensor with no dimensions.
func Scalar[T Element](value T) *Tensor { return over(unsafe.Pointer(&value), DTypeOf[T](), 1, nil) }

// Vector returns a one-dimensional tensor that shares values.
func Vector[T Element](values ...T) *Tensor {
	return over(unsafe.Pointer(unsafe.SliceData(values)), DTypeOf[T](), len(values), []int{len(values)})
}

// Data returns t's elements, without copying them. T must be their type.
func Data[T Element](t *Tensor) ([]T, error) {
	if t == nil {
		return nil, fmt.Errorf("want a %s tensor, got none", DTypeOf[T]())
	}
	if t.DType() != DTypeOf[T]() {
		return nil, fmt.Errorf("want a %s tensor, got %s", DTypeOf[T](), t)
	}
	return elements[T](t), nil
}

// DType is the type of t's elements.
func (t *Tensor) DType() DType { return DType(t.h.DType) }

// Shape returns t's dimensions. The slice is t's own: do not change it.
func (t *Tensor) Shape() Shape { return t.h.Shape }

// Rank is the number of dimensions.
func (t *Tensor) Rank() int { return len(t.h.Shape) }

// Len is the number of elements.
func (t *Tensor) Len() int { return t.h.Len }

// Bytes returns t's memory in the machine's byte order, or nil for String and Opaque tensors.
func (t *Tensor) Bytes() []byte {
	if !t.DType().IsPlain() {
		return nil
	}
	return unsafe.Slice((*byte)(t.h.Data), t.h.Len*t.DType().Size())
}

// Clone returns a copy that shares no memory with t.
func (t *Tensor) Clone() *Tensor {
	// This way the copy is not first filled with zeros. Go aligns so large an allocation for any type.
	const large = 4 << 10
	if raw := t.Bytes(); len(raw) >= large && t.h.Room == nil {
		return over(unsafe.Pointer(unsafe.SliceData(bytes.Clone(raw))), t.DType(), t.Len(), t.Shape())
	}
	clone := over(allocate(t.DType(), t.Len()), t.DType(), t.Len(), t.Shape())
	clone.copyFrom(t)
	return clone
}

// Reshape returns a tensor of another shape that shares t's elements.
func (t *Tensor) Reshape(shape ...int) (*Tensor, error) {
	n, err := Shape(shape).Count()
	if err != nil {
		return nil, err
	}
	if n != t.Len() {
		return nil, fmt.Errorf("cannot reshape %s to %s", t, Shape(shape).String())
	}
	return over(t.h.Data, t.DType(), n, shape), nil
}

// String gives the type and shape, as in float32[1,10].
func (t *Tensor) String() string {
	if t == nil {
		return "none"
	}
	return t.DType().String() + t.Shape().String()
}

func (t *Tensor) copyFrom(src *Tensor) {
	switch t.DType() {
	case String:
		copy(elements[string](t), elements[string](src))
	case Opaque:
		copy(elements[Object](t), elements[Object](src))
	default:
		if src.h.Room != nil {
			t.copyMatrices(src)
		} else {
			copy(t.Bytes(), src.Bytes())
		}
	}
}

// copyMatrices leaves out the spare rows of a session's cache.
func (t *Tensor) copyMatrices(src *Tensor) {
	rowSize := src.Shape()[src.Rank()-1] * src.DType().Size()
	size := src.Shape()[src.Rank()-2] * rowSize
	for i := 0; i*size < len(t.Bytes()); i++ {
		copy(t.Bytes()[i*size:], unsafe.Slice((*byte)(unsafe.Add(src.h.Data, i*src.h.Room.Rows*rowSize)), size))
	}
}

func elements[T Element](t *Tensor) []T { return unsafe.Slice((*T)(t.h.Data), t.h.Len) }

func over(data unsafe.Pointer, dtype DType, n int, shape []int) *Tensor {
	t := &Tensor{header.Header{Data: data, Len: n, DType: uint8(dtype)}}
	t.h.SetShape(shape)
	return t
}

func allocate(dtype DType, n int) unsafe.Pointer {
	switch dtype {
	case String:
		return unsafe.Pointer(unsafe.SliceData(make([]string, n)))
	case Opaque:
		return unsafe.Pointer(unsafe.SliceData(make([]Object, n)))
	default:
		return unsafe.Pointer(unsafe.SliceData(make([]uint64, (n*dtype.Size()+7)/8)))
	}
}
