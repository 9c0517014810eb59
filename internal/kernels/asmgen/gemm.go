package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../gemm_amd64.s gemm
func init() { families["gemm"] = gemm }

// gemm emits the routines that compute a panel, as gemm_panel.go defines it:
// one for each width in vectors, dense, paired and depthwise.
func gemm(s simd) {
	heights := []int{8, 6} // the most rows whose sums fit in registers, by width
	if s == avx512 {
		heights = []int{8, 8, 8, 6}
	}
	for i, height := range heights {
		t := tiler{simd: s, width: i + 1, height: height}
		t.routine("depthwisePanel", t.depthwiseSums)
		t.narrow = s == avx512 && t.width == 1
		t.routine("densePanel", t.denseSums)
	}
	if s == avx512 {
		for i, height := range []int{7, 7, 6, 5} {
			t := tiler{simd: s, width: i + 1, height: height, paired: true}
			t.routine("pairedPanel", t.denseSums)
		}
		scalePairedRows()
	}
	for width := 4; width <= 8 && s == avx2; width += 2 {
		t := tiler{simd: s, width: width, height: 1}
		t.routine("rowOfPanels", t.rowSums)
	}
}

// A tile needs every general register, so they are assigned by hand.
var (
	panelArgs  = reg.RDI
	rowBases   = []reg.GPPhysical{reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.R8, reg.R9, reg.R10, reg.R11}
	depthIndex = reg.RSI // in elements, from each row's base
	weightsAt  = reg.R12
	tapAt      = reg.R13
	weightStep = reg.R14
	prefetchAt = reg.R15
	upcomingAt = reg.R11 // in a paired tile, which has no eighth row

	// Before and after the sums, the rows' registers serve these purposes.
	tileRows, rowAt, rowStep, spare = reg.RAX, reg.RBX, reg.RCX, reg.RDX
)

// tiler emits a routine that walks down a panel a tile at a time. A tile's sums
// stay in registers from their start to their store.
type tiler struct {
	simd
	width, height int  // of a full tile, in vectors and in rows
	narrow        bool // see narrowProducts
	paired        bool // see pairedProducts

	done, rows, tapsEnd, runEnd operand.Mem // locals
	labels                      int
}

func panelField(name string) operand.Mem { return field(panelArgs, "panel_"+name) }

// panelLen addresses the length of a slice in the panel.
func panelLen(name string) operand.Mem { return panelField(name).Offset(8) }

func (t *tiler) label(name string) string {
	t.labels++
	return fmt.Sprintf("%s%d", name, t.labels)
}

func (t *tiler) register(i int) reg.Physical {
	size := reg.S256
	if t.simd == avx512 {
		size = reg.S512
	}
	return reg.Vector.Lookup(reg.Index(i), size) //nolint:gosec // There are 32 registers.
}

func (t *tiler) sum(row, v int) reg.Physical { return t.register(row*t.width + v) }

func (t *tiler) oddSum(row int) reg.Physical { return t.register(t.registers - 1 - row) }

// temp returns one of the registers that hold no sum. There are at least four.
func (t *tiler) temp(i int) reg.Physical { return t.register(t.height*t.width + i) }

func (t *tiler) routine(name string, sums func(rows int)) {
	build.TEXT(fmt.Sprintf("%s%d%s", name, t.width, t.name), build.NOSPLIT, "func(p uintptr)")
	t.done, t.rows, t.tapsEnd, t.runEnd = build.AllocLocal(8), build.AllocLocal(8), build.AllocLocal(8), build.AllocLocal(8)
	t.labels = 0
	build.Load(build.Param("p"), panelArgs)
	build.MOVQ(operand.U32(0), t.done)
	build.MOVQ(panelField("bStride"), weightStep)
	build.SHLQ(operand.Imm(2), weightStep)
	build.MOVQ(panelField("ahead"), prefetchAt)
	build.MOVQ(panelLen("taps"), spare)
	build.SHLQ(operand.Imm(3), spare)
	build.ADDQ(panelField("taps"), spare)
	build.MOVQ(spare, t.tapsEnd)
	if t.simd == avx512 {
		build.KMOVW(panelField("lastMask"), reg.K1)
	}

	if t.paired {
		build.MOVQ(panelField("upcoming"), upcomingAt)
		build.SUBQ(panelField("upcomingStep"), upcomingAt)
	}

	build.Label("tile")
	t.chooseRows()
	if t.paired {
		t.startPairedSums()
	} else {
		t.startSums()
	}
	build.MOVQ(panelField("b"), weightsAt)
	build.MOVQ(panelField("taps"), tapAt)
	build.CMPQ(tapAt, t.tapsEnd)
	build.JEQ(operand.LabelRef("finish"))
	for rows := t.height; rows >= 1; rows-- {
		fewer := t.label("fewer")
		build.Commentf("The sums of %d rows.", rows)
		if rows > 1 {
			build.CMPQ(tileRows, immediate(rows))
			build.JNE(operand.LabelRef(fewer))
		}
		t.findRows(rows)
		for row := 0; row < rows && t.narrow; row++ {
			build.VXORPS(t.oddSum(row), t.oddSum(row), t.oddSum(row))
		}
		t.eachTap(func() { sums(rows) })
		for row := 0; row < rows && t.narrow; row++ {
			build.VADDPS(t.oddSum(row), t.sum(row, 0), t.sum(row, 0))
		}
		build.JMP(operand.LabelRef("finish"))
		build.Label(fewer)
	}

	build.Label("finish")
	build.MOVQ(t.rows, tileRows)
	if t.paired {
		t.unscaleSums()
		t.addMatrix("start", "startStride")
	}
	t.addMatrix("residual", "cStride")
	t.activate()
	t.storeSums()
	build.ADDQ(t.done, tileRows)
	build.MOVQ(tileRows, t.done)
	build.CMPQ(tileRows, panelField("rows"))
	build.JLT(operand.LabelRef("tile"))
	build.VZEROUPPER()
	build.RET()
}

func immediate(n int) operand.Constant { return operand.Imm(uint64(n)) } //nolint:gosec // Never negative.

func (t *tiler) chooseRows() {
	build.Comment("The last two tiles share their rows evenly, since a short tile is slow.")
	build.MOVQ(panelField("rows"), tileRows)
	build.SUBQ(t.done, tileRows)
	build.CMPQ(tileRows, immediate(t.height))
	build.JLE(operand.LabelRef("chosen"))
	build.INCQ(tileRows)
	build.SHRQ(operand.Imm(1), tileRows)
	build.MOVQ(operand.U32(t.height), spare) //nolint:gosec // At most 8.
	build.CMPQ(tileRows, spare)
	build.CMOVQGT(spare, tileRows)
	build.Label("chosen")
	build.MOVQ(tileRows, t.rows)
}

// findRows points rowBases at the tile's rows of a.
func (t *tiler) findRows(rows int) {
	strided, found := t.label("strided"), t.label("found")
	last := rowBases[rows-1]
	build.MOVQ(t.done, last)
	build.CMPQ(panelLen("rowOffsets"), operand.Imm(0))
	build.JEQ(operand.LabelRef(strided))
	build.SHLQ(operand.Imm(3), last)
	build.ADDQ(panelField("rowOffsets"), last)
	build.MOVQ(panelField("a"), depthIndex)
	for row, base := range rowBases[:rows] {
		build.MOVQ(operand.Mem{Base: last, Disp: 8 * row}, base)
		build.LEAQ(operand.Mem{Base: depthIndex, Index: base, Scale: 4}, base)
	}
	build.JMP(operand.LabelRef(found))
	build.Label(strided)
	build.MOVQ(panelField("aStride"), depthIndex)
	build.SHLQ(operand.Imm(2), depthIndex)
	build.IMULQ(depthIndex, last)
	build.ADDQ(panelField("a"), last)
	build.MOVQ(last, rowBases[0])
	for row := 1; row < rows; row++ {
		build.LEAQ(operand.Mem{Base: rowBases[row-1], Index: depthIndex, Scale: 1}, rowBases[row])
	}
	build.Label(found)
}

func (t *tiler) eachTap(body func()) {
	tap := t.label("tap")
	build.Label(tap)
	build.MOVQ(operand.Mem{Base: tapAt}, depthIndex)
	body()
	build.ADDQ(operand.Imm(8), tapAt)
	build.CMPQ(tapAt, t.tapsEnd)
	build.JNE(operand.LabelRef(tap))
}
