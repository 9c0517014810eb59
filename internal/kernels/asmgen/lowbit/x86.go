package main

import "fmt"

// x86 is AVX2 with FMA. A panel is two vectors wide.
//
// DI is the tile, SI its weights, R8 its scales and R9 its zeros. R10 to R13 are the rows of inputs, and BX is aligned
// scratch memory. Y0 to Y7 are sums, Y8 and Y9 weights, Y10 an input, and Y11 a mask. Y12 to Y15 hold scales and zeros.
type x86 struct{ *assembly }

const (
	halves = 2
	// For levels, the scratch memory has the results, then the scales and the zeros.
	scratchScales, scratchZeros = tallTile * lineBytes, (tallTile + 1) * lineBytes
)

func (a x86) enter() {
	fmt.Fprint(a, "\n// func multiplyTile(t *tile)\nTEXT ·multiplyTile(SB), NOSPLIT, $448-8\n")
	a.emit("LEAQ 63(SP), BX")
	a.emit("ANDQ $-64, BX")
	a.loadPointers()
}

func (a x86) loadPointers() {
	a.emit("MOVQ t+0(FP), DI")
	a.emit("MOVQ tile_values(DI), SI")
	a.emit("MOVQ tile_scales(DI), R8")
	a.emit("MOVQ tile_zeros(DI), R9")
	a.emit("MOVQ tile_inputs(DI), R10")
	a.emit("MOVQ tile_inputStride(DI), AX")
	for row := 1; row < tallTile; row++ {
		a.emit("LEAQ (R%d)(AX*1), R%d", 9+row, 10+row)
	}
}

func (a x86) jumpUnless(member, value, label string) {
	a.emit("CMPQ tile_%s(DI), $%s", member, value)
	a.emit("JNE %s", label)
}

func (a x86) jump(label string) { a.emit("JMP %s", label) }

func (a x86) repeat(member string, depth int, body func()) {
	a.countDown("tile_"+member, []string{"CX", "DX"}[depth], body)
}

func (a x86) countDown(member, counter string, body func()) {
	top := a.newLabel("next")
	a.emit("MOVQ %s(DI), %s", member, counter)
	a.label(top)
	body()
	a.emit("DECQ %s", counter)
	a.emit("JNZ %s", top)
}

// fill sets each lane of a register to a constant.
func (a x86) fill(register int, bits string) {
	a.emit("MOVL $%s, AX", bits)
	a.emit("VMOVD AX, X%d", register)
	a.emit("VPBROADCASTD X%d, Y%[1]d", register)
}

func (a x86) clearSums(v variant) {
	for i := range halves * tallTile {
		a.emit("VPXOR Y%d, Y%[1]d, Y%[1]d", i)
		if v.hasLevels() && i < halves*v.results() {
			a.emit("VMOVAPS Y0, %d(BX)", 32*i)
		}
	}
	switch {
	case v.step > 0:
		a.fill(11, map[int]string{4: "0x0f0f0f0f", 8: "0x80808080"}[v.bits])
	case v.hasLevels():
		a.fill(11, fmt.Sprint(1<<v.bits-1))
	}
}

func (a x86) load(member, format string) {
	pointer, first := "R8", 12
	if member == "zeros" {
		pointer, first = "R9", 14
	}
	size := map[string]int{"Levels8": 8, "Float16": 16, "Float32": 32}[format]
	for half := range halves {
		switch from := fmt.Sprintf("%d(%s)", half*size, pointer); format {
		case "":
			a.emit("VBROADCASTSS tile_middle(DI), Y%d", first+half)
		case "Levels8":
			a.emit("VPMOVZXBD %s, Y%d", from, first+half)
			a.emit("VCVTDQ2PS Y%d, Y%[1]d", first+half)
		case "Float16":
			a.emit("VCVTPH2PS %s, Y%d", from, first+half)
		default:
			a.emit("VMOVUPS %s, Y%d", from, first+half)
		}
	}
	if size > 0 {
		a.emit("PREFETCHT0 %d(%s)", readAhead/4, pointer)
		a.emit("ADDQ $%d, %s", halves*size, pointer)
	}
}

func (a x86) beginBlock(v variant) {
	if v.step == 0 {
		for i := 0; v.hasLevels() && v.rows > 0 && i < halves*tallTile; i++ {
			a.emit("VPXOR X%d, X%[1]d, X%[1]d", i)
		}
		return
	}
	if v.bits == 8 { // its levels are made signed
		a.fill(10, "0x43000000")
		a.emit("VSUBPS Y10, Y14, Y14")
		a.emit("VSUBPS Y10, Y15, Y15")
	}
	for half := range halves {
		a.emit("VMOVAPS Y%d, %d(BX)", 12+half, scratchScales+32*half)
		a.emit("VMOVAPS Y%d, %d(BX)", 14+half, scratchZeros+32*half)
	}
	a.emit("VPCMPEQW Y15, Y15, Y15")
	a.emit("VPSRLW $15, Y15, Y15") // ones, to add pairs with
}

func (a x86) endBlock(v variant) {
	if v.step > 0 || !v.hasLevels() {
		return
	}
	for row := range v.rows {
		for half := range halves {
			sum := halves*row + half
			for set := 1; v.rows == 1 && set < tallTile; set++ {
				a.emit("VADDPS Y%d, Y%d, Y%[2]d", halves*set+half, sum)
			}
			a.addScaled(v, sum, 12+half)
		}
	}
}

// addScaled adds the product of two registers to the result that the first is a part of.
func (a x86) addScaled(v variant, sum, scale int) {
	result := 32*sum + v.panel*lineBytes
	a.emit("VFMADD213PS %d(BX), Y%d, Y%d", result, scale, sum)
	a.emit("VMOVAPS Y%d, %d(BX)", sum, result)
}

func (a x86) stepOfRecords(v variant) {
	for word := range v.step / 4 {
		if v.bits == 4 {
			a.addNibbleProducts(v, word)
		} else {
			a.addByteProducts(v, word)
		}
	}
	for row := range v.rows {
		a.emit("VBROADCASTSS %d(R%d), Y8", v.step, 10+row)
		a.emit("VBROADCASTSS %d(R%d), Y9", v.step+4, 10+row)
		for half := range halves {
			dot := halves*row + half
			if v.bits == 4 {
				a.emit("VPMADDWD Y15, Y%d, Y%[1]d", dot)
			}
			a.emit("VCVTDQ2PS Y%d, Y%[1]d", dot)
			a.emit("VFNMADD231PS %d(BX), Y9, Y%d", scratchZeros+32*half, dot)
			a.emit("VMULPS %d(BX), Y8, Y10", scratchScales+32*half)
			a.addScaled(v, dot, 10)
		}
	}
}

// addNibbleProducts sums in 16 bits. A step adds at most 16 products of 15 and 127 there, which fit.
func (a x86) addNibbleProducts(v variant, word int) {
	for half := range halves {
		if from := word/2*lineBytes + 32*half; word%2 == 0 {
			a.emit("VMOVDQU %d(SI), Y%d", from, 12+half)
		} else {
			a.emit("VPSRLW $4, Y%d, Y%[1]d", 12+half)
		}
		a.emit("VPAND Y11, Y%d, Y%d", 12+half, 8+half)
	}
	for row := range v.rows {
		a.emit("VPBROADCASTD %d(R%d), Y10", 4*word, 10+row)
		for half := range halves {
			if dot := halves*row + half; word == 0 {
				a.emit("VPMADDUBSW Y10, Y%d, Y%d", 8+half, dot)
			} else {
				a.emit("VPMADDUBSW Y10, Y%d, Y14", 8+half)
				a.emit("VPADDW Y14, Y%d, Y%[1]d", dot)
			}
		}
	}
}

// addByteProducts moves the weight's sign to the input, since two products of 255 and 127 would saturate.
func (a x86) addByteProducts(v variant, word int) {
	for half := range halves {
		a.emit("VPXOR %d(SI), Y11, Y%d", word*lineBytes+32*half, 12+half)
		a.emit("VPABSB Y%d, Y%d", 12+half, 8+half)
	}
	for row := range v.rows {
		a.emit("VPBROADCASTD %d(R%d), Y10", 4*word, 10+row)
		for half := range halves {
			a.emit("VPSIGNB Y%d, Y10, Y14", 12+half)
			a.emit("VPMADDUBSW Y14, Y%d, Y14", 8+half)
			if dot := halves*row + half; word == 0 {
				a.emit("VPMADDWD Y15, Y14, Y%d", dot)
			} else {
				a.emit("VPMADDWD Y15, Y14, Y14")
				a.emit("VPADDD Y14, Y%d, Y%[1]d", dot)
			}
		}
	}
}

func (a x86) stepOfFloats(v variant) {
	for k := range v.depth() {
		for half := range halves {
			a.widen(v, k, half)
		}
		for row := range v.rows {
			set := row + v.panel
			if v.hasLevels() && v.rows == 1 { // a lone row takes all in turn, to hide their latency
				set = k % tallTile
			}
			a.emit("VPBROADCASTD %d(R%d), Y10", 4*k, 10+row)
			for half := range halves {
				a.emit("VFMADD231PS Y10, Y%d, Y%d", 8+half, halves*set+half)
			}
		}
	}
}

func (a x86) aimAtOutputs() {
	a.emit("MOVQ tile_outputs(DI), R10")
	a.emit("MOVQ tile_outputStride(DI), R11")
}

func (a x86) stepOfWeights(v variant) {
	for k := range v.depth() {
		for half := range halves {
			a.widen(v, k, half)
			if v.hasLevels() {
				a.emit("VMULPS Y%d, Y%d, Y%[2]d", 12+half, 8+half)
			}
			a.emit("VMOVUPS Y%d, %d(R10)", 8+half, 32*half)
		}
		a.emit("ADDQ R11, R10")
	}
}

// widen makes floats of half of a step's kth row of weights. Levels are not yet scaled.
func (a x86) widen(v variant, k, half int) {
	switch weights := 8 + half; v.format {
	case "Float16":
		a.emit("VCVTPH2PS %d(SI), Y%d", 32*k+16*half, weights)
	case "BFloat16":
		a.emit("VPMOVZXWD %d(SI), Y%d", 32*k+16*half, weights)
		a.emit("VPSLLD $16, Y%d, Y%[1]d", weights)
	default:
		a.emit("VMOVDQU %d(SI), Y%d", 32*half, weights)
		if k > 0 {
			a.emit("VPSRLD $%d, Y%d, Y%[2]d", k*v.bits, weights)
		}
		if k < v.depth()-1 {
			a.emit("VPAND Y11, Y%d, Y%[1]d", weights)
		}
		a.emit("VCVTDQ2PS Y%d, Y%[1]d", weights)
		a.emit("VSUBPS Y%d, Y%d, Y%[2]d", 14+half, weights)
	}
}

func (a x86) advance(v variant) {
	for line := range v.lines() {
		a.emit("PREFETCHT0 %d(SI)", readAhead+line*lineBytes)
	}
	a.movePointers(v)
}

func (a x86) movePointers(v variant) {
	a.emit("ADDQ $%d, SI", v.lines()*lineBytes)
	for row := range v.rows {
		a.emit("ADDQ $%d, R%d", v.inputBytes(), 10+row)
	}
}

func (a x86) hop(member string) {
	for i, array := range hopped {
		a.emit("ADDQ (tile_%s+hop_%s)(DI), %s", member, array, []string{"SI", "R8", "R9", "R10"}[i])
	}
}

func (a x86) leave(v variant) {
	a.emit("MOVQ tile_outputs(DI), AX")
	for row := range v.results() {
		for half := range halves {
			sum := halves*row + half
			if v.hasLevels() {
				a.emit("VMOVAPS %d(BX), Y%d", 32*sum, sum)
			}
			a.emit("VMOVUPS Y%d, %d(AX)", sum, 32*half)
		}
		a.emit("ADDQ tile_outputStride(DI), AX")
	}
	a.emit("VZEROUPPER")
	a.emit("RET")
}

func (a x86) roundRow() {
	fmt.Fprint(a, "\n// func roundRow(r *rounding)\nTEXT ·roundRow(SB), NOSPLIT, $0-8\n")
	a.emit("MOVQ r+0(FP), DI")
	a.emit("MOVQ rounding_floats(DI), SI")
	a.emit("MOVQ rounding_records(DI), R8")
	a.emit("MOVQ rounding_order(DI), AX")
	a.emit("VMOVDQU (AX), X12")
	a.fill(13, "0x7fffffff")
	a.fill(14, "const_leastPeak")
	a.fill(15, "0x42fe0000") // 127
	a.countDown("rounding_blocks", "CX", func() {
		a.emit("MOVQ SI, R9")
		a.emit("VMOVDQA Y14, Y0")
		a.countDown("rounding_steps", "DX", func() {
			a.countDown("rounding_groups", "BX", func() {
				for half := range halves {
					a.emit("VPAND %d(R9), Y13, Y1", 32*half)
					a.emit("VPMAXUD Y1, Y0, Y0")
				}
				a.emit("ADDQ $64, R9")
			})
		})
		a.acrossLanes("VPMAXUD", 0)
		a.emit("VDIVSS X0, X15, X2")
		a.emit("VBROADCASTSS X2, Y2")
		a.emit("VDIVSS X15, X0, X0")
		a.countDown("rounding_steps", "DX", a.roundStep)
	})
	a.emit("VZEROUPPER")
	a.emit("RET")
}

// roundStep writes a record, given its scale in X0 and the inverse in Y2.
func (a x86) roundStep() {
	a.emit("VPXOR Y5, Y5, Y5")
	a.countDown("rounding_groups", "BX", func() {
		for half := range halves {
			a.emit("VMULPS %d(SI), Y2, Y%d", 32*half, 3+half)
			a.emit("VCVTPS2DQ Y%d, Y%[1]d", 3+half)
			a.emit("VPADDD Y%d, Y5, Y5", 3+half)
		}
		a.emit("VPACKSSDW Y4, Y3, Y3")
		a.emit("VEXTRACTI128 $1, Y3, X4")
		a.emit("VPACKSSWB X4, X3, X3")
		a.emit("VPSHUFD $0xd8, X3, X3")
		a.emit("VPSHUFB X12, X3, X3")
		a.emit("VMOVDQU X3, (R8)")
		a.emit("ADDQ $64, SI")
		a.emit("ADDQ $16, R8")
	})
	a.acrossLanes("VPADDD", 5)
	a.emit("VCVTDQ2PS X5, X5")
	a.emit("VMOVSS X0, (R8)")
	a.emit("VMOVSS X5, 4(R8)")
	a.emit("ADDQ $8, R8")
}

// acrossLanes combines a register's lanes into its first. It overwrites X1.
func (a x86) acrossLanes(instruction string, register int) {
	for _, move := range []string{"VEXTRACTI128 $1, Y%d, X1", "VPSHUFD $0x4e, X%d, X1", "VPSHUFD $0xb1, X%d, X1"} {
		a.emit(move, register)
		a.emit("%s X1, X%d, X%[2]d", instruction, register)
	}
}
