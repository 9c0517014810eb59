package main

import "fmt"

// vnni is AVX-512 with VPDPBUSD, for rounded inputs. A panel is one vector wide. The pointers are as for x86, but BX
// is what a tall tile fetches next.
//
// Z0 to Z3 are the results, and Z4 to Z7 a step's sums. Z8 and Z9 are weights, Z11 a mask, Z12 scales and Z14 zeros.
type vnni struct{ x86 }

func (a vnni) enter() {
	fmt.Fprint(a, "\n// func multiplyTileVNNI(t *tile)\nTEXT ·multiplyTileVNNI(SB), NOSPLIT, $0-8\n")
	a.loadPointers()
	a.emit("MOVQ tile_ahead(DI), BX")
	a.emit("ADDQ SI, BX")
}

func (a vnni) clearSums(v variant) {
	for i := range v.results() {
		a.emit("VPXOR X%d, X%[1]d, X%[1]d", i)
	}
	a.emit("MOVL $0x0f0f0f0f, AX")
	a.emit("VPBROADCASTD AX, Z11")
}

func (a vnni) load(member, format string) {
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

func (vnni) useBlock(variant) {}

func (a vnni) stepOfRecords(v variant) {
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

func (a vnni) advance(v variant) {
	if v.rows > 1 {
		a.emit("PREFETCHT1 (BX)")
		a.emit("ADDQ $%d, BX", lineBytes)
	}
	for line := 0; v.rows == 1 && line < v.lines(); line++ {
		a.emit("PREFETCHT1 %d(SI)", farAhead+line*lineBytes)
	}
	a.movePointers(v)
}

func (a vnni) leave(v variant) {
	a.emit("MOVQ tile_outputs(DI), AX")
	for row := range v.results() {
		a.emit("VMOVUPS Z%d, (AX)", row)
		a.emit("ADDQ tile_outputStride(DI), AX")
	}
	a.emit("VZEROUPPER")
	a.emit("RET")
}
