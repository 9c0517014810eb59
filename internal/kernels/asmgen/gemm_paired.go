package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat kernels.pairedTurn, and the layout of a kernels.pairedRow.
const (
	pairedTurn = 6

	pairedRowSize          = 8
	rowExcess, rowUnscaler = 0, 4
)

// pairedProducts is a turn of the main loop of a paired panel, as gemm_paired.go defines it.
func (t *tiler) pairedProducts(rows int) {
	t.pairAndSingle(rows, -4*pairedTurn, build.VADDPS, build.VFMADD231PS)
	t.pairAndSingle(rows, -4*pairedTurn/2, build.VSUBPS, build.VFNMADD231PS)
	for line := 0; line < t.width*t.bytes(); line += 64 {
		build.PREFETCHT1(operand.Mem{Base: prefetchAt, Disp: line})
	}
	build.PREFETCHT1(operand.Mem{Base: upcomingAt, Index: depthIndex, Scale: 4, Disp: -4 * pairedTurn})
	build.ADDQ(panelField("aheadStep"), prefetchAt)
}

// pairAndSingle adds three terms to each sum. Where the registers hold the weights of all three, each row's
// single follows the next row's pair, so that the multipliers have work while the adders do theirs.
func (t *tiler) pairAndSingle(rows, offset int, join, accumulate func(...operand.Op)) {
	const spares = 4
	x, y, left, right := t.temp(0), t.temp(1), t.temp(2), t.temp(3)
	weight := func(term, v int) reg.Physical { return t.temp(spares + term*t.width + v) }
	terms := []operand.Mem{{Base: weightsAt}, {Base: weightsAt, Index: weightStep, Scale: 1}, {Base: weightsAt, Index: weightStep, Scale: 2}}
	held := min((t.registers-spares)/t.width-t.height, len(terms))
	for term, at := range terms[:held] {
		for v := range t.width {
			build.VMOVUPS(at.Offset(v*t.bytes()), weight(term, v))
		}
	}
	for row := range rows + 1 {
		if row < rows {
			broadcast(inRow(row, offset), x)
			broadcast(inRow(row, offset+4), y)
			for v := range t.width {
				join(weight(1, v), x, left)
				join(weight(0, v), y, right)
				accumulate(left, right, t.sum(row, v))
			}
		}
		if row > 0 && held == len(terms) {
			broadcast(inRow(row-1, offset+8), x)
			for v := range t.width {
				build.VFMADD231PS(weight(2, v), x, t.sum(row-1, v))
			}
		}
	}
	if held < len(terms) {
		t.outerProduct(rows, offset+8, terms[2])
	}
	build.LEAQ(terms[2], weightsAt)
	build.ADDQ(weightStep, weightsAt)
}

// eachPairedRow emits body for every row of the tile, with a member of its pairedRow in every lane of temp(0).
func (t *tiler) eachPairedRow(member int, body func(row int)) {
	end := t.label("end")
	build.IMUL3Q(operand.Imm(pairedRowSize), t.done, rowAt)
	build.ADDQ(panelField("pairedRows"), rowAt)
	t.eachRow(end, func(row int) {
		broadcast(operand.Mem{Base: rowAt, Disp: row*pairedRowSize + member}, t.temp(0))
		body(row)
	})
	build.Label(end)
}

// startPairedSums starts each sum at minus the excess of its row and its column.
func (t *tiler) startPairedSums() {
	build.MOVQ(panelField("upcomingStep"), spare)
	build.ADDQ(spare, upcomingAt)
	t.prefetchMatrix("c")
	t.prefetchMatrix("residual")
	build.MOVQ(panelField("columnExcess"), rowAt)
	build.VXORPS(t.temp(0), t.temp(0), t.temp(0))
	for v := range t.width {
		build.VSUBPS(operand.Mem{Base: rowAt, Disp: v * t.bytes()}, t.temp(0), t.temp(1+v))
	}
	t.eachPairedRow(rowExcess, func(row int) {
		for v := range t.width {
			build.VSUBPS(t.temp(0), t.temp(1+v), t.sum(row, v))
		}
	})
}

// prefetchMatrix asks for the tile's part of a matrix with c's stride, which is needed once the sums are done.
func (t *tiler) prefetchMatrix(matrix string) {
	end := t.label("end")
	build.CMPQ(panelLen(matrix), operand.Imm(0))
	build.JEQ(operand.LabelRef(end))
	t.findInMatrix(matrix, "cStride")
	t.eachRow(end, func(int) {
		for line := 0; line < t.width*t.bytes(); line += 64 {
			build.PREFETCHT1(operand.Mem{Base: rowAt, Disp: line})
		}
		build.ADDQ(rowStep, rowAt)
	})
	build.Label(end)
}

func (t *tiler) unscaleSums() {
	t.eachPairedRow(rowUnscaler, func(row int) {
		for v := range t.width {
			build.VMULPS(t.temp(0), t.sum(row, v), t.sum(row, v))
		}
	})
}
