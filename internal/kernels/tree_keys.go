package kernels

import "math"

// Decision trees compare keys, which are integers in the order of the features that they stand for, with NaN last.
const LeastKey, MissingKey = math.MinInt32, math.MaxInt32

// KeyOf gives -0 the key of 0.
func KeyOf(x float32) int32 {
	const infinity = 0x7f800000
	bits := int32(math.Float32bits(x))
	size, sign := bits&math.MaxInt32, bits>>31
	if size > infinity {
		return MissingKey
	}
	return size ^ sign - sign
}

// KeysOf makes the keys of values that are a step apart.
func KeysOf(keys []int32, x []float32, step int) {
	if len(keys) == SieveRows && step > 0 && step < math.MaxInt32/SieveRows && keysOfVector(keys, x[:(SieveRows-1)*step+1], step) {
		return
	}
	for i := range keys {
		keys[i] = KeyOf(x[i*step])
	}
}
