package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat the values of kernels.ActivationKind.
const (
	actNone = iota
	actRelu
	actClip
	actLeakyRelu
	actPRelu
	actHardSigmoid
	actHardSwish
)

// eachRow emits body for every row that the tile turns out to have, and then
// jumps to next.
func (t *tiler) eachRow(next string, body func(row int)) {
	for row := range t.height {
		if row > 0 {
			build.CMPQ(tileRows, immediate(row))
			build.JEQ(operand.LabelRef(next))
		}
		body(row)
	}
	build.JMP(operand.LabelRef(next))
}

func (t *tiler) eachSum(next string, body func(sum reg.Physical, v int)) {
	t.eachRow(next, func(row int) {
		for v := range t.width {
			body(t.sum(row, v), v)
		}
	})
}

// findInMatrix points rowAt at the tile's first row in a matrix of the panel, and sets rowStep.
func (t *tiler) findInMatrix(matrix, stride string) {
	build.MOVQ(panelField(stride), rowStep)
	build.SHLQ(operand.Imm(2), rowStep)
	build.MOVQ(t.done, rowAt)
	build.IMULQ(rowStep, rowAt)
	build.ADDQ(panelField(matrix), rowAt)
}

// eachInMatrix pairs every sum with its place in a matrix of the panel. Masked
// moves are slow on some CPUs, so a panel of whole vectors has code of its own.
func (t *tiler) eachInMatrix(matrix, stride, next string, body func(sum reg.Physical, at operand.Mem, masked bool)) {
	t.findInMatrix(matrix, stride)
	partial := t.label("partial")
	build.TESTQ(operand.U32(t.lanes-1), panelField("columns")) //nolint:gosec // At most 15.
	build.JNE(operand.LabelRef(partial))
	for _, masked := range []bool{false, true} {
		if masked {
			build.Label(partial)
			t.loadMask()
		}
		t.eachRow(next, func(row int) {
			for v := range t.width {
				body(t.sum(row, v), operand.Mem{Base: rowAt, Disp: v * t.bytes()}, masked && v == t.width-1)
			}
			build.ADDQ(rowStep, rowAt)
		})
	}
}

// loadMask readies the mask of the last vector. AVX-512 keeps it in K1 throughout.
func (t *tiler) loadMask() {
	if t.simd == avx2 {
		build.VPMOVSXBD(panelField("lastMask"), t.temp(3))
	}
}

func (t *tiler) load(from operand.Mem, to reg.Physical, masked bool) {
	switch {
	case !masked:
		build.VMOVUPS(from, to)
	case t.simd == avx512:
		build.VMOVUPS_Z(from, reg.K1, to)
	default:
		build.VMASKMOVPS(from, t.temp(3), to)
	}
}

func (t *tiler) store(from reg.Physical, to operand.Mem, masked bool) {
	switch {
	case !masked:
		build.VMOVUPS(from, to)
	case t.simd == avx512:
		build.VMOVUPS(from, reg.K1, to)
	default:
		build.VMASKMOVPS(from, t.temp(3), to)
	}
}

func (t *tiler) startSums() {
	build.CMPQ(panelLen("start"), operand.Imm(0))
	build.JEQ(operand.LabelRef("zero"))
	t.eachInMatrix("start", "startStride", "started", func(sum reg.Physical, at operand.Mem, masked bool) {
		t.load(at, sum, masked)
	})
	build.Label("zero")
	for i := range t.height * t.width {
		build.VXORPS(t.register(i), t.register(i), t.register(i))
	}
	build.Label("started")
}

// addMatrix adds a matrix of the panel to the sums, if it has that one.
func (t *tiler) addMatrix(matrix, stride string) {
	added := t.label("added")
	build.CMPQ(panelLen(matrix), operand.Imm(0))
	build.JEQ(operand.LabelRef(added))
	t.eachInMatrix(matrix, stride, added, func(sum reg.Physical, at operand.Mem, masked bool) {
		t.load(at, t.temp(0), masked)
		build.VADDPS(t.temp(0), sum, sum)
	})
	build.Label(added)
}

func (t *tiler) storeSums() {
	build.Label("store")
	if t.simd == avx2 && t.height > 1 {
		t.storeEndingInHalf("stored")
	}
	t.eachInMatrix("c", "cStride", "stored", t.store)
	build.Label("stored")
}

// storeEndingInHalf stores the sums and jumps to next, if the last vector has four columns.
// Narrow layers often end so, and on AMD's cores a masked store costs as much as their sums.
func (t *tiler) storeEndingInHalf(next string) {
	other := t.label("other")
	build.CMPQ(panelField("columns"), immediate(t.width*t.lanes-4))
	build.JNE(operand.LabelRef(other))
	t.findInMatrix("c", "cStride")
	t.eachRow(next, func(row int) {
		for v := range t.width {
			sum := t.sum(row, v)
			if v == t.width-1 {
				sum = reg.Vector.Lookup(sum.PhysicalIndex(), reg.S128)
			}
			build.VMOVUPS(sum, operand.Mem{Base: rowAt, Disp: v * t.bytes()})
		}
		build.ADDQ(rowStep, rowAt)
	})
	build.Label(other)
}

// activate applies the panel's activation. The sum is always the first operand
// of a minimum or maximum, which is the one that survives when it is NaN.
func (t *tiler) activate() {
	first, second, zero, x := t.temp(0), t.temp(1), t.temp(2), t.temp(3)
	build.MOVBQZX(panelField("kind"), spare)
	when := func(kind int, emit func()) {
		other := t.label("other")
		build.CMPQ(spare, immediate(kind))
		build.JNE(operand.LabelRef(other))
		emit()
		build.Label(other)
	}
	when(actNone, func() { build.JMP(operand.LabelRef("store")) })
	build.VXORPS(zero, zero, zero)
	when(actRelu, func() {
		t.eachSum("store", func(sum reg.Physical, _ int) { build.VMAXPS(sum, zero, sum) })
	})
	build.VBROADCASTSS(panelField("alpha"), first)
	build.VBROADCASTSS(panelField("beta"), second)
	when(actClip, func() {
		t.eachSum("store", func(sum reg.Physical, _ int) {
			build.VMAXPS(sum, first, sum)
			build.VMINPS(sum, second, sum)
		})
	})
	leak := func(sum, slope reg.Physical) {
		build.VMINPS(sum, zero, second)
		build.VMAXPS(sum, zero, sum)
		build.VFMADD231PS(second, slope, sum)
	}
	when(actLeakyRelu, func() {
		t.eachSum("store", func(sum reg.Physical, _ int) { leak(sum, first) })
	})
	when(actPRelu, func() {
		build.MOVQ(panelField("slopes"), rowAt)
		t.loadMask()
		t.eachSum("store", func(sum reg.Physical, v int) {
			t.load(operand.Mem{Base: rowAt, Disp: v * t.bytes()}, first, v == t.width-1)
			leak(sum, first)
		})
	})

	// With AVX2 no register is left for the constant 1, so it borrows zero's.
	one := zero
	if t.simd == avx512 {
		one = t.temp(4)
		build.VBROADCASTSS(panelField("one"), one)
	}
	hardSigmoid := func(sum, result reg.Physical) {
		build.VMOVAPS(sum, x)
		build.VFMADD213PS(second, first, x)
		if one == zero {
			build.VXORPS(zero, zero, zero)
		}
		build.VMAXPS(x, zero, x)
		if one == zero {
			build.VBROADCASTSS(panelField("one"), one)
		}
		build.VMINPS(x, one, result)
	}
	when(actHardSigmoid, func() {
		t.eachSum("store", func(sum reg.Physical, _ int) { hardSigmoid(sum, sum) })
	})
	when(actHardSwish, func() {
		t.eachSum("store", func(sum reg.Physical, _ int) {
			hardSigmoid(sum, x)
			build.VMULPS(x, sum, sum)
		})
	})
}
