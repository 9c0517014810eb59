package main

import "fmt"

// avx512 is AVX-512 with VNNI. A panel is one vector wide. The pointers are as for x86, but BX is what a tall tile fetches next.
//
// Z0 to Z3 are the results, Z4 to Z7 a record's sums, and Z16 to Z23 a block's sums of floats. Z8 and Z9 are weights,
// Z11 a mask or a table of levels, Z12 scales and Z14 zeros.
type avx512 struct{ x86 }

func (a avx512) enter() {
	fmt.Fprint(a, "\n// func multiplyTileAVX512(t *tile)\nTEXT ·multiplyTileAVX512(SB), NOSPLIT, $0-8\n")
	a.loadPointers()
	a.emit("MOVQ tile_ahead(DI), BX")
	a.emit("ADDQ SI, BX")
}

func (a avx512) clearSums(v variant) {
	for i := range v.results() {
		a.emit("VPXOR X%d, X%[1]d, X%[1]d", i)
	}
	switch {
	case v.step > 0:
		a.emit("MOVL $0x0f0f0f0f, AX")
		a.emit("VPBROADCASTD AX, Z11")
	case v.bits == 8:
		a.emit("MOVL $0xff, AX")
		a.emit("VPBROADCASTD AX, Z11")
	case v.hasLevels():
		a.emit("VMOVUPS ·nibbleLevels+(const_%s*%d)(SB), Z11", v.format, lineBytes)
	}
}

func (a avx512) load(member, format string) {
	pointer, register := "R8", "Z12"
	if member == "zeros" {
		pointer, register = "R9", "Z14"
	}
	switch format {
	case "":
		a.emit("VBROADCASTSS tile_middle(DI), %s", register)
		return
	case "Levels8":
		a.emit("VPMOVZXBD (%s), %s", pointer, register)
		a.emit("VCVTDQ2PS %s, %[1]s", register)
	case "Float16":
		a.emit("VCVTPH2PS (%s), %s", pointer, register)
	default:
		a.emit("VMOVUPS (%s), %s", pointer, register)
	}
	a.emit("PREFETCHT1 %d(%s)", farAhead/4, pointer)
	a.emit("ADDQ $%d, %s", map[string]int{"Levels8": 16, "Float16": 32, "Float32": 64}[format], pointer)
}

// chains is how many sums of floats each row adds to in turn, to hide their latency.
func chains(v variant) int {
	if v.rows == 1 {
		return 4
	}
	return 2
}

func blockSum(v variant, row, k int) int { return 16 + row*chains(v) + k%chains(v) }

func (a avx512) beginBlock(v variant) {
	for i := 0; v.step == 0 && i < v.rows*chains(v); i++ {
		a.emit("VPXORD X%d, X%[1]d, X%[1]d", blockSum(v, 0, 0)+i)
	}
}

func (a avx512) endBlock(v variant) {
	for row := 0; v.step == 0 && row < v.rows; row++ {
		sum := blockSum(v, row, 0)
		for k := 1; k < chains(v); k++ {
			a.emit("VADDPS Z%d, Z%d, Z%[2]d", blockSum(v, row, k), sum)
		}
		if v.hasLevels() {
			a.emit("VFMADD231PS Z12, Z%d, Z%d", sum, row+v.panel)
		} else {
			a.emit("VADDPS Z%d, Z%d, Z%[2]d", sum, row+v.panel)
		}
	}
}

func (a avx512) stepOfFloats(v variant) {
	for k := range v.depth() {
		a.widen(v, k)
		for row := range v.rows {
			a.emit("VFMADD231PS.BCST %d(R%d), Z8, Z%d", 4*k, 10+row, blockSum(v, row, k))
		}
	}
}

func (a avx512) stepOfWeights(v variant) {
	for k := range v.depth() {
		a.widen(v, k)
		if v.hasLevels() {
			a.emit("VMULPS Z12, Z8, Z8")
		}
		a.emit("VMOVUPS Z8, (R10)")
		a.emit("ADDQ R11, R10")
	}
}

// widen makes floats of a step's kth row of weights. Levels are not yet scaled.
func (a avx512) widen(v variant, k int) {
	switch v.format {
	case "Float16":
		a.emit("VCVTPH2PS %d(SI), Z8", 32*k)
		return
	case "BFloat16":
		a.emit("VPMOVZXWD %d(SI), Z8", 32*k)
		a.emit("VPSLLD $16, Z8, Z8")
		return
	}
	words := "Z9"
	if k == 0 {
		a.emit("VMOVDQU32 (SI), Z9")
	} else {
		a.emit("VPSRLD $%d, Z9, Z8", k*v.bits)
		words = "Z8"
	}
	if v.bits == 8 {
		a.emit("VPANDD Z11, %s, Z8", words)
		a.emit("VCVTDQ2PS Z8, Z8")
	} else {
		a.emit("VPERMPS Z11, %s, Z8", words) // which reads only the lowest four bits
	}
	a.emit("VSUBPS Z14, Z8, Z8")
}

func (a avx512) stepOfRecords(v variant) {
	for row := range v.rows {
		a.emit("VPXOR X%d, X%[1]d, X%[1]d", 4+row)
	}
	for word := range v.step / 4 {
		switch {
		case v.bits == 8:
			a.emit("VMOVDQU32 %d(SI), Z8", word*lineBytes)
		case word%2 == 0:
			a.emit("VMOVDQU32 %d(SI), Z9", word/2*lineBytes)
			a.emit("VPANDD Z11, Z9, Z8")
		default:
			a.emit("VPSRLD $4, Z9, Z9")
			a.emit("VPANDD Z11, Z9, Z8")
		}
		for row := range v.rows {
			a.emit("VPDPBUSD.BCST %d(R%d), Z8, Z%d", 4*word, 10+row, 4+row)
		}
	}
	for row := range v.rows {
		a.emit("VCVTDQ2PS Z%d, Z%[1]d", 4+row)
		a.emit("VFNMADD231PS.BCST %d(R%d), Z14, Z%d", v.step+4, 10+row, 4+row)
		a.emit("VMULPS.BCST %d(R%d), Z12, Z10", v.step, 10+row)
		a.emit("VFMADD231PS Z10, Z%d, Z%d", 4+row, row+v.panel)
	}
}

// farAhead is readAhead for the second-level cache, which can wait for more lines at once than the first.
const farAhead = 1024

func (a avx512) advance(v variant) {
	if v.rows > 1 {
		a.emit("PREFETCHT1 (BX)")
		a.emit("ADDQ $%d, BX", lineBytes)
	}
	for line := 0; v.rows == 1 && line < v.lines(); line++ {
		a.emit("PREFETCHT1 %d(SI)", farAhead+line*lineBytes)
	}
	a.movePointers(v)
}

func (a avx512) leave(v variant) {
	a.emit("MOVQ tile_outputs(DI), AX")
	for row := range v.results() {
		a.emit("VMOVUPS Z%d, (AX)", row)
		a.emit("ADDQ tile_outputStride(DI), AX")
	}
	a.emit("VZEROUPPER")
	a.emit("RET")
}
