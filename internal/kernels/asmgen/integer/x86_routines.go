package main

import "fmt"

// x86Routines writes AVX2. In all of them AX has the arguments.
func x86Routines(a *assembly) {
	x := avx2{a}
	x.toBytes()
	x.toFloats()
	x.addOuter()
	x.add()
	x.lookUp()
	x.depthwise()
	x.maximum()
	x.table("byteOrder", 0x400000000, 0x500000001, 0x600000002, 0x700000003)
	x.table("widenPairs", 0x8003800280018000, 0x8007800680058004, 0x800b800a80098008, 0x800f800e800d800c)
}

type avx2 struct{ *assembly }

func (a avx2) table(name string, words ...uint64) {
	a.WriteString("\n")
	for i, word := range words {
		fmt.Fprintf(a, "DATA %s<>+%d(SB)/8, $%#x\n", name, 8*i, word)
	}
	fmt.Fprintf(a, "GLOBL %s<>(SB), RODATA|NOPTR, $%d\n", name, 8*len(words))
}

func (a avx2) routine(name string, body func()) {
	a.text(name + "AVX2")
	a.emit("MOVQ arg+0(FP), AX")
	body()
	a.emit("VZEROUPPER; RET")
}

// across repeats body, and moves BX on by step, while that many are left before CX.
func (a avx2) across(step int, body func()) {
	test := a.newLabel("test")
	a.emit("LEAQ -%d(CX), DX; JMP %s", step, test)
	next := a.here("next")
	body()
	a.emit("ADDQ $%d, BX", step)
	a.label(test)
	a.emit("CMPQ BX, DX; JLE %s", next)
}

// eachRow repeats body with SI at a row of a block's sums. The result is at DI, and has elements of that size.
func (a avx2) eachRow(size int, body func()) {
	a.emit("MOVQ block_sums(AX), SI; MOVQ block_columns(AX), CX; MOVQ block_rows(AX), R8")
	a.emit("MOVQ block_sumStride(AX), R12; MOVQ block_stride(AX), R13")
	next := a.here("row")
	a.emit("XORQ BX, BX")
	body()
	a.emit("LEAQ (SI)(R12*4), SI; LEAQ (DI)(R13*%d), DI; DECQ R8; JNE %s", size, next)
}

// scaled puts eight scaled sums in register i. R9 has the offsets and R10 the scales.
func (a avx2) scaled(i int) {
	a.emit("VMOVDQU %d(SI)(BX*4), Y%d; VPADDD %[1]d(R9)(BX*4), Y%[2]d, Y%[2]d", 32*i, i)
	a.emit("VCVTDQ2PS Y%[2]d, Y%[2]d; VMULPS %[1]d(R10)(BX*4), Y%[2]d, Y%[2]d", 32*i, i)
}

// loadRounding fills Y11 to Y15: the least byte, the order after packing, the greatest float, the zero point and the flip.
func (a avx2) loadRounding(member string) {
	a.emit("VBROADCASTSS %s+rounding_high(AX), Y13; VPBROADCASTW %[1]s+rounding_zero(AX), Y14; VPBROADCASTB %[1]s+rounding_flip(AX), Y15", member)
	a.emit("VBROADCASTSS %s+rounding_low(AX), Y11; VCVTPS2DQ Y11, Y11; VPADDW Y14, Y11, Y11; VPBROADCASTB X11, Y11", member)
	a.emit("VMOVDQU byteOrder<>(SB), Y12")
}

// storeBytes rounds the first register, or the first four, and stores them at column BX.
func (a avx2) storeBytes(registers int) {
	for i := range registers {
		a.emit("VMINPS Y%d, Y13, Y%[1]d; VCVTPS2DQ Y%[1]d, Y%[1]d", i) // NaN stays, and becomes the least integer
	}
	if registers == 1 {
		a.emit("VEXTRACTI128 $1, Y0, X1; VPACKSSDW X1, X0, X0; VPADDSW X14, X0, X0; VPACKUSWB X0, X0, X0")
		a.emit("VPMAXUB X11, X0, X0; VPXOR X15, X0, X0; VMOVQ X0, (DI)(BX*1)")
		return
	}
	a.emit("VPACKSSDW Y1, Y0, Y0; VPACKSSDW Y3, Y2, Y2; VPADDSW Y14, Y0, Y0; VPADDSW Y14, Y2, Y2; VPACKUSWB Y2, Y0, Y0")
	a.emit("VPERMD Y0, Y12, Y0; VPMAXUB Y11, Y0, Y0; VPXOR Y15, Y0, Y0; VMOVDQU Y0, (DI)(BX*1)")
}

func (a avx2) toBytes() {
	a.routine("toBytes", func() {
		a.loadRounding("block_rounding")
		a.emit("MOVQ block_offsets(AX), R9; MOVQ block_scales(AX), R10; MOVQ block_bytes(AX), DI")
		a.eachRow(1, func() {
			for _, registers := range []int{4, 1} {
				a.across(8*registers, func() {
					for i := range registers {
						a.scaled(i)
					}
					a.storeBytes(registers)
				})
			}
		})
	})
}

func (a avx2) toFloats() {
	a.routine("toFloats", func() {
		a.emit("MOVQ block_offsets(AX), R9; MOVQ block_scales(AX), R10; MOVQ block_shifts(AX), R11; MOVQ block_floats(AX), DI")
		a.eachRow(4, func() {
			a.across(8, func() {
				a.scaled(0)
				a.emit("VADDPS (R11)(BX*4), Y0, Y0; VMOVUPS Y0, (DI)(BX*4)")
			})
		})
	})
}

func (a avx2) addOuter() {
	a.routine("addOuter", func() {
		a.emit("MOVQ block_rowTerms(AX), R9; MOVQ block_columnTerms(AX), R10")
		a.eachRow(1, func() {
			a.emit("VPBROADCASTD (R9), Y1; ADDQ $4, R9")
			next := a.here("next")
			a.emit("VPMULLD (R10)(BX*4), Y1, Y0; VPADDD (SI)(BX*4), Y0, Y0; VMOVDQU Y0, (SI)(BX*4)")
			a.emit("ADDQ $8, BX; CMPQ BX, CX; JLT %s", next)
		})
	})
}

func (a avx2) add() {
	a.routine("add", func() {
		a.loadRounding("addition_rounding")
		for i, member := range []string{"aScale", "bScale", "shift", "aFlip", "bFlip"} {
			a.emit("VBROADCASTSS addition_%s(AX), Y%d", member, 6+i)
		}
		a.emit("MOVQ addition_a(AX), R9; MOVQ addition_b(AX), R10; MOVQ addition_bytes(AX), DI; MOVQ addition_bytes+8(AX), CX; XORQ BX, BX")
		a.across(32, func() {
			for i := range 4 {
				a.emit("VPMOVZXBD %d(R10)(BX*1), Y%d; VPXOR Y10, Y%[2]d, Y%[2]d; VCVTDQ2PS Y%[2]d, Y%[2]d; VFMADD213PS Y8, Y7, Y%[2]d", 8*i, i)
				a.emit("VPMOVZXBD %d(R9)(BX*1), Y4; VPXOR Y9, Y4, Y4; VCVTDQ2PS Y4, Y4; VFMADD231PS Y6, Y4, Y%d", 8*i, i)
			}
			a.storeBytes(4)
		})
	})
}

// lookUp shuffles each sixteenth of the table in turn. A shuffle gives zero where its index has the top bit.
func (a avx2) lookUp() {
	a.routine("lookUp", func() {
		a.emit("MOVQ lookup_table(AX), R9; MOVQ lookup_src(AX), SI; MOVQ lookup_dst(AX), DI; MOVQ lookup_dst+8(AX), CX")
		a.emit("MOVQ $0x70, BX; VMOVQ BX, X14; VPBROADCASTB X14, Y14; MOVQ $16, BX; VMOVQ BX, X15; VPBROADCASTB X15, Y15; XORQ BX, BX")
		a.across(64, func() {
			a.emit("VMOVDQU (SI)(BX*1), Y0; VMOVDQU 32(SI)(BX*1), Y1; VPXOR Y2, Y2, Y2; VPXOR Y3, Y3, Y3; XORQ R8, R8")
			part := a.here("part")
			a.emit("VBROADCASTI128 (R9)(R8*1), Y4")
			for i := range 2 {
				a.emit("VPADDUSB Y14, Y%d, Y5; VPSHUFB Y5, Y4, Y5; VPOR Y5, Y%d, Y%[2]d; VPSUBB Y15, Y%[1]d, Y%[1]d", i, 2+i)
			}
			a.emit("ADDB $16, R8; JNE %s; VMOVDQU Y2, (DI)(BX*1); VMOVDQU Y3, 32(DI)(BX*1)", part)
		})
	})
}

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

func (a avx2) depthwise() {
	windows := func(signed bool) {
		a.eachWindow(4, func() { a.emit("VPXOR Y0, Y0, Y0; VPXOR Y1, Y1, Y1") }, func() {
			a.emit("VBROADCASTI128 (R10)(R12*1), Y2; VBROADCASTI128 (R11)(R12*1), Y3")
			if signed {
				a.emit("VPXOR Y15, Y2, Y2; VPXOR Y15, Y3, Y3")
			}
			for i, half := range []string{"L", "H"} {
				a.emit("VPUNPCK%sBW Y3, Y2, Y4; VPSHUFB Y14, Y4, Y4; VPMADDWD %d(SI), Y4, Y4; VPADDD Y4, Y%d, Y%[3]d", half, 32*i, i)
			}
			a.emit("ADDQ $64, SI")
		}, func() { a.emit("VMOVDQU Y0, (DI)(BX*4); VMOVDQU Y1, 32(DI)(BX*4)") })
	}
	a.routine("depthwise", func() {
		a.emit("VMOVDQU widenPairs<>(SB), Y14; VPBROADCASTB window_flip(AX), Y15; MOVQ window_sums(AX), DI")
		a.emit("CMPL window_flip(AX), $0; JNE signed")
		windows(false)
		a.emit("VZEROUPPER; RET")
		a.label("signed")
		windows(true)
	})
}

func (a avx2) maximum() {
	a.routine("maximum", func() {
		a.emit("VPBROADCASTB window_flip(AX), X15; MOVQ window_bytes(AX), DI")
		a.eachWindow(1, func() { a.emit("VPXOR X0, X0, X0") }, func() {
			a.emit("VPXOR (R10)(R12*1), X15, X1; VPXOR (R11)(R12*1), X15, X2; VPMAXUB X2, X1, X1; VPMAXUB X1, X0, X0")
		}, func() { a.emit("VPXOR X15, X0, X0; VMOVDQU X0, (DI)(BX*1)") })
	})
}
