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
	if isBlock(keys, step) && keysOfVector(keys, x[:(SieveRows-1)*step+1], step) {
		return
	}
	for i := range keys {
		keys[i] = KeyOf(x[i*step])
	}
}

// RankOf is a key for a number that has too many bits to be one. It gives some sorted values odd keys, and what lies between them
// even ones. The search has no jump to mispredict.
func RankOf(x float64, values []float64) int32 {
	if math.IsNaN(x) || len(values) == 0 {
		return MissingKey
	}
	at := 0 // the last value that is not above x, or else the first
	for left := len(values); left > 1; left -= left >> 1 {
		at += left >> 1 & -oneIf(values[at+left>>1] <= x)
	}
	return int32(2*at + oneIf(values[at] <= x) + oneIf(values[at] < x))
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// RanksOf ranks numbers that are a step apart.
func RanksOf(keys []int32, x []float64, step int, values []float64) {
	if isBlock(keys, step) && len(values) > 0 && ranksOfVector(keys, x[:(SieveRows-1)*step+1], step, values) {
		return
	}
	for i := range keys {
		keys[i] = RankOf(x[i*step], values)
	}
}

// isBlock reports whether there is a sieve's block of rows, which 32-bit indexes can reach.
func isBlock(keys []int32, step int) bool {
	return len(keys) == SieveRows && step > 0 && step < math.MaxInt32/SieveRows
}
