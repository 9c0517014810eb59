package kernels

import (
	"encoding/binary"
	"unsafe"
)

func isByte[T any]() bool { return unsafe.Sizeof(*new(T)) == 1 }

// transposeBytes takes at least a tile of rows and of columns. The last tiles overlap the ones before.
func transposeBytes(dst []byte, dstStep int, src []byte, srcStep, rows, cols int) {
	for first := 0; first < rows; first += transposeBlock {
		for j := 0; j < cols; j += transposeTile {
			j := min(j, cols-transposeTile)
			for i := first; i < min(first+transposeBlock, rows); i += transposeTile {
				i := min(i, rows-transposeTile)
				transposeByteTile(dst[j*dstStep+i:], dstStep, src[i*srcStep+j:], srcStep)
			}
		}
	}
}

// transposeByteTile holds each row in a word, and swaps the corners of ever larger squares.
func transposeByteTile(dst []byte, dstStep int, src []byte, srcStep int) {
	const bytes, pairs, halves = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff
	row := func(i int) uint64 { return binary.LittleEndian.Uint64(src[i*srcStep : i*srcStep+8 : i*srcStep+8]) }
	r0, r1 := SwapCorners(row(0), row(1), bytes, 8)
	r2, r3 := SwapCorners(row(2), row(3), bytes, 8)
	r4, r5 := SwapCorners(row(4), row(5), bytes, 8)
	r6, r7 := SwapCorners(row(6), row(7), bytes, 8)
	r0, r2 = SwapCorners(r0, r2, pairs, 16)
	r1, r3 = SwapCorners(r1, r3, pairs, 16)
	r4, r6 = SwapCorners(r4, r6, pairs, 16)
	r5, r7 = SwapCorners(r5, r7, pairs, 16)
	store := func(i int, upper, lower uint64) {
		left, right := SwapCorners(upper, lower, halves, 32)
		binary.LittleEndian.PutUint64(dst[i*dstStep:i*dstStep+8:i*dstStep+8], left)
		binary.LittleEndian.PutUint64(dst[(i+4)*dstStep:(i+4)*dstStep+8:(i+4)*dstStep+8], right)
	}
	store(0, r0, r4)
	store(1, r1, r5)
	store(2, r2, r6)
	store(3, r3, r7)
}

// SwapCorners transposes the 2×2 squares that two words make, of fields so many bits wide. The mask has every other field, from the first.
func SwapCorners(upper, lower, mask uint64, bits uint) (uint64, uint64) {
	differ := (upper>>bits ^ lower) & mask
	return upper ^ differ<<bits, lower ^ differ
}
