package ops

import (
	"fmt"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Go cannot pass a generic function around, so a kernel that serves many types is a method of one of the
// generic types below. The op names that method in a small interface, and a for... function picks the instance:
//
//	func (numbers[T]) accumulate(c *op.Call, o Cumulative) error { ... }
//	type accumulator interface{ accumulate(*op.Call, Cumulative) error }
//	return forNumbers[accumulator](x.DType()).accumulate(c, o)

type (
	float   interface{ float32 | float64 }
	signed  interface{ int8 | int16 | int32 | int64 }
	integer interface {
		signed | uint8 | uint16 | uint32 | uint64
	}
	number interface{ float | integer }
)

type (
	floats[T float]     struct{}
	integers[T integer] struct{}
	numbers[T number]   struct{}
	// elements is for kernels that only move elements. Types of one size share an instance, so use raw, not op.Values.
	elements[T tensor.Element] struct{}
)

type instances [tensor.Opaque + 1]any

var (
	floatInstances   = instances{tensor.Float32: floats[float32]{}, tensor.Float64: floats[float64]{}}
	integerInstances = instances{
		tensor.Int8: integers[int8]{}, tensor.Int16: integers[int16]{}, tensor.Int32: integers[int32]{}, tensor.Int64: integers[int64]{},
		tensor.Uint8: integers[uint8]{}, tensor.Uint16: integers[uint16]{}, tensor.Uint32: integers[uint32]{}, tensor.Uint64: integers[uint64]{},
	}
	numberInstances = instances{
		tensor.Float32: numbers[float32]{}, tensor.Float64: numbers[float64]{},
		tensor.Int8: numbers[int8]{}, tensor.Int16: numbers[int16]{}, tensor.Int32: numbers[int32]{}, tensor.Int64: numbers[int64]{},
		tensor.Uint8: numbers[uint8]{}, tensor.Uint16: numbers[uint16]{}, tensor.Uint32: numbers[uint32]{}, tensor.Uint64: numbers[uint64]{},
	}
	elementInstances = instances{
		tensor.Bool: elements[uint8]{}, tensor.Int8: elements[uint8]{}, tensor.Uint8: elements[uint8]{},
		tensor.Float16: elements[uint16]{}, tensor.BFloat16: elements[uint16]{}, tensor.Int16: elements[uint16]{}, tensor.Uint16: elements[uint16]{},
		tensor.Float32: elements[uint32]{}, tensor.Int32: elements[uint32]{}, tensor.Uint32: elements[uint32]{},
		tensor.Float64: elements[uint64]{}, tensor.Int64: elements[uint64]{}, tensor.Uint64: elements[uint64]{}, tensor.Complex64: elements[uint64]{},
		tensor.Complex128: elements[complex128]{}, tensor.String: elements[string]{}, tensor.Opaque: elements[tensor.Object]{},
	}
)

func forFloats[K any](dtype tensor.DType) K   { return pick[K](&floatInstances, dtype) }
func forIntegers[K any](dtype tensor.DType) K { return pick[K](&integerInstances, dtype) }
func forNumbers[K any](dtype tensor.DType) K  { return pick[K](&numberInstances, dtype) }
func forElements[K any](dtype tensor.DType) K { return pick[K](&elementInstances, dtype) }

// pick ends the running kernel if there is no instance for dtype.
func pick[K any](from *instances, dtype tensor.DType) K {
	kernel, ok := from[dtype].(K)
	if !ok {
		op.Check(unsupportedType(dtype))
	}
	return kernel
}

func unsupportedType(dtype tensor.DType) error { return fmt.Errorf("type %s is not supported", dtype) }

// raw returns t's elements for a method of elements[T].
func raw[T tensor.Element](t *tensor.Tensor) []T { return memory.As[T](t) }

func isHalfWidth(dtype tensor.DType) bool { return dtype == tensor.Float16 || dtype == tensor.BFloat16 }

func rawOrNil[T float](t *tensor.Tensor) []T {
	if t == nil {
		return nil
	}
	return raw[T](t)
}
