// Package integer holds the kernels of 8-bit networks: convolutions and matrix products with exact 32-bit sums,
// depthwise convolution, pooling and addition.
//
// A kernel adds up a block of sums that fits the first-level cache, and then finishes it into the result. So mostly the
// sums have a routine for each instruction set, and AVX-512 shares AVX2's for the rest. VNNI makes sums so fast that it
// also has routines which do both at once. Every routine has a Go twin, or a few in a row, with the same results.
// The assembly is written by the program in ../asmgen/integer.
package integer

import (
	"bytes"
	"crypto/subtle"
)

// Bytes are the elements of an int8 or a uint8 tensor.
type Bytes struct {
	Data   []byte
	Signed bool
}

// signBit is what turns a byte of one signedness into the other, with the order kept.
const signBit = 0x80

// flip returns what makes the bytes unsigned, when they are XORed with it. Their values grow by as much.
func flip(signed bool) int32 {
	if signed {
		return signBit
	}
	return 0
}

var signBits = bytes.Repeat([]byte{signBit}, 2048)

// flipSigns sets dst, which may be src, to bytes of the other signedness.
func flipSigns(dst, src []byte) {
	for at := 0; at < len(dst); {
		at += subtle.XORBytes(dst[at:], src[at:], signBits)
	}
}

func (b Bytes) at(i int) int32 { return int32(b.Data[i]) ^ flip(b.Signed) - flip(b.Signed) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, multiple int) int { return ceilDiv(a, multiple) * multiple }

// broadcast returns values[i], or the only value, or zero if there is none.
func broadcast[T int32 | float32](values []T, i int) T {
	if len(values) == 0 {
		return 0
	}
	return values[min(i, len(values)-1)]
}
