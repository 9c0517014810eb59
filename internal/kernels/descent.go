package kernels

import (
	"math"
	"unsafe"
)

// These are the passes that optimizers are made of. Those on float32 are vector kernels.

type float interface{ float32 | float64 }

// Decay sets average to average*keep + x*gain, flushed.
func Decay[T float](average []T, keep, gain T, x []T) {
	if dst, ok := any(average[:len(x)]).([]float32); ok {
		rowDecay(dst, any(x).([]float32), float32(keep), float32(gain))
		return
	}
	rowDecayGo(average, x, keep, gain)
}

// DecaySquare is Decay for the squares of x.
func DecaySquare[T float](average []T, keep, gain T, x []T) {
	if dst, ok := any(average[:len(x)]).([]float32); ok {
		rowDecaySquare(dst, any(x).([]float32), float32(keep), float32(gain))
		return
	}
	rowDecaySquareGo(average, x, keep, gain)
}

// Descend subtracts rate*x from the weights.
func Descend[T float](weights []T, rate T, x []T) {
	if dst, ok := any(weights).([]float32); ok {
		Axpy(dst, float32(-rate), any(x).([]float32))
		return
	}
	rowAxpyGo(weights, x, -rate)
}

// DescendScaled subtracts rate*x / (sqrt(squares) + epsilon) from the weights.
func DescendScaled[T float](weights []T, rate T, x, squares []T, epsilon T) {
	if dst, ok := any(weights[:len(x)]).([]float32); ok {
		rowDescendScaled(dst, any(x).([]float32), any(squares[:len(x)]).([]float32), float32(rate), float32(epsilon))
		return
	}
	rowDescendScaledGo(weights, x, squares, rate, epsilon)
}

// Flushed turns a subnormal float32 into zero, as TensorFlow does. The running mean of a gradient
// that stays zero would otherwise end on one for good, and many processors are slow with those.
func Flushed[T float](x T) T {
	const smallestNormal = 0x1p-126
	if unsafe.Sizeof(x) == 4 && math.Abs(float64(x)) < smallestNormal {
		return 0
	}
	return x
}

func rowDecayGo[T float](dst, x []T, keep, gain T) {
	for i, v := range x {
		dst[i] = Flushed(dst[i]*keep + v*gain)
	}
}

func rowDecaySquareGo[T float](dst, x []T, keep, gain T) {
	for i, v := range x {
		dst[i] = Flushed(dst[i]*keep + v*v*gain)
	}
}

func rowDescendScaledGo[T float](dst, x, squares []T, rate, epsilon T) {
	for i, v := range x {
		dst[i] -= v * rate / (T(math.Sqrt(float64(squares[i]))) + epsilon)
	}
}
