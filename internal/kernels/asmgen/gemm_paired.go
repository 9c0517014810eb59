package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// These repeat kernels.pairedTurn, and the layout of a kernels.pairedRow.
const (
	pairedTurn = 6

	pairedRowSize          = 8
	rowExcess, rowUnscaler = 0, 4
)

// pairedProducts is a turn of the main loop of a paired panel, as gemm_paired.go defines it.
func (t *tiler) pairedProducts(rows int) {
	x, y, left, right := t.temp(0), t.temp(1), t.temp(2), t.temp(3)
	weight := func(step, v int) operand.Op {
		if i := 4 + step*t.width + v; t.height*t.width+i < t.registers {
			return t.temp(i)
		}
		return operand.Mem{Base: weightsAt, Index: weightStep, Scale: 2, Disp: v * t.bytes()}
	}
	for step := 0; step < pairedTurn; step += pairedTurn / 2 {
		join, accumulate := build.VADDPS, build.VFMADD231PS
		if step > 0 {
			join, accumulate = build.VSUBPS, build.VFNMADD231PS
		}
		offset := 4 * (step - pairedTurn)
		for i, at := range []operand.Mem{{Base: weightsAt}, {Base: weightsAt, Index: weightStep, Scale: 1}, {Base: weightsAt, Index: weightStep, Scale: 2}} {
			for v := range t.width {
				if !operand.IsMem(weight(i, v)) {
					build.VMOVUPS(at.Offset(v*t.bytes()), weight(i, v))
				}
			}
		}
		single := func(row int) {
			broadcast(inRow(row, offset+8), x)
			for v := range t.width {
				build.VFMADD231PS(weight(2, v), x, t.sum(row, v))
			}
		}
		for row := range rows {
			broadcast(inRow(row, offset), x)
			broadcast(inRow(row, offset+4), y)
			for v := range t.width {
				join(weight(1, v), x, left)
				join(weight(0, v), y, right)
				accumulate(left, right, t.sum(row, v))
			}
			if row > 0 && t.width < 4 {
				single(row - 1) // whose pair is done by now
			}
		}
		if t.width < 4 {
			single(rows - 1)
		} else {
			t.outerProduct(rows, offset+8, operand.Mem{Base: weightsAt, Index: weightStep, Scale: 2})
		}
		build.LEAQ(operand.Mem{Base: weightsAt, Index: weightStep, Scale: 2}, weightsAt)
		build.ADDQ(weightStep, weightsAt)
	}
	for line := 0; line < t.width*t.bytes(); line += 64 {
		build.PREFETCHT1(operand.Mem{Base: prefetchAt, Disp: line})
	}
	build.PREFETCHT1(operand.Mem{Base: upcomingAt, Index: depthIndex, Scale: 4, Disp: -4 * pairedTurn})
	build.ADDQ(panelField("aheadStep"), prefetchAt)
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
