package main

// instruction is one that Go's assembler lacks, so it is encoded here. Its text has a verb for each register.
type instruction struct {
	text string
	code int64
}

var (
	sdot   = instruction{"sdot v%d.4s, v%d.16b, v%d.16b", 0x4e809400}
	smull  = instruction{"smull v%d.8h, v%d.8b, v%d.8b", 0x0e20c000}
	smull2 = instruction{"smull2 v%d.8h, v%d.16b, v%d.16b", 0x4e20c000}
	sadalp = instruction{"sadalp v%d.4s, v%d.8h", 0x4e606800}
	smlal  = instruction{"smlal v%d.4s, v%d.4h, v%d.4h", 0x0e608000}
	smlal2 = instruction{"smlal2 v%d.4s, v%d.8h, v%d.8h", 0x4e608000}
	mla    = instruction{"mla v%d.4s, v%d.4s, v%d.4s", 0x4ea09400}
	mls    = instruction{"mls v%d.4s, v%d.4s, v%d.4s", 0x6ea09400}
	fdiv   = instruction{"fdiv v%d.4s, v%d.4s, v%d.4s", 0x6e20fc00}
	scvtf  = instruction{"scvtf v%d.4s, v%d.4s", 0x4e21d800}
	fcvtns = instruction{"fcvtns v%d.4s, v%d.4s", 0x4e21a800}
	fadd   = instruction{"fadd v%d.4s, v%d.4s, v%d.4s", 0x4e20d400}
	fmul   = instruction{"fmul v%d.4s, v%d.4s, v%d.4s", 0x6e20dc00}
	fmin   = instruction{"fmin v%d.4s, v%d.4s, v%d.4s", 0x4ea0f400}
	fmaxnm = instruction{"fmaxnm v%d.4s, v%d.4s, v%d.4s", 0x4e20c400}
)

type neon struct{ *assembly }

// op emits an instruction on numbered vector registers, the destination first.
func (a neon) op(i instruction, registers ...int) {
	args := []any{nil}
	for n, r := range registers {
		i.code |= int64(r) << []int{0, 5, 16}[n]
		args = append(args, r)
	}
	args[0] = i.code
	a.emit("WORD $%#x // "+i.text, args...)
}

// neonSums writes the routines with and without dot products.
//
// R0 has the arguments, R1 the weights, R2 the sums, R3 the tile's first row, R4 the stride, R5 the tiles left, R6 the
// steps left, R7 and R14 what to fetch next and how far that moves, and R8 to R13 the rows of x.
func neonSums(out *assembly) {
	a := neon{out}
	jumpIf := func(member string, value int, label string) {
		a.emit("MOVD %s(R0), R6; CMP $%d, R6; BEQ %s", member, value, label)
	}
	for _, dot := range []bool{false, true} {
		name, vectors := "sumsNEON", 2
		if dot {
			name, vectors = "sumsDot", 4
		}
		a.text(name)
		a.emit("MOVD arg+0(FP), R0; MOVD tile_sums(R0), R2; MOVD tile_x(R0), R3; MOVD tile_stride(R0), R4; MOVD tile_count(R0), R5")
		a.emit("MOVD tile_panel+panel_weights(R0), R1; MOVD tile_ahead(R0), R7; ADD R1, R7; MOVD tile_aheadStep(R0), R14")
		a.eachTile(vectors, jumpIf, func(width, height int) { a.tile(width, height, dot) })
	}
}

// tile has four registers for each row. Without dot products, two of them hold the halves of a vector of sums.
func (a neon) tile(width, height int, dot bool) {
	const weights, x, product = 24, 28, 30
	tile := a.here("tile")
	a.emit("MOVD tile_start(R0), R1")
	for row := range height {
		a.emit("MOVD R3, R%d; ADD R4, R3", 8+row)
		if dot {
			a.emit("VLD1 (R1), %s; ADD $%d, R1", registerList(4*row, width, "S4"), sumsRow)
		}
		for i := 0; !dot && i < 2*width; i++ {
			a.emit("VMOVI $0, V%d.B16", 4*row+i)
		}
	}
	a.emit("MOVD tile_panel+panel_weights(R0), R1; MOVD tile_panel+panel_steps(R0), R6")
	step := a.here("step")
	a.emit("VLD1.P %d(R1), %s; PRFM (R7), PLDL2KEEP; ADD R14, R7", 16*width, registerList(weights, width, "B16"))
	for row := range height {
		a.emit("VLD1R.P %d(R%d), [V%d.S4]", stepDepth, 8+row, x+row%2)
		for column := range width {
			if dot {
				a.op(sdot, 4*row+column, weights+column, x+row%2)
				continue
			}
			a.op(smull, product, weights+column, x+row%2)
			a.op(smull2, product+1, weights+column, x+row%2)
			a.op(sadalp, 4*row+2*column, product)
			a.op(sadalp, 4*row+2*column+1, product+1)
		}
	}
	a.emit("SUBS $1, R6; BNE %s; MOVD tile_start(R0), R1", step)
	for row := range height {
		if !dot {
			a.emit("VLD1 (R1), %s; ADD $%d, R1", registerList(weights, width, "S4"), sumsRow)
		}
		for column := 0; !dot && column < width; column++ {
			a.emit("VADDP V%d.S4, V%d.S4, V%d.S4", 4*row+2*column+1, 4*row+2*column, 4*row+column)
			a.emit("VADD V%d.S4, V%d.S4, V%[2]d.S4", weights+column, 4*row+column)
		}
		a.emit("VST1 %s, (R2); ADD $%d, R2", registerList(4*row, width, "S4"), sumsRow)
	}
	a.emit("SUBS $1, R5; BNE %s; RET", tile)
}
