package kernels

import "math"

// Quantizer maps floats to bytes and back: a byte q stands for (q - Zero) * Scale.
type Quantizer struct {
	Scale  float32
	Zero   int32
	Signed bool // the bytes are int8
}

// unsigned returns what turns a byte into its offset from the type's least value, and that offset for Zero.
func (q Quantizer) unsigned() (flip, zero int32) {
	if q.Signed {
		return 0x80, q.Zero + 0x80
	}
	return 0, q.Zero
}

// Quantize rounds ties to even and saturates. NaN gives the least value.
func (q Quantizer) Quantize(dst []byte, src []float32) {
	flip, zero := q.unsigned()
	dst = dst[:len(src)]
	for i := q.quantizeVector(dst, src); i < len(src); i++ {
		dst[i] = byte((Saturate(src[i]/q.Scale, -zero, math.MaxUint8-zero) + zero) ^ flip)
	}
}

// Dequantize rounds only once.
func (q Quantizer) Dequantize(dst []float32, src []byte) {
	flip, zero := q.unsigned()
	dst = dst[:len(src)]
	for i := q.dequantizeVector(dst, src); i < len(src); i++ {
		dst[i] = float32(int32(src[i])^flip-zero) * q.Scale
	}
}

// Saturate returns the integer from low to high that is nearest to x, with ties to even. NaN gives low.
func Saturate(x float32, low, high int32) int32 {
	if x != x {
		return low
	}
	return int32(math.RoundToEven(float64(min(max(x, float32(low)), float32(high)))))
}
