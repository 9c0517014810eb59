package main

import "fmt"

// neon is arm64's Advanced SIMD with its dot products. A panel is four vectors wide.
//
// R0 is the tile, R1 its weights, R2 its scales and R3 its zeros. R4 to R7 are the rows of inputs, and R10 is scratch
// memory for sums of floats. V0 to V15 are sums, V16 to V19 weights, V20 to V23 scales, V24 to V27 zeros, and V31 a mask.
type neon struct{ *assembly }

const quarters = 4

// Go's assembler has few vector instructions, so these are encoded here.
var neonCodes = map[string]int64{
	"fadd": 0x4e20d400, "fsub": 0x4ea0d400, "fmul": 0x6e20dc00, "fdiv": 0x6e20fc00, "fmla": 0x4e20cc00, "fmls": 0x4ea0cc00,
	"umax": 0x6ea06400, "scvtf": 0x4e21d800, "fcvtns": 0x4e21a800, "umaxv": 0x6eb0a800,
	"fcvtl": 0x0e217800, "fcvtl2": 0x4e217800, "shll": 0x2e613800, "shll2": 0x6e613800,
}

// vector emits d = op(n, m) on numbered registers. An op of one operand has zero for m.
func (a neon) vector(op string, d, n, m int) {
	a.emit("WORD $%#x // %s v%d, v%d, v%d", neonCodes[op]|int64(m<<16|n<<5|d), op, d, n, m)
}

func (a neon) enter() {
	fmt.Fprint(a, "\n// func multiplyTile(t *tile)\nTEXT ·multiplyTile(SB), NOSPLIT, $272-8\n")
	a.emit("MOVD t+0(FP), R0")
	a.emit("ADD $16, RSP, R10")
	for i, member := range hopped {
		a.emit("MOVD tile_%s(R0), R%d", member, 1+i)
	}
	a.emit("MOVD tile_inputStride(R0), R11")
	for row := 1; row < tallTile; row++ {
		a.emit("ADD R11, R%d, R%d", 3+row, 4+row)
	}
}

func (a neon) jumpUnless(member, value, label string) {
	a.emit("MOVD tile_%s(R0), R11", member)
	a.emit("CMP $%s, R11", value)
	a.emit("BNE %s", label)
}

func (a neon) jump(label string) { a.emit("B %s", label) }

func (a neon) repeat(member string, depth int, body func()) {
	a.countDown("tile_"+member, 8+depth, body)
}

func (a neon) countDown(member string, counter int, body func()) {
	top := a.newLabel("next")
	a.emit("MOVD %s(R0), R%d", member, counter)
	a.label(top)
	body()
	a.emit("SUBS $1, R%d", counter)
	a.emit("BNE %s", top)
}

func (a neon) fill(register int, bits string) {
	a.emit("MOVD $%s, R11", bits)
	a.emit("VDUP R11, V%d.S4", register)
}

func (a neon) clear(register int) { a.emit("VEOR V%d.B16, V%[1]d.B16, V%[1]d.B16", register) }

// spread sets each lane of a register to the word at an offset from a pointer.
func (a neon) spread(register, pointer, offset int) {
	a.emit("ADD $%d, R%d, R11", offset, pointer)
	a.emit("VLD1R (R11), [V%d.S4]", register)
}

func (a neon) clearSums(v variant) {
	for i := range quarters * tallTile {
		a.clear(i)
		if v.step > 0 && i < quarters*v.results() {
			a.emit("FMOVQ F0, %d(R10)", 16*i)
		}
	}
	switch {
	case v.step > 0:
		a.fill(31, map[int]string{4: "0x0f0f0f0f", 8: "0x80808080"}[v.bits])
	case v.hasLevels():
		a.fill(31, fmt.Sprint(1<<v.bits-1))
	}
}

// widenPairs makes four registers of floats from 16-bit numbers in V28 and V29.
func (a neon) widenPairs(op string, first int) {
	for quarter := range quarters {
		a.vector(op+[]string{"", "2"}[quarter%2], first+quarter, 28+quarter/2, 0)
	}
}

func (a neon) load(member, format string) {
	pointer, first := 2, 20
	if member == "zeros" {
		pointer, first = 3, 24
	}
	switch format {
	case "":
		a.emit("MOVWU tile_middle(R0), R11")
		for quarter := range quarters {
			a.emit("VDUP R11, V%d.S4", first+quarter)
		}
	case "Levels8":
		a.emit("VLD1.P 16(R%d), [V30.B16]", pointer)
		a.emit("VUXTL V30.B8, V28.H8")
		a.emit("VUXTL2 V30.B16, V29.H8")
		for quarter := range quarters {
			a.emit([]string{"VUXTL V%d.H4, V%d.S4", "VUXTL2 V%d.H8, V%d.S4"}[quarter%2], 28+quarter/2, first+quarter)
			a.vector("scvtf", first+quarter, first+quarter, 0)
		}
	case "Float16":
		a.emit("VLD1.P 32(R%d), [V28.B16, V29.B16]", pointer)
		a.widenPairs("fcvtl", first)
	default:
		a.emit("VLD1.P 64(R%d), [V%d.S4, V%d.S4, V%d.S4, V%d.S4]", pointer, first, first+1, first+2, first+3)
	}
}

func (neon) endBlock(variant) {}

func (a neon) beginBlock(v variant) {
	if v.step > 0 && v.bits == 8 { // its levels are made signed
		a.fill(30, "0x43000000")
		for quarter := range quarters {
			a.vector("fsub", 24+quarter, 24+quarter, 30)
		}
	}
}

func (a neon) loadLine(line int) {
	a.emit("FLDPQ %d(R1), (F16, F17)", line*lineBytes)
	a.emit("FLDPQ %d(R1), (F18, F19)", line*lineBytes+32)
}

func (a neon) stepOfRecords(v variant) {
	for dot := range quarters * v.rows {
		a.clear(dot)
	}
	for word := range v.step / 4 {
		a.loadLine(word * v.bits / 8)
		for weights := 16; weights < 16+quarters; weights++ {
			switch {
			case v.bits == 8:
				a.emit("VEOR V31.B16, V%d.B16, V%[1]d.B16", weights)
			case word%2 == 0:
				a.emit("VAND V31.B16, V%d.B16, V%[1]d.B16", weights)
			default:
				a.emit("VUSHR $4, V%d.B16, V%[1]d.B16", weights)
			}
		}
		for row := range v.rows {
			a.emit("FMOVS %d(R%d), F28", 4*word, 4+row)
			for quarter := range quarters {
				a.byLane("sdot", 0x4f80e000, quarters*row+quarter, 16+quarter, 28)
			}
		}
	}
	for row := range v.rows {
		a.spread(28, 4+row, v.step)
		a.spread(29, 4+row, v.step+4)
		for quarter := range quarters {
			dot := quarters*row + quarter
			a.vector("scvtf", dot, dot, 0)
			a.vector("fmls", dot, 24+quarter, 29)
			a.vector("fmul", 30, 20+quarter, 28)
			a.emit("FMOVQ %d(R10), F16", 16*dot+v.panel*lineBytes)
			a.vector("fmla", 16, dot, 30)
			a.emit("FMOVQ F16, %d(R10)", 16*dot+v.panel*lineBytes)
		}
	}
}

// byLane emits d += n * m[0].
func (a neon) byLane(op string, code int64, d, n, m int) {
	a.emit("WORD $%#x // %s v%d, v%d, v%d[0]", code|int64(m<<16|n<<5|d), op, d, n, m)
}

func (a neon) stepOfFloats(v variant) {
	for k := range v.depth() {
		a.widen(v, k)
		for row := range v.rows {
			a.emit("FMOVS %d(R%d), F30", 4*k, 4+row)
			for quarter := range quarters {
				a.byLane("fmla", 0x4f801000, quarters*(row+v.panel)+quarter, 16+quarter, 30)
			}
		}
	}
}

func (a neon) aimAtOutputs() {
	a.emit("MOVD tile_outputs(R0), R4")
	a.emit("MOVD tile_outputStride(R0), R5")
}

func (a neon) stepOfWeights(v variant) {
	for k := range v.depth() {
		a.widen(v, k)
		a.emit("VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R4)")
		a.emit("ADD R5, R4")
	}
}

// widen makes floats of a step's kth row of weights.
func (a neon) widen(v variant, k int) {
	if !v.hasLevels() {
		a.emit("FLDPQ %d(R1), (F28, F29)", 32*k)
		a.widenPairs(map[string]string{"Float16": "fcvtl", "BFloat16": "shll"}[v.format], 16)
		return
	}
	a.loadLine(0)
	for quarter := range quarters {
		weights := 16 + quarter
		if k > 0 {
			a.emit("VUSHR $%d, V%d.S4, V%[2]d.S4", k*v.bits, weights)
		}
		if k < v.depth()-1 {
			a.emit("VAND V31.B16, V%d.B16, V%[1]d.B16", weights)
		}
		a.vector("scvtf", weights, weights, 0)
		a.vector("fsub", weights, weights, 24+quarter)
		a.vector("fmul", weights, weights, 20+quarter)
	}
}

func (a neon) advance(v variant) {
	a.emit("ADD $%d, R1", v.lines()*lineBytes)
	for row := range v.rows {
		a.emit("ADD $%d, R%d", v.inputBytes(), 4+row)
	}
}

func (a neon) hop(member string) {
	for i, array := range hopped {
		a.emit("MOVD (tile_%s+hop_%s)(R0), R11", member, array)
		a.emit("ADD R11, R%d", 1+i)
	}
}

func (a neon) leave(v variant) {
	a.emit("MOVD tile_outputs(R0), R11")
	a.emit("MOVD tile_outputStride(R0), R12")
	for row := range v.results() {
		for quarter := range quarters {
			sum := quarters*row + quarter
			if v.step > 0 {
				a.emit("FMOVQ %d(R10), F%d", 16*sum, sum)
			}
			a.emit("FMOVQ F%d, %d(R11)", sum, 16*quarter)
		}
		a.emit("ADD R12, R11")
	}
	a.emit("RET")
}

func (a neon) roundRow() {
	const group = "VLD1.P 64(R%d), [V4.S4, V5.S4, V6.S4, V7.S4]"
	fmt.Fprint(a, "\n// func roundRow(r *rounding)\nTEXT ·roundRow(SB), NOSPLIT, $0-8\n")
	a.emit("MOVD r+0(FP), R0")
	a.emit("MOVD rounding_floats(R0), R1")
	a.emit("MOVD rounding_records(R0), R2")
	a.emit("MOVD rounding_order(R0), R3")
	a.emit("VLD1 (R3), [V28.B16]")
	a.emit("VSHL $2, V28.B16, V28.B16") // the place of each integer's lowest byte
	a.fill(29, "0x7fffffff")
	a.fill(30, "0x42fe0000") // 127
	a.countDown("rounding_blocks", 7, func() {
		a.emit("MOVD R1, R3")
		a.fill(0, "const_leastPeak")
		a.countDown("rounding_steps", 8, func() {
			a.countDown("rounding_groups", 9, func() {
				a.emit(group, 3)
				for floats := 4; floats < 4+quarters; floats++ {
					a.emit("VAND V29.B16, V%d.B16, V%[1]d.B16", floats)
					a.vector("umax", 0, 0, floats)
				}
			})
		})
		a.vector("umaxv", 0, 0, 0)
		a.emit("VDUP V0.S[0], V0.S4")
		a.vector("fdiv", 1, 30, 0)
		a.vector("fdiv", 0, 0, 30)
		a.countDown("rounding_steps", 8, func() {
			a.clear(2)
			a.countDown("rounding_groups", 9, func() {
				a.emit(group, 1)
				for floats := 4; floats < 4+quarters; floats++ {
					a.vector("fmul", floats, floats, 1)
					a.vector("fcvtns", floats, floats, 0)
					a.emit("VADD V%d.S4, V2.S4, V2.S4", floats)
				}
				a.emit("VTBL V28.B16, [V4.B16, V5.B16, V6.B16, V7.B16], V3.B16")
				a.emit("VST1.P [V3.B16], 16(R2)")
			})
			a.emit("VADDV V2.S4, V2")
			a.vector("scvtf", 2, 2, 0)
			a.emit("FSTPS.P (F0, F2), 8(R2)")
		})
	})
	a.emit("RET")
}
