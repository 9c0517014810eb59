package kit

import (
	"fmt"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// A kernel that serves many types is a generic function. Go instantiates those only at compile time, so an op lists
// the instances once, and picks one by its input's type as it runs:
//
//	var negateFor = kit.ByFloatType(negate[float32], negate[float64])
//
//	negateFor(x.DType())(y, x)
//
// Asking for a type that has no instance ends the running kernel.

// Float is the element types that ByFloatType serves.
type Float interface{ float32 | float64 }

// Integer is the element types that ByIntegerType serves.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Number is the element types that ByNumberType serves.
type Number interface{ Float | Integer }

// ByFloatType picks among a kernel's instances for float32 and float64.
func ByFloatType[K any](f32, f64 K) func(tensor.DType) K {
	return byType(map[tensor.DType]K{tensor.Float32: f32, tensor.Float64: f64})
}

// ByIntegerType picks among a kernel's instances for the signed and the unsigned integers.
func ByIntegerType[K any](i8, i16, i32, i64, u8, u16, u32, u64 K) func(tensor.DType) K {
	return byType(map[tensor.DType]K{
		tensor.Int8: i8, tensor.Int16: i16, tensor.Int32: i32, tensor.Int64: i64,
		tensor.Uint8: u8, tensor.Uint16: u16, tensor.Uint32: u32, tensor.Uint64: u64,
	})
}

// ByNumberType picks among a kernel's instances for the floats, the signed and the unsigned integers.
func ByNumberType[K any](f32, f64, i8, i16, i32, i64, u8, u16, u32, u64 K) func(tensor.DType) K {
	return byType(map[tensor.DType]K{
		tensor.Float32: f32, tensor.Float64: f64,
		tensor.Int8: i8, tensor.Int16: i16, tensor.Int32: i32, tensor.Int64: i64,
		tensor.Uint8: u8, tensor.Uint16: u16, tensor.Uint32: u32, tensor.Uint64: u64,
	})
}

// ByElementSize picks among the instances of a kernel that only moves elements, and so serves every type.
// Types of one size share an instance, so the kernel reads its tensors with Raw, not op.Values.
func ByElementSize[K any](u8, u16, u32, u64, c128, text, object K) func(tensor.DType) K {
	return byType(map[tensor.DType]K{
		tensor.Bool: u8, tensor.Int8: u8, tensor.Uint8: u8,
		tensor.Float16: u16, tensor.BFloat16: u16, tensor.Int16: u16, tensor.Uint16: u16,
		tensor.Float32: u32, tensor.Int32: u32, tensor.Uint32: u32,
		tensor.Float64: u64, tensor.Int64: u64, tensor.Uint64: u64, tensor.Complex64: u64,
		tensor.Complex128: c128, tensor.String: text, tensor.Opaque: object,
	})
}

// byType copies the instances to an array, since a small op cannot afford a map's lookup.
func byType[K any](instances map[tensor.DType]K) func(tensor.DType) K {
	var table [tensor.Opaque + 1]*K
	for dtype, kernel := range instances {
		table[dtype] = &kernel
	}
	return func(dtype tensor.DType) K {
		if table[dtype] == nil {
			op.Check(UnsupportedType(dtype))
		}
		return *table[dtype]
	}
}

// UnsupportedType is the error for an element type that an op has no kernel for.
func UnsupportedType(dtype tensor.DType) error { return fmt.Errorf("type %s is not supported", dtype) }

// Raw returns t's elements as any type of their size.
func Raw[T tensor.Element](t *tensor.Tensor) []T { return memory.As[T](t) }

// RawOrNil is Raw for an input that may be left out.
func RawOrNil[T Float](t *tensor.Tensor) []T {
	if t == nil {
		return nil
	}
	return Raw[T](t)
}

// IsHalfWidth reports whether dtype is float16 or bfloat16.
func IsHalfWidth(dtype tensor.DType) bool { return dtype == tensor.Float16 || dtype == tensor.BFloat16 }
