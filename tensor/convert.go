package tensor

import (
	"fmt"

	"github.com/x448/float16"
)

type number interface {
	float32 | float64 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Convert returns a copy of t with elements of another type, as Copy converts them.
func (t *Tensor) Convert(dtype DType) (*Tensor, error) {
	converted, err := New(dtype, t.Shape()...)
	if err != nil {
		return nil, err
	}
	return converted, Copy(converted, t)
}

// Copy fills dst with the elements of src, which must be as many. Numbers convert as they do in Go:
// toward zero, and wrapping around. Whatever is not zero is true, and a complex number gives its real part.
func Copy(dst, src *Tensor) error {
	to, from := dst.DType(), src.DType()
	switch {
	case dst.Len() != src.Len():
		return fmt.Errorf("cannot copy %s into %s", src, dst)
	case to == from:
		dst.copyFrom(src)
	case !to.IsPlain() || !from.IsPlain():
		return fmt.Errorf("cannot convert %s to %s", from, to)
	case from == Complex64:
		fromComplex(dst, elements[complex64](src))
	case from == Complex128:
		fromComplex(dst, elements[complex128](src))
	case from == Float16:
		throughFloat32(dst, elements[Half](src), Half.Float32)
	case from == BFloat16:
		throughFloat32(dst, elements[Brain](src), Brain.Float32)
	default:
		fromReal(dst, src)
	}
	return nil
}

func fromReal(dst, src *Tensor) {
	switch src.DType() {
	case Float32:
		store(dst, elements[float32](src))
	case Float64:
		store(dst, elements[float64](src))
	case Int8:
		store(dst, elements[int8](src))
	case Int16:
		store(dst, elements[int16](src))
	case Int32:
		store(dst, elements[int32](src))
	case Int64:
		store(dst, elements[int64](src))
	case Uint16:
		store(dst, elements[uint16](src))
	case Uint32:
		store(dst, elements[uint32](src))
	case Uint64:
		store(dst, elements[uint64](src))
	default: // Uint8, and Bool, whose bytes are 0 and 1
		store(dst, src.Bytes())
	}
}

func throughFloat32[T Half | Brain](dst *Tensor, src []T, widen func(T) float32) {
	if dst.DType() == Float32 {
		each(elements[float32](dst), src, widen)
		return
	}
	wide := make([]float32, len(src))
	each(wide, src, widen)
	store(dst, wide)
}

func fromComplex[T complex64 | complex128](dst *Tensor, src []T) {
	switch dst.DType() {
	case Complex64:
		each(elements[complex64](dst), src, func(x T) complex64 { return complex64(x) })
	case Complex128:
		each(elements[complex128](dst), src, func(x T) complex128 { return complex128(x) })
	default:
		reals := make([]float64, len(src))
		each(reals, src, func(x T) float64 { return real(complex128(x)) })
		store(dst, reals)
	}
}

func store[S number](dst *Tensor, src []S) {
	switch dst.DType() {
	case Float32:
		cast(elements[float32](dst), src)
	case Float64:
		cast(elements[float64](dst), src)
	case Int8:
		cast(elements[int8](dst), src)
	case Int16:
		cast(elements[int16](dst), src)
	case Int32:
		cast(elements[int32](dst), src)
	case Int64:
		cast(elements[int64](dst), src)
	case Uint8:
		cast(elements[uint8](dst), src)
	case Uint16:
		cast(elements[uint16](dst), src)
	case Uint32:
		cast(elements[uint32](dst), src)
	case Uint64:
		cast(elements[uint64](dst), src)
	case Float16:
		each(elements[Half](dst), src, func(x S) Half { return float16.Fromfloat32(float32(x)) })
	case BFloat16:
		each(elements[Brain](dst), src, func(x S) Brain { return ToBrain(float32(x)) })
	case Complex64:
		each(elements[complex64](dst), src, func(x S) complex64 { return complex(float32(x), 0) })
	case Complex128:
		each(elements[complex128](dst), src, func(x S) complex128 { return complex(float64(x), 0) })
	default:
		truths := elements[bool](dst)[:len(src)]
		for i, x := range src {
			truths[i] = x != 0
		}
	}
}

func cast[D, S number](dst []D, src []S) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = D(x)
	}
}

func each[D, S Element](dst []D, src []S, convert func(S) D) {
	dst = dst[:len(src)]
	for i, x := range src {
		dst[i] = convert(x)
	}
}
