package main

// Vector registers that are free outside the sums.
const (
	alpha = 27 + iota
	beta
	zero
	one
	temp
)

// eachRow emits body for every row that the tile turns out to have, and then jumps to next.
func (t *tiler) eachRow(next string, body func(row int)) {
	for row := range t.height {
		if row > 0 {
			t.emit("CMP $%d, %s", row, tileRows)
			t.emit("BEQ %s", next)
		}
		body(row)
	}
	t.emit("B %s", next)
}

// eachInMatrix visits every sum with R1 at its row in a matrix of the panel.
func (t *tiler) eachInMatrix(matrix, stride, next string, body func(sum, v int, partial bool)) {
	whole := t.newLabel("whole")
	t.emit("MOVD panel_%s(R0), R1", matrix)
	t.emit("MOVD panel_%s(R0), R2", stride)
	t.emit("MUL %s, R2, R3", rowsDone)
	t.emit("ADD R3<<2, R1")
	t.emit("MOVD panel_columns(R0), R3")
	t.emit("TST $3, R3")
	t.emit("BEQ %s", whole)
	t.findLanes()
	for _, partial := range []bool{true, false} {
		if !partial {
			t.label(whole)
		}
		t.eachRow(next, func(row int) {
			for v := range t.width {
				body(t.sum(row, v), v, partial && v == t.width-1)
			}
			t.emit("ADD R2<<2, R1")
		})
	}
}

// findLanes puts in R4 to R7 the column of each lane of the last vector. NEON has
// no masks, so lanes past the last column repeat that one.
func (t *tiler) findLanes() {
	t.emit("MOVD panel_columns(R0), R3")
	t.emit("SUB $1, R3")
	for lane := range 4 {
		t.emit("MOVD $%d, R%d", 4*(t.width-1)+lane, 4+lane)
		t.emit("CMP R3, R%d", 4+lane)
		t.emit("CSEL GT, R3, R%d, R%[1]d", 4+lane)
	}
}

func (t *tiler) load(to, v int, partial bool) {
	if !partial {
		t.emit("FMOVQ %d(R1), F%d", 16*v, to)
		return
	}
	for lane := range 4 {
		t.emit("ADD R%d<<2, R1, R8", 4+lane)
		t.emit("VLD1 (R8), V%d.S[%d]", to, lane)
	}
}

// store writes a partial vector's lanes backwards, so that the last column gets its own lane last.
func (t *tiler) store(from, v int, partial bool) {
	if !partial {
		t.emit("FMOVQ F%d, %d(R1)", from, 16*v)
		return
	}
	for lane := 2; lane >= 0; lane-- {
		t.emit("ADD R%d<<2, R1, R8", 4+lane)
		t.emit("VST1 V%d.S[%d], (R8)", from, lane)
	}
}

func (t *tiler) setZero(register int) { t.emit("VMOVI $0, V%d.B16", register) }

func (t *tiler) startSums() {
	t.emit("MOVD (panel_start+8)(R0), R1")
	t.emit("CBZ R1, zero")
	t.eachInMatrix("start", "startStride", "started", t.load)
	t.label("zero")
	for sum := range t.height * t.width {
		t.setZero(sum)
	}
	t.label("started")
}

func (t *tiler) addResidual() {
	t.emit("MOVD (panel_residual+8)(R0), R1")
	t.emit("CBZ R1, activate")
	t.eachInMatrix("residual", "cStride", "activate", func(sum, v int, partial bool) {
		t.load(temp, v, partial)
		t.vector(fadd, sum, sum, temp)
	})
	t.label("activate")
}

func (t *tiler) storeSums() {
	t.label("store")
	t.eachInMatrix("c", "cStride", "stored", t.store)
	t.label("stored")
}

func (t *tiler) activate() {
	t.emit("MOVBU panel_kind(R0), %s", spare)
	t.emit("CBZ %s, store", spare)
	t.emit("ADD $panel_alpha, R0, R1") // beta and one follow it
	for _, register := range []int{alpha, beta, one} {
		t.emit("VLD1R.P 4(R1), [V%d.S4]", register)
	}
	t.setZero(zero)
	when := func(kind string, prepare func(), body func(sum, v int)) {
		other := t.newLabel("other")
		t.emit("CMP $const_%s, %s", kind, spare)
		t.emit("BNE %s", other)
		if prepare != nil {
			prepare()
		}
		t.eachRow("store", func(row int) {
			for v := range t.width {
				body(t.sum(row, v), v)
			}
		})
		t.label(other)
	}
	leak := func(sum, _ int) {
		t.vector(fmin, temp, sum, zero)
		t.vector(fmax, sum, sum, zero)
		t.vector(fmla, sum, temp, alpha)
	}
	hardSigmoid := func(sum, result int) {
		t.emit("VMOV V%d.B16, V%d.B16", beta, temp)
		t.vector(fmla, temp, sum, alpha)
		t.vector(fmax, temp, temp, zero)
		t.vector(fmin, result, temp, one)
	}
	when("ActRelu", nil, func(sum, _ int) { t.vector(fmax, sum, sum, zero) })
	when("ActClip", nil, func(sum, _ int) {
		t.vector(fmax, sum, sum, alpha)
		t.vector(fmin, sum, sum, beta)
	})
	when("ActLeakyRelu", nil, leak)
	when("ActPRelu", func() {
		t.emit("MOVD panel_slopes(R0), R1")
		t.findLanes()
	}, func(sum, v int) {
		t.load(alpha, v, v == t.width-1)
		leak(sum, v)
	})
	when("ActHardSigmoid", nil, func(sum, _ int) { hardSigmoid(sum, sum) })
	when("ActHardSwish", nil, func(sum, _ int) {
		hardSigmoid(sum, temp)
		t.vector(fmul, sum, sum, temp)
	})
}
