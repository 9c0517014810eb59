package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../transpose_amd64.s transpose
func init() { families["transpose"] = transpose }

// transpose emits the routines that move 32-bit elements, as transpose_vector.go uses
// them. They are bound by memory, so AVX-512 uses the same ones.
func transpose(s simd) {
	if s != avx2 {
		return
	}
	transposeTiles()
	interleaveThree()
	copyShortRows()
}

func loadWord(param string) reg.Register { return build.Load(build.Param(param), build.GP64()) }

// interleaveThree moves each element to the lane that it has in the result, and then blends the planes.
func interleaveThree() {
	build.TEXT("interleaveThree", build.NOSPLIT, "func(dst *uint32, src *uint32, srcStep int, tiles int)")
	dst, src, step := loadWord("dst"), loadWord("src"), loadWord("srcStep")
	var orders, planes [3]reg.VecVirtual
	for plane := range uint64(3) {
		var order uint64
		for i := range uint64(8) {
			order |= i << ((3*i + plane) % 8 * 8)
		}
		word := build.GP64()
		orders[plane], planes[plane] = build.YMM(), build.YMM()
		build.MOVQ(operand.U64(order), word)
		build.VMOVQ(word, orders[plane].AsX())
		build.VPMOVZXBD(orders[plane].AsX(), orders[plane])
	}
	countDown("tile", loadWord("tiles"), func() {
		for i, at := range []operand.Mem{{Base: src}, {Base: src, Index: step, Scale: 4}, {Base: src, Index: step, Scale: 8}} {
			build.VPERMPS(at, orders[i], planes[i])
		}
		for part := range 3 {
			var lanes [3]operand.U8
			for lane := range 8 {
				lanes[(8*part+lane)%3] |= 1 << lane
			}
			pixels := build.YMM()
			build.VBLENDPS(lanes[1], planes[1], planes[0], pixels)
			build.VBLENDPS(lanes[2], planes[2], pixels, pixels)
			build.VMOVUPS(pixels, operand.Mem{Base: dst, Disp: 32 * part})
		}
		build.ADDQ(operand.Imm(32), src)
		build.ADDQ(operand.Imm(96), dst)
	})
	build.VZEROUPPER()
	build.RET()
}

// copyShortRows ends each row with a vector that may overlap the one before.
func copyShortRows() {
	build.TEXT("copyShortRows", build.NOSPLIT, "func(dst *uint32, dstStep int, src *uint32, srcStep int, rows int, cols int)")
	dst, dstStep, src, srcStep := loadWord("dst"), loadWord("dstStep"), loadWord("src"), loadWord("srcStep")
	rows, last := loadWord("rows"), loadWord("cols")
	eachRow := func(name string, lanes int, v reg.Register) {
		move := func(column reg.Register) {
			build.VMOVUPS(operand.Mem{Base: src, Index: column, Scale: 4}, v)
			build.VMOVUPS(v, operand.Mem{Base: dst, Index: column, Scale: 4})
		}
		build.SUBQ(immediate(lanes), last)
		countDown(name, rows, func() {
			column := build.GP64()
			build.XORQ(column, column)
			build.Label(name + "Vector")
			move(column)
			build.ADDQ(immediate(lanes), column)
			build.CMPQ(column, last)
			build.JLT(operand.LabelRef(name + "Vector"))
			move(last)
			build.LEAQ(operand.Mem{Base: src, Index: srcStep, Scale: 4}, src)
			build.LEAQ(operand.Mem{Base: dst, Index: dstStep, Scale: 4}, dst)
		})
		build.VZEROUPPER()
		build.RET()
	}
	build.CMPQ(last, operand.Imm(8))
	build.JLT(operand.LabelRef("narrow"))
	eachRow("wideRow", 8, build.YMM())
	build.Label("narrow")
	eachRow("narrowRow", 4, build.XMM())
}

// transposeTiles does a column of 8×8 tiles.
func transposeTiles() {
	build.TEXT("transposeTiles", build.NOSPLIT, "func(dst *uint32, dstStep int, src *uint32, srcStep int, tiles int)")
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
