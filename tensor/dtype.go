package tensor

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/x448/float16"
)

// DType is the type of a tensor's elements.
type DType uint8

// The element types. The zero value stands for a type that is not known.
const (
	Unknown DType = iota
	Float32
	Float64
	Float16
	BFloat16
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Bool
	Complex64
	Complex128
	String
	// Opaque elements are Objects: variables, iterators, lists and the like.
	Opaque
)

// Half is an IEEE 754 half-precision number, the element of a Float16 tensor.
type Half = float16.Float16

// Brain is the upper half of a float32, the element of a BFloat16 tensor.
type Brain uint16

// ToBrain rounds x to the nearest Brain, ties to even.
func ToBrain(x float32) Brain {
	bits := math.Float32bits(x)
	if x != x {
		return Brain(bits>>16 | 0x40)
	}
	return Brain((bits + 0x7fff + bits>>16&1) >> 16)
}

// Float32 widens b exactly.
func (b Brain) Float32() float32 { return math.Float32frombits(uint32(b) << 16) }

// Object is the element of an Opaque tensor. Only the ops that make one know what it holds.
type Object struct{ Value any }

// Element is any Go type that a tensor can hold.
type Element interface {
	float32 | float64 | Half | Brain | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 |
		bool | complex64 | complex128 | string | Object
}

var dtypes = [...]struct {
	name string
	size int
}{
	Unknown: {"unknown", 0}, Float32: {"float32", 4}, Float64: {"float64", 8}, Float16: {"float16", 2},
	BFloat16: {"bfloat16", 2}, Int8: {"int8", 1}, Int16: {"int16", 2}, Int32: {"int32", 4}, Int64: {"int64", 8},
	Uint8: {"uint8", 1}, Uint16: {"uint16", 2}, Uint32: {"uint32", 4}, Uint64: {"uint64", 8}, Bool: {"bool", 1},
	Complex64: {"complex64", 8}, Complex128: {"complex128", 16},
	String: {"string", int(unsafe.Sizeof(""))}, Opaque: {"opaque", int(unsafe.Sizeof(Object{}))},
}

// DTypeOf returns the type of a tensor whose elements are T.
func DTypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *float32:
		return Float32
	case *float64:
		return Float64
	case *Half:
		return Float16
	case *Brain:
		return BFloat16
	case *int8:
		return Int8
	case *int16:
		return Int16
	case *int32:
		return Int32
	case *int64:
		return Int64
	case *uint8:
		return Uint8
	case *uint16:
		return Uint16
	case *uint32:
		return Uint32
	case *uint64:
		return Uint64
	case *bool:
		return Bool
	case *complex64:
		return Complex64
	case *complex128:
		return Complex128
	case *string:
		return String
	default:
		return Opaque
	}
}

// ParseDType is the inverse of DType.String.
func ParseDType(name string) (DType, error) {
	for d := Float32; d < Opaque; d++ {
		if d.String() == name {
			return d, nil
		}
	}
	return Unknown, fmt.Errorf("%q is not a type; try float32, float16, int32 or int64", name)
}

func (d DType) String() string {
	if d > Opaque {
		return fmt.Sprintf("DType(%d)", uint8(d))
	}
	return dtypes[d].name
}

// Size is the number of bytes in one element; for String and Opaque, in its Go header.
func (d DType) Size() int {
	if d > Opaque {
		return 0
	}
	return dtypes[d].size
}

// IsFloat reports whether d is a real floating-point type.
func (d DType) IsFloat() bool { return d >= Float32 && d <= BFloat16 }

// IsInteger reports whether d is a signed or unsigned integer type.
func (d DType) IsInteger() bool { return d >= Int8 && d <= Uint64 }

// IsComplex reports whether d is a complex type.
func (d DType) IsComplex() bool { return d == Complex64 || d == Complex128 }

// IsPlain reports whether elements of d hold no pointers, and so can be handled as bytes.
func (d DType) IsPlain() bool { return d > Unknown && d < String }
