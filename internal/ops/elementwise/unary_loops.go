package elementwise

import (
	"math"
	"math/bits"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// A unaryKernel computes the elements from lo up to hi.
type unaryKernel func(o Unary, result, x *tensor.Tensor, lo, hi int)

var unaryKernels = [tensor.Opaque + 1]unaryKernel{
	tensor.Float32: mapFloats[float32], tensor.Float64: mapFloats[float64],
	tensor.Int8: mapIntegers[int8], tensor.Int16: mapIntegers[int16], tensor.Int32: mapIntegers[int32], tensor.Int64: mapIntegers[int64],
	tensor.Uint8: mapIntegers[uint8], tensor.Uint16: mapIntegers[uint16], tensor.Uint32: mapIntegers[uint32], tensor.Uint64: mapIntegers[uint64],
	tensor.Complex64: mapComplex[complex64], tensor.Complex128: mapComplex[complex128], tensor.Bool: negateBools,
}

// kernel returns the function's kernel for a type and its cost for 16 elements, or nil.
func (f UnaryFn) kernel(dtype tensor.DType) (unaryKernel, int) {
	fn := &unaryFns[f]
	switch {
	case dtype == tensor.Float32 && fn.fast >= kernels.FnExp:
		return mapFloat32, 2 * vectorCost
	case dtype == tensor.Float32 && fn.fast != 0:
		return mapFloat32, vectorCost
	case dtype == tensor.Bool && f == Not, dtype.IsInteger() && (f <= PopulationCount || f == Shrink):
		return unaryKernels[dtype], loopCost
	case dtype.IsComplex() && fn.complex != nil, dtype.IsFloat() && f != Not && f != Invert && f != PopulationCount:
		return unaryKernels[dtype], mathCost
	default:
		return nil, 0
	}
}

func mapFloat32(o Unary, result, x *tensor.Tensor, lo, hi int) {
	alpha, beta := o.fastParameters()
	unaryFns[o.Fn].fast.Map(op.Values[float32](result)[lo:hi], op.Values[float32](x)[lo:hi], float32(alpha), float32(beta))
}

func mapFloats[T kit.Float](o Unary, result, x *tensor.Tensor, lo, hi int) {
	src := op.Values[T](x)[lo:hi]
	if o.Fn >= IsNaN {
		dst := op.Values[bool](result)[lo:hi]
		for i, v := range src {
			dst[i] = o.Fn.holds(float64(v))
		}
		return
	}
	dst := op.Values[T](result)[lo:hi]
	for i, v := range src {
		dst[i] = T(o.At(float64(v)))
	}
}

func (f UnaryFn) holds(x float64) bool {
	switch f {
	case IsNaN:
		return math.IsNaN(x)
	case IsInf:
		return math.IsInf(x, 0)
	default:
		return math.Abs(x) <= math.MaxFloat64
	}
}

// At applies a function of real numbers to one number.
func (o Unary) At(x float64) float64 {
	fn := &unaryFns[o.Fn]
	if fn.real != nil {
		return fn.real(x)
	}
	switch alpha, beta := o.fastParameters(); {
	case fn.fast != 0:
		return fn.fast.At(x, alpha, beta)
	case o.Fn == Celu:
		return max(x, 0) + min(0, alpha*math.Expm1(x/alpha))
	case o.Fn == ThresholdedRelu && x > alpha:
		return x
	case o.Fn == Shrink && x < -alpha:
		return x + beta
	case o.Fn == Shrink && x > alpha:
		return x - beta
	default:
		return 0
	}
}

// signOf passes zero and NaN on.
func signOf[T kit.Number](x T) T {
	var unit T = 1
	switch {
	case x > 0:
		return unit
	case x < 0:
		return -unit
	default:
		return x
	}
}

func mapIntegers[T kit.Integer](o Unary, result, x *tensor.Tensor, lo, hi int) {
	src := op.Values[T](x)[lo:hi]
	if o.Fn == PopulationCount {
		dst, unused := op.Values[uint8](result)[lo:hi], 64-8*x.DType().Size()
		for i, v := range src {
			dst[i] = uint8(bits.OnesCount64(uint64(v) << unused))
		}
		return
	}
	dst := op.Values[T](result)[lo:hi]
	for i, v := range src {
		switch o.Fn {
		case Neg:
			v = -v
		case Abs:
			v *= signOf(v)
		case Sign:
			v = signOf(v)
		case Square:
			v *= v
		case Relu:
			v = max(v, 0)
		case Relu6:
			v = min(max(v, 0), 6)
		case Invert:
			v = ^v
		case Shrink:
			v = T(o.At(float64(v)))
		default: // an integer is round already
		}
		dst[i] = v
	}
}

func mapComplex[T complex64 | complex128](o Unary, result, x *tensor.Tensor, lo, hi int) {
	dst, f := op.Values[T](result)[lo:hi], unaryFns[o.Fn].complex
	for i, v := range op.Values[T](x)[lo:hi] {
		dst[i] = T(f(complex128(v)))
	}
}

func negateBools(_ Unary, result, x *tensor.Tensor, lo, hi int) {
	dst := op.Values[bool](result)[lo:hi]
	for i, v := range op.Values[bool](x)[lo:hi] {
		dst[i] = !v
	}
}

// Map applies a function of real numbers to src, for ops that have it as an activation.
func (o Unary) Map(dst, src []float32) {
	if fast := unaryFns[o.Fn].fast; fast != 0 {
		alpha, beta := o.fastParameters()
		fast.Map(dst, src, float32(alpha), float32(beta))
		return
	}
	for i, x := range src {
		dst[i] = float32(o.At(float64(x)))
	}
}
