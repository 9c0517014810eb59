package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../transpose_amd64.s transpose
func init() { families["transpose"] = transpose }

// transpose emits a routine that transposes a column of 8×8 tiles of 32-bit
// elements. It is bound by memory, so AVX-512 uses the same one.
func transpose(s simd) {
	if s != avx2 {
		return
	}
	build.TEXT("transposeTilesAVX2", build.NOSPLIT, "func(dst *uint32, dstStep int, src *uint32, srcStep int, tiles int)")
	dst, src := loadEightRows("dst"), loadEightRows("src")
	tiles := build.Load(build.Param("tiles"), build.GP64())

	build.Label("tile")
	for half := range 2 {
		// Loads pair row i with row i+4, which leaves a 4×4 transpose within each half of a register.
		var rows, pairs [4]reg.VecVirtual
		for i := range rows {
			rows[i], pairs[i] = build.YMM(), build.YMM()
			build.VMOVUPS(src.row(i).Offset(16*half), rows[i].AsX())
			build.VINSERTF128(operand.Imm(1), src.row(i+4).Offset(16*half), rows[i], rows[i])
		}
		for i := 0; i < 4; i += 2 {
			build.VUNPCKLPS(rows[i+1], rows[i], pairs[i/2])
			build.VUNPCKHPS(rows[i+1], rows[i], pairs[i/2+2])
		}
		for i := 0; i < 4; i += 2 {
			build.VUNPCKLPD(pairs[i+1], pairs[i], rows[i])
			build.VUNPCKHPD(pairs[i+1], pairs[i], rows[i+1])
		}
		for i, column := range rows {
			build.VMOVUPS(column, dst.row(4*half+i))
		}
	}
	for i := range 2 {
		build.LEAQ(operand.Mem{Base: src.bases[i], Index: src.step, Scale: 8}, src.bases[i])
		build.ADDQ(operand.Imm(32), dst.bases[i])
	}
	build.DECQ(tiles)
	build.JNZ(operand.LabelRef("tile"))
	build.VZEROUPPER()
	build.RET()
}

// eightRows addresses the rows of a tile from the first and the fifth.
type eightRows struct {
	bases        [2]reg.GPVirtual
	step, triple reg.GPVirtual
}

func loadEightRows(param string) eightRows {
	r := eightRows{[2]reg.GPVirtual{build.GP64(), build.GP64()}, build.GP64(), build.GP64()}
	build.Load(build.Param(param), r.bases[0])
	build.Load(build.Param(param+"Step"), r.step)
	build.SHLQ(operand.Imm(2), r.step)
	build.LEAQ(operand.Mem{Base: r.step, Index: r.step, Scale: 2}, r.triple)
	build.LEAQ(operand.Mem{Base: r.bases[0], Index: r.step, Scale: 4}, r.bases[1])
	return r
}

func (r eightRows) row(i int) operand.Mem {
	switch base := r.bases[i/4]; i % 4 {
	case 0:
		return operand.Mem{Base: base}
	case 3:
		return operand.Mem{Base: base, Index: r.triple, Scale: 1}
	default:
		return operand.Mem{Base: base, Index: r.step, Scale: uint8(i % 4)}
	}
}
