package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (t *tiler) loadWeights(at operand.Mem) {
	for v := range t.width {
		build.VMOVUPS(at.Offset(v*t.bytes()), t.temp(v))
	}
}

// broadcast loads a float into every lane. On AMD's cores, VBROADCASTSS would take a turn of an arithmetic unit too.
func broadcast(from operand.Mem, to reg.Physical) { build.VPBROADCASTD(from, to) }

func inRow(row, offset int) operand.Mem {
	return operand.Mem{Base: rowBases[row], Index: depthIndex, Scale: 4, Disp: offset}
}

// depthwiseSums multiplies one tap of each row by one row of weights.
func (t *tiler) depthwiseSums(rows int) {
	t.loadWeights(operand.Mem{Base: weightsAt})
	build.ADDQ(weightStep, weightsAt)
	for row := range rows {
		at := inRow(row, 0)
		if t.width > 1 {
			at = unindexed(at)
		}
		for v := range t.width {
			build.VFMADD231PS(at.Offset(v*t.bytes()), t.temp(v), t.sum(row, v))
		}
	}
}

// unindexed puts an address in one register, since Intel's cores issue a
// multiplication with an indexed operand as two instructions. It takes the
// register of the prefetches, so it is for routines with few weights.
func unindexed(at operand.Mem) operand.Mem {
	build.LEAQ(at, prefetchAt)
	return operand.Mem{Base: prefetchAt}
}

// rowSums multiplies one row by a few neighbouring panels of packed weights. One
// panel's two sums would leave the multipliers waiting for their own results.
func (t *tiler) rowSums(int) {
	panels := rowBases[1:][:t.width/2]
	build.MOVQ(panelField("run"), prefetchAt)
	build.IMULQ(weightStep, prefetchAt)
	build.MOVQ(weightsAt, panels[0])
	for i, at := range panels[1:] {
		build.LEAQ(operand.Mem{Base: panels[i], Index: prefetchAt, Scale: 1}, at)
	}
	build.Label("product")
	build.VBROADCASTSS(inRow(0, 0), t.temp(0))
	for i, at := range panels {
		for v := range 2 {
			build.VFMADD231PS(operand.Mem{Base: at, Disp: v * t.bytes()}, t.temp(0), t.sum(0, 2*i+v))
		}
		build.ADDQ(weightStep, at)
	}
	build.INCQ(depthIndex)
	build.CMPQ(depthIndex, panelField("run"))
	build.JNE(operand.LabelRef("product"))
}

// unroll is the number of outer products in a turn of the main loop.
const unroll = 4

// denseSums adds the outer products of one tap's run.
func (t *tiler) denseSums(rows int) {
	unroll, products := unroll, t.wideProducts
	switch {
	case t.paired:
		unroll, products = pairedTurn, t.pairedProducts
	case t.narrow:
		products = t.narrowProducts
	}
	many, few, one, end := t.label("many"), t.label("few"), t.label("one"), t.label("end")
	build.ADDQ(panelField("run"), depthIndex)
	build.MOVQ(depthIndex, t.runEnd)
	build.MOVQ(operand.Mem{Base: tapAt}, depthIndex)

	// The index runs ahead of the products, so that one comparison ends the loop.
	build.ADDQ(immediate(unroll), depthIndex)
	build.CMPQ(depthIndex, t.runEnd)
	build.JGT(operand.LabelRef(few))
	build.Label(many)
	products(rows)
	build.ADDQ(immediate(unroll), depthIndex)
	build.CMPQ(depthIndex, t.runEnd)
	build.JLE(operand.LabelRef(many))

	build.Label(few)
	build.SUBQ(immediate(unroll), depthIndex)
	build.CMPQ(depthIndex, t.runEnd)
	build.JEQ(operand.LabelRef(end))
	build.Label(one)
	t.outerProduct(rows, 0, operand.Mem{Base: weightsAt})
	build.ADDQ(weightStep, weightsAt)
	build.INCQ(depthIndex)
	build.CMPQ(depthIndex, t.runEnd)
	build.JNE(operand.LabelRef(one))
	build.Label(end)
}

// wideProducts is a turn of the main loop. It prefetches a quarter as many lines as it uses.
func (t *tiler) wideProducts(rows int) {
	cacheLines := (t.width*t.bytes() + 63) / 64
	for step := range unroll {
		t.outerProduct(rows, 4*(step-unroll), stepWeights(step))
		advanceWeights(step)
		if step < cacheLines {
			build.PREFETCHT1(operand.Mem{Base: prefetchAt, Disp: 64 * step})
		}
	}
	build.ADDQ(panelField("aheadStep"), prefetchAt)
}

// narrowProducts is a turn of the main loop when each element of a is used once,
// and so is best broadcast by its multiplication. One sum for each row would
// leave the multipliers waiting for their own results, so odd steps have another.
func (t *tiler) narrowProducts(rows int) {
	for step := range unroll {
		build.VMOVUPS(stepWeights(step), t.temp(step))
		advanceWeights(step)
	}
	for row := range rows {
		at := unindexed(inRow(row, -4*unroll))
		for step := range unroll {
			build.VFMADD231PS_BCST(at.Offset(4*step), t.temp(step), []reg.Physical{t.sum(row, 0), t.oddSum(row)}[step%2])
		}
	}
}

// stepWeights addresses a step's weights in a loop that moves on two rows at a time.
func stepWeights(step int) operand.Mem {
	if step%2 == 0 {
		return operand.Mem{Base: weightsAt}
	}
	return operand.Mem{Base: weightsAt, Index: weightStep, Scale: 1}
}

func advanceWeights(step int) {
	if step%2 == 1 {
		build.LEAQ(operand.Mem{Base: weightsAt, Index: weightStep, Scale: 2}, weightsAt)
	}
}

func (t *tiler) outerProduct(rows, offset int, weights operand.Mem) {
	t.loadWeights(weights)
	for row := range rows {
		x := t.temp(t.width + row%2)
		broadcast(inRow(row, offset), x)
		for v := range t.width {
			build.VFMADD231PS(t.temp(v), x, t.sum(row, v))
		}
	}
}
