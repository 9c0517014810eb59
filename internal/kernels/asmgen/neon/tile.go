package main

import "fmt"

// gemm emits the routines that compute a panel, as gemm_panel.go defines it.
func gemm(out *assembly) {
	for i, height := range []int{8, 8, 6, 6} {
		t := tiler{assembly: out, width: i + 1, height: height}
		t.routine("densePanel", t.denseSums)
		t.routine("depthwisePanel", t.depthwiseSums)
	}
}

// The general registers. R1 to R8 hold the bases of a tile's rows and R10 to R17
// move along them; outside the sums they are free.
const (
	weightsAt  = "R19"
	weightStep = "R20"
	tapAt      = "R21"
	tapsEnd    = "R22"
	remaining  = "R23"
	rowsDone   = "R24"
	tileRows   = "R25"
	spare      = "R26"
)

func rowBase(row int) string   { return fmt.Sprint("R", 1+row) }
func rowCursor(row int) string { return fmt.Sprint("R", 10+row) }

// tiler emits a routine that walks down a panel a tile at a time. The sums take
// the first vector registers, the rows' elements the next, and weights the last two.
type tiler struct {
	*assembly
	width, height int
}

const firstWeight = 30

func (t *tiler) sum(row, v int) int  { return row*t.width + v }
func (t *tiler) element(row int) int { return t.height*t.width + row }

func (t *tiler) routine(name string, sums func(rows int)) {
	t.begin(fmt.Sprint(name, t.width, "NEON"), "p")
	t.emit("MOVD $0, %s", rowsDone)
	t.emit("MOVD panel_bStride(R0), %s", weightStep)
	t.emit("LSL $2, %s", weightStep)
	t.emit("LDP panel_taps(R0), (R1, R2)")
	t.emit("ADD R2<<3, R1, %s", tapsEnd)

	t.label("tile")
	t.emit("MOVD panel_rows(R0), R1")
	t.emit("SUB %s, R1", rowsDone)
	t.emit("MOVD $%d, R2", t.height)
	t.emit("CMP R2, R1")
	t.emit("CSEL GT, R2, R1, %s", tileRows)
	t.startSums()
	t.emit("MOVD panel_b(R0), %s", weightsAt)
	t.emit("MOVD panel_taps(R0), %s", tapAt)
	t.emit("CMP %s, %s", tapsEnd, tapAt)
	t.emit("BEQ finish")
	for rows := t.height; rows >= 1; rows-- {
		fewer := t.newLabel("fewer")
		t.emit("CMP $%d, %s", rows, tileRows)
		t.emit("BNE %s", fewer)
		t.findRows(rows)
		t.eachTap(rows, sums)
		t.emit("B finish")
		t.label(fewer)
	}

	t.label("finish")
	t.addResidual()
	t.activate()
	t.storeSums()
	t.emit("ADD %s, %s", tileRows, rowsDone)
	t.emit("MOVD panel_rows(R0), R1")
	t.emit("CMP R1, %s", rowsDone)
	t.emit("BLT tile")
	t.emit("RET")
}

func (t *tiler) findRows(rows int) {
	strided, found := t.newLabel("strided"), t.newLabel("found")
	t.emit("MOVD panel_a(R0), R9")
	t.emit("LDP panel_rowOffsets(R0), (R10, R11)")
	t.emit("CBZ R11, %s", strided)
	t.emit("ADD %s<<3, R10", rowsDone)
	for row := range rows {
		t.emit("MOVD %d(R10), R11", 8*row)
		t.emit("ADD R11<<2, R9, %s", rowBase(row))
	}
	t.emit("B %s", found)
	t.label(strided)
	t.emit("MOVD panel_aStride(R0), R10")
	t.emit("MUL %s, R10, R11", rowsDone)
	t.emit("ADD R11<<2, R9, %s", rowBase(0))
	for row := 1; row < rows; row++ {
		t.emit("ADD R10<<2, %s, %s", rowBase(row-1), rowBase(row))
	}
	t.label(found)
}

func (t *tiler) eachTap(rows int, sums func(rows int)) {
	tap := t.newLabel("tap")
	t.label(tap)
	t.emit("MOVD.P 8(%s), %s", tapAt, spare)
	for row := range rows {
		t.emit("ADD %s<<2, %s, %s", spare, rowBase(row), rowCursor(row))
	}
	sums(rows)
	t.emit("CMP %s, %s", tapsEnd, tapAt)
	t.emit("BNE %s", tap)
}

// eachWeight loads a row of weights, two vectors at a time, and moves to the next.
func (t *tiler) eachWeight(body func(v, weight int)) {
	for v := 0; v < t.width; v += 2 {
		if v+1 < t.width {
			t.emit("FLDPQ %d(%s), (F%d, F%d)", 16*v, weightsAt, firstWeight, firstWeight+1)
			body(v, firstWeight)
			body(v+1, firstWeight+1)
		} else {
			t.emit("FMOVQ %d(%s), F%d", 16*v, weightsAt, firstWeight)
			body(v, firstWeight)
		}
	}
	t.emit("ADD %s, %s", weightStep, weightsAt)
}

func (t *tiler) depthwiseSums(rows int) {
	t.eachWeight(func(v, weight int) {
		for row := range rows {
			t.emit("FMOVQ %d(%s), F%d", 16*v, rowCursor(row), t.element(row))
		}
		for row := range rows {
			t.vector(fmla, t.sum(row, v), t.element(row), weight)
		}
	})
}

// denseSums adds the outer products of one tap's run: four for each load of a row, then singly.
func (t *tiler) denseSums(rows int) {
	t.emit("MOVD panel_run(R0), %s", remaining)
	for _, turn := range []struct {
		products int
		load     string
	}{{4, "FMOVQ"}, {1, "FMOVS"}} {
		loop, end := t.newLabel("loop"), t.newLabel("end")
		t.emit("CMP $%d, %s", turn.products, remaining)
		t.emit("BLT %s", end)
		t.label(loop)
		for row := range rows {
			t.emit("%s.P %d(%s), F%d", turn.load, 4*turn.products, rowCursor(row), t.element(row))
		}
		for lane := range turn.products {
			t.eachWeight(func(v, weight int) {
				for row := range rows {
					t.multiplyByLane(t.sum(row, v), weight, t.element(row), lane)
				}
			})
		}
		t.emit("SUB $%d, %s", turn.products, remaining)
		t.emit("CMP $%d, %s", turn.products, remaining)
		t.emit("BGE %s", loop)
		t.label(end)
	}
}
