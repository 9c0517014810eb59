package kernels

import "github.com/x448/float16"

// WidenHalves converts the bits of float16 values.
func WidenHalves(dst []float32, src []uint16) {
	for i := convertVectors(widenHalvesF16C, dst, src); i < len(src); i++ {
		dst[i] = float16.Frombits(src[i]).Float32()
	}
}

// NarrowToHalves gives the bits of the nearest float16 values.
func NarrowToHalves(dst []uint16, src []float32) {
	for i := convertVectors(narrowToHalvesF16C, dst, src); i < len(src); i++ {
		dst[i] = float16.Fromfloat32(src[i]).Bits()
	}
}

// WidenBytes converts unsigned bytes.
func WidenBytes(dst []float32, src []uint8) {
	for i := convertVectors(widenBytesAVX2, dst, src); i < len(src); i++ {
		dst[i] = float32(src[i])
	}
}

// convertVectors converts all whole groups of eight if the CPU can, and returns how many elements it has done.
func convertVectors[D, S uint8 | uint16 | float32](convert func(dst *D, src *S, n int), dst []D, src []S) int {
	if active < avx2 {
		return 0
	}
	whole := len(dst[:len(src)]) &^ 7
	for at := 0; at < whole; at += LongestCall {
		convert(&dst[at], &src[at], min(whole-at, LongestCall))
	}
	return whole
}
