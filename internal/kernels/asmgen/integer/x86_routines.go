package main

import "fmt"

// x86Routines writes AVX2, and an addition for AVX-512. In all of them AX has the arguments.
func x86Routines(a *assembly) {
	x := avx2{a}
	x.terms()
	x.toBytes()
	x.toFloats()
	x.addOuter()
	x.add()
	addAVX512(a)
	x.lookUp()
	x.copyRuns()
	x.depthwise()
	x.maximum()
	x.table("byteOrder", 0x400000000, 0x500000001, 0x600000002, 0x700000003)
	x.table("signBits", 0x8080808080808080, 0x8080808080808080, 0x8080808080808080, 0x8080808080808080)
	x.table("wideSignBits", 0x8000000080, 0x8000000080, 0x8000000080, 0x8000000080)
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

// scaled puts eight scaled sums in register i. R10 has the scales.
func (a avx2) scaled(i int) {
	a.emit("VCVTDQ2PS %d(SI)(BX*4), Y%d; VMULPS %[1]d(R10)(BX*4), Y%[2]d, Y%[2]d", 32*i, i)
}

func (a avx2) terms() {
	a.routine("terms", func() {
		a.emit("MOVQ terms_offsets(AX), DI; MOVQ terms_bias(AX), SI; MOVQ terms_totals(AX), R8; MOVQ terms_scales(AX), R9")
		a.emit("MOVQ terms_weightScales(AX), R10; MOVQ terms_offsets+8(AX), CX; XORQ BX, BX")
		a.emit("VBROADCASTSS terms_zero(AX), Y2; VBROADCASTSS terms_factor(AX), Y3; VBROADCASTSS terms_divisor(AX), Y4")
		a.across(8, func() {
			a.emit("VPMULLD (R8)(BX*4), Y2, Y0; VMOVDQU (SI)(BX*4), Y1; VPSUBD Y0, Y1, Y1; VMOVDQU Y1, (DI)(BX*4)")
			a.emit("VMULPS (R10)(BX*4), Y3, Y0; VDIVPS Y4, Y0, Y0; VMOVUPS Y0, (R9)(BX*4)")
		})
	})
}

// loadRounding fills Y11 to Y15: the least byte, the order after packing, the greatest float, the zero point and the flip.
func (a avx2) loadRounding(member string) {
	a.emit("VBROADCASTSS %s+rounding_high(AX), Y13; VPBROADCASTW %[1]s+rounding_zero(AX), Y14; VPBROADCASTB %[1]s+rounding_flip(AX), Y15", member)
	a.emit("VPBROADCASTB %s+rounding_least(AX), Y11; VMOVDQU byteOrder<>(SB), Y12", member)
}

// storeBytes rounds the first one, two or four registers, and stores them at column BX.
func (a avx2) storeBytes(registers int) {
	for i := range registers {
		a.emit("VMINPS Y%d, Y13, Y%[1]d; VCVTPS2DQ Y%[1]d, Y%[1]d", i) // NaN stays, and becomes the least integer
	}
	if registers < 4 {
		a.emit("VPACKSSDW Y%d, Y0, Y0; VPADDSW Y14, Y0, Y0; VEXTRACTI128 $1, Y0, X1; VPACKUSWB X1, X0, X0; VPSHUFD $0xd8, X0, X0", registers-1)
		a.emit("VPMAXUB X11, X0, X0; VPXOR X15, X0, X0; %s X0, (DI)(BX*1)", map[int]string{1: "VMOVQ", 2: "VMOVDQU"}[registers])
		return
	}
	a.emit("VPACKSSDW Y1, Y0, Y0; VPACKSSDW Y3, Y2, Y2; VPADDSW Y14, Y0, Y0; VPADDSW Y14, Y2, Y2; VPACKUSWB Y2, Y0, Y0")
	a.emit("VPERMD Y0, Y12, Y0; VPMAXUB Y11, Y0, Y0; VPXOR Y15, Y0, Y0; VMOVDQU Y0, (DI)(BX*1)")
}

func (a avx2) toBytes() {
	a.routine("toBytes", func() {
		a.loadRounding("block_rounding")
		a.emit("MOVQ block_scales(AX), R10; MOVQ block_bytes(AX), DI")
		a.eachRow(1, func() {
			for _, registers := range []int{4, 2, 1} {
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
		a.emit("MOVQ block_scales(AX), R10; MOVQ block_shifts(AX), R11; MOVQ block_floats(AX), DI")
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

// copyRuns moves each run in the widest pieces that fit. The last piece may overlap the one before.
func (a avx2) copyRuns() {
	a.text("copyRunsAVX2")
	a.emit("MOVQ arg+0(FP), AX; MOVQ runCopy_dst(AX), DI; MOVQ runCopy_src(AX), SI; MOVQ runCopy_length(AX), CX")
	a.emit("MOVQ runCopy_dstStride(AX), R8; MOVQ runCopy_srcStride(AX), R9; MOVQ runCopy_count(AX), R10")
	for _, piece := range []struct {
		size           int
		move, register string
	}{{32, "VMOVDQU", "Y0"}, {16, "VMOVDQU", "X0"}, {8, "MOVQ", "R11"}, {4, "MOVL", "R11"}, {2, "MOVW", "R11"}, {1, "MOVB", "R11"}} {
		move := func(place string) {
			a.emit("%s %s, %s; %[1]s %[3]s, %[4]s", piece.move, fmt.Sprintf(place, "SI"), piece.register, fmt.Sprintf(place, "DI"))
		}
		narrower := a.newLabel("narrower")
		a.emit("CMPQ CX, $%d; JLT %s; SUBQ $%[1]d, CX", piece.size, narrower)
		next := a.here("run")
		if piece.size == 32 {
			a.emit("XORQ BX, BX")
			more := a.here("piece")
			move("(%s)(BX*1)")
			a.emit("ADDQ $32, BX; CMPQ BX, CX; JLT %s", more)
		} else {
			move("(%s)")
		}
		move("(%s)(CX*1)")
		a.emit("ADDQ R8, DI; ADDQ R9, SI; DECQ R10; JNE %s; VZEROUPPER; RET", next)
		a.label(narrower)
	}
	a.emit("RET")
}
