package main

import "fmt"

// eachWindow loops over a window's pixels, its channels by sixteen, and its taps by two. In pair, the bytes are at R10 and R11,
// indexed by R12. In store, the result is at DI, indexed by BX, and has elements of that size.
func (a avx2) eachWindow(size int, start, pair, store func()) {
	a.emit("MOVQ window_pixels(AX), R8; MOVQ window_channels(AX), CX; LEAQ -16(CX), R14; XORQ R13, R13")
	a.emit("MOVQ window_taps+8(AX), R15; IMULQ $24, R15; ADDQ window_taps(AX), R15")
	pixel := a.here("pixel")
	a.emit("XORQ BX, BX; MOVQ window_weights(AX), SI")
	channels := a.here("channels")
	a.emit("CMPQ BX, R14; CMOVQGT R14, BX; LEAQ (R13)(BX*1), R12; MOVQ window_taps(AX), R9")
	start()
	taps := a.here("taps")
	a.emit("MOVQ (R9), R10; MOVQ 24(R9), R11")
	pair()
	a.emit("ADDQ $48, R9; CMPQ R9, R15; JNE %s", taps)
	store()
	a.emit("ADDQ $16, BX; CMPQ BX, CX; JLT %s", channels)
	a.emit("ADDQ window_stride(AX), R13; LEAQ (DI)(CX*%d), DI; DECQ R8; JNE %s", size, pixel)
}

// multiplyPair adds two taps to the sums in Y0 and Y1.
func (a avx2) multiplyPair(first, second string, signed bool, weights func(half int) string) {
	a.emit("VBROADCASTI128 %s, Y2; VBROADCASTI128 %s, Y3", first, second)
	if signed {
		a.emit("VPXOR signBits<>(SB), Y2, Y2; VPXOR signBits<>(SB), Y3, Y3")
	}
	for i, half := range []string{"L", "H"} {
		a.emit("VPUNPCK%sBW Y3, Y2, Y4; VPSHUFB Y15, Y4, Y4; VPMADDWD %s, Y4, Y4; VPADDD Y4, Y%d, Y%[3]d", half, weights(i), i)
	}
}

func (a avx2) depthwise() {
	a.text("depthwiseAVX2")
	a.emit("MOVQ arg+0(FP), AX; VMOVDQU widenPairs<>(SB), Y15; CMPL window_flip(AX), $0; JNE signed")
	for _, signed := range []bool{false, true} {
		if signed {
			a.label("signed")
		}
		other := a.newLabel("other")
		a.emit("CMPQ window_taps+8(AX), $10; JNE %s; CMPB window_odd(AX), $0; JEQ %[1]s", other)
		a.nineTaps(signed)
		a.label(other)
		a.emit("MOVQ window_sums(AX), DI; MOVQ window_start(AX), DX")
		a.eachWindow(4, func() { a.emit("VMOVDQU (DX)(BX*4), Y0; VMOVDQU 32(DX)(BX*4), Y1") }, func() {
			a.multiplyPair("(R10)(R12*1)", "(R11)(R12*1)", signed, func(half int) string { return fmt.Sprintf("%d(SI)", 32*half) })
			a.emit("ADDQ $64, SI")
		}, func() { a.emit("VMOVDQU Y0, (DI)(BX*4); VMOVDQU Y1, 32(DI)(BX*4)") })
		a.emit("VZEROUPPER; RET")
	}
}

// tapRegisters hold the taps of a 3×3 kernel.
var tapRegisters = []string{"R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15", "DX"}

// nineTaps keeps the taps and the weights of sixteen channels in registers while it goes through the pixels.
// BX indexes the taps, SI has what the sums start from, and DI the sums.
func (a avx2) nineTaps(signed bool) {
	a.emit("MOVQ window_taps(AX), SI")
	for i, tap := range tapRegisters {
		a.emit("MOVQ %d(SI), %s", 24*i, tap)
	}
	channels := a.here("channels")
	a.emit("MOVQ window_channel(AX), BX; IMUL3Q $20, BX, SI; ADDQ window_weights(AX), SI")
	for i := range 10 {
		a.emit("VMOVDQU %d(SI), Y%d", 32*i, 5+i)
	}
	a.emit("MOVQ window_channels(AX), CX; SUBQ $16, CX; CMPQ BX, CX; CMOVQGT CX, BX; MOVQ window_pixels(AX), CX")
	a.emit("MOVQ window_start(AX), SI; LEAQ (SI)(BX*4), SI; MOVQ window_sums(AX), DI; LEAQ (DI)(BX*4), DI")
	pixel := a.here("pixel")
	at := func(tap int) string { return fmt.Sprintf("(%s)(BX*1)", tapRegisters[tap]) }
	for i := range 2 {
		a.emit("VPMOVZXBD %d%s, Y%d", 8*i, at(8), i)
		if signed {
			a.emit("VPXOR wideSignBits<>(SB), Y%d, Y%[1]d", i)
		}
		a.emit("VPMADDWD Y%d, Y%d, Y%[2]d; VPADDD %d(SI), Y%[2]d, Y%[2]d", 13+i, i, 32*i)
	}
	for pair := range 4 {
		a.multiplyPair(at(2*pair), at(2*pair+1), signed, func(half int) string { return fmt.Sprint("Y", 5+2*pair+half) })
	}
	a.emit("VMOVDQU Y0, (DI); VMOVDQU Y1, 32(DI); ADDQ window_sumBytes(AX), DI; ADDQ window_stride(AX), BX; DECQ CX; JNE %s", pixel)
	a.emit("ADDQ $16, window_channel(AX); MOVQ window_channel(AX), BX; CMPQ BX, window_channels(AX); JLT %s; VZEROUPPER; RET", channels)
}

func (a avx2) maximum() {
	a.routine("maximum", func() {
		a.emit("VPBROADCASTB window_flip(AX), X15; MOVQ window_bytes(AX), DI")
		a.eachWindow(1, func() { a.emit("VPXOR X0, X0, X0") }, func() {
			a.emit("VPXOR (R10)(R12*1), X15, X1; VPXOR (R11)(R12*1), X15, X2; VPMAXUB X2, X1, X1; VPMAXUB X1, X0, X0")
		}, func() { a.emit("VPXOR X15, X0, X0; VMOVDQU X0, (DI)(BX*1)") })
	})
}
