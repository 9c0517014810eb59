package main

import "fmt"

// x86 is an instruction set that multiplies unsigned bytes by signed ones.
type x86 struct {
	name     string
	register string // the letter of its vectors
	size     int    // and their bytes
	vectors  int    // the most across a tile
	streams  int    // panels that a product of one row takes together
	vnni     bool
}

var vnni = x86{"VNNI", "Z", 64, 4, 2, true}

func (a *assembly) jumpIfX86(member string, value int, label string) {
	a.emit("CMPQ %s(AX), $%d; JEQ %s", member, value, label)
}

func x86Sums(a *assembly) {
	for _, set := range []x86{{"AVX2", "Y", 32, 2, 4, false}, {"AVX512", "Z", 64, 2, 4, false}, vnni} {
		a.text("sums" + set.name)
		a.emit("MOVQ arg+0(FP), AX; MOVQ tile_x(AX), R8; MOVQ tile_sums(AX), DI; MOVQ tile_ahead(AX), R14; ADDQ tile_panel+panel_weights(AX), R14")
		a.eachTile(set.vectors, a.jumpIfX86, func(width, height int) { x86Tile{a, set, width, height}.write() })
		x86Tile{a, set, set.vectors, set.streams}.writeRow()
	}
	a.WriteString("\nDATA ones<>(SB)/4, $0x00010001\nGLOBL ones<>(SB), RODATA|NOPTR, $4\n")
}

// x86Tile writes the loop over tiles of one size.
//
// AX has the arguments, R8 to R13 the rows of x, SI the weights, DI the sums, and R14 what to fetch next. BX is the place
// of a step in the rows, and CX counts steps. R15 has the sums so far. Without VNNI, DX goes through the places.
type x86Tile struct {
	*assembly
	x86
	width, height int
}

func (t x86Tile) vector(i int) string        { return fmt.Sprint(t.register, i) }
func (t x86Tile) sum(row, column int) string { return t.vector(row*t.width + column) }
func (t x86Tile) weights(column int) string  { return t.vector(tileRows*t.vectors + column) }
func (t x86Tile) spare(i int) string         { return t.vector((tileRows+1)*t.vectors + i) }

func (t x86Tile) eachSum(do func(sum string, offset int)) {
	for row := range t.height {
		for column := range t.width {
			do(t.sum(row, column), row*sumsRow+column*t.size)
		}
	}
}

func (t x86Tile) findRows() {
	for row := 1; row < t.height; row++ {
		t.emit("MOVQ R%d, R%d; ADDQ tile_stride(AX), R%[2]d", 7+row, 8+row)
	}
}

func (t x86Tile) write() {
	next := t.here("tile")
	t.findRows()
	t.emit("MOVQ tile_panel+panel_weights(AX), SI; MOVQ tile_start(AX), R15")
	if t.vnni {
		t.wideSums()
	} else {
		t.narrowSums()
	}
	t.emit("MOVQ R%d, R8; ADDQ tile_stride(AX), R8; ADDQ $%d, DI", 7+t.height, t.height*sumsRow)
	t.emit("DECQ tile_count(AX); JNE %s; VZEROUPPER; RET", next)
}

// step loads one step's weights, and multiplies them by each row.
func (t x86Tile) step(multiply func(weights, x, sum string)) {
	for column := range t.width {
		t.emit("VMOVUPS %d(SI), %s", column*t.size, t.weights(column))
	}
	for row := range t.height {
		t.emit("VBROADCASTSS (R%d)(BX*%d), %s", 8+row, stepDepth, t.spare(0))
		for column := range t.width {
			multiply(t.weights(column), t.spare(0), t.sum(row, column))
		}
	}
	t.emit("ADDQ $%d, SI", t.width*t.size)
}

func (t x86Tile) fetchAhead() {
	if t.height > 2 {
		t.emit("PREFETCHT1 (R14); ADDQ tile_aheadStep(AX), R14")
	}
}

func (t x86Tile) wideSums() {
	t.eachSum(func(sum string, offset int) { t.emit("VMOVUPS %d(R15), %s", offset, sum) })
	t.wideSteps()
	t.eachSum(func(sum string, offset int) { t.emit("VMOVUPS %s, %d(DI)", sum, offset) })
}

func (t x86Tile) wideSteps() {
	t.emit("MOVQ $0, BX; MOVQ tile_panel+panel_steps(AX), CX")
	next := t.here("step")
	t.step(func(weights, x, sum string) { t.emit("VPDPBUSD %s, %s, %s", weights, x, sum) })
	t.fetchAhead()
	t.emit("ADDQ $1, BX; DECQ CX; JNE %s", next)
}

// narrowSums keeps a run's 16-bit sums in registers, and the 32-bit ones in memory.
func (t x86Tile) narrowSums() {
	t.emit("MOVQ tile_panel+panel_places(AX), DX; MOVQ tile_panel+panel_runs(AX), BX; MOVWQZX (BX), CX")
	run, widen := t.here("run"), t.newLabel("widen")
	t.emit("ADDQ $2, BX; MOVQ BX, tile_run(AX); MOVWQZX (DX), BX; ADDQ $2, DX")
	t.step(func(weights, x, sum string) { t.emit("VPMADDUBSW %s, %s, %s", weights, x, sum) })
	t.emit("DECQ CX; JEQ %s", widen)
	next := t.here("step")
	t.emit("MOVWQZX (DX), BX; ADDQ $2, DX")
	t.step(func(weights, x, sum string) {
		t.emit("VPMADDUBSW %s, %s, %s; VPADDW %[3]s, %[4]s, %[4]s", weights, x, t.spare(1), sum)
	})
	t.emit("DECQ CX; JNE %s", next)
	t.label(widen)
	t.emit("VBROADCASTSS ones<>(SB), %s", t.spare(0))
	t.eachSum(func(sum string, offset int) {
		t.emit("VPMADDWD %s, %s, %[2]s; VPADDD %[3]d(R15), %[2]s, %[2]s; VMOVUPS %[2]s, %[3]d(DI)", t.spare(0), sum, offset)
	})
	t.fetchAhead()
	t.emit("MOVQ DI, R15; MOVQ tile_run(AX), BX; MOVWQZX (BX), CX; CMPQ CX, $0; JNE %s", run)
}

// writeRow writes the routine for one row. Each of the tile's rows stands for a panel: its weights are from R8 on, and its
// places, without VNNI, from R12 on. SI has x, and DX counts the steps up to CX. There is time to widen each step by itself.
func (t x86Tile) writeRow() {
	t.text("rowSums" + t.name)
	t.emit("MOVQ arg+0(FP), AX; MOVQ row_x(AX), SI; MOVQ row_start(AX), DI; MOVQ row_panels(AX), BX; MOVQ panel_steps(BX), CX; MOVQ $0, DX")
	for i := range t.height {
		t.emit("MOVQ panel_weights(BX), R%d; MOVQ panel_places(BX), R%d; ADDQ $panel__size, BX", 8+i, 12+i)
	}
	for i := range t.height * t.width {
		t.emit("VMOVUPS %d(DI), %s", i*t.size, t.vector(i))
	}
	x, product, ones := t.spare(0), t.spare(1), t.weights(0)
	if !t.vnni {
		t.emit("VBROADCASTSS ones<>(SB), %s", ones)
	}
	next := t.here("step")
	if t.vnni {
		t.emit("VBROADCASTSS (SI)(DX*%d), %s", stepDepth, x)
	}
	for i := range t.height {
		if !t.vnni {
			t.emit("MOVWQZX (R%d)(DX*2), BX; VBROADCASTSS (SI)(BX*%d), %s", 12+i, stepDepth, x)
		}
		for column := range t.width {
			weights := fmt.Sprintf("%d(R%d)", column*t.size, 8+i)
			if t.vnni {
				t.emit("VPDPBUSD %s, %s, %s", weights, x, t.sum(i, column))
			} else {
				t.emit("VPMADDUBSW %s, %s, %s; VPMADDWD %s, %[3]s, %[3]s; VPADDD %[3]s, %[5]s, %[5]s", weights, x, product, ones, t.sum(i, column))
			}
		}
		t.emit("ADDQ $%d, R%d", t.width*t.size, 8+i)
	}
	t.emit("ADDQ $1, DX; CMPQ DX, CX; JNE %s; MOVQ row_sums(AX), DI", next)
	for i := range t.height * t.width {
		t.emit("VMOVUPS %s, %d(DI)", t.vector(i), i*t.size)
	}
	t.emit("VZEROUPPER; RET")
}
