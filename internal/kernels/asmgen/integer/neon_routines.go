package main

import (
	"fmt"
	"strings"
)

// neonRoutines writes the rest for arm64. In all of them R0 has the arguments.
func neonRoutines(out *assembly) {
	a := neon{out}
	a.terms()
	a.toBytes()
	a.toFloats()
	a.addOuter()
	a.add()
	a.lookUp()
	a.depthwise()
	a.maximum()
}

func registerList(first, count int, arrangement string) string {
	var names []string
	for i := range count {
		names = append(names, fmt.Sprintf("V%d.%s", first+i, arrangement))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func (a neon) routine(name string, body func()) {
	a.text(name + "NEON")
	a.emit("MOVD arg+0(FP), R0")
	body()
	a.emit("RET")
}

// broadcast fills a register with a 32-bit member, or with its low byte.
func (a neon) broadcast(member string, register int, arrangement string) {
	a.emit("MOVWU %s(R0), R1; VDUP R1, V%d.%s", member, register, arrangement)
}

// repeat does body R3 times, which may be none.
func (a neon) repeat(body func()) {
	done := a.newLabel("done")
	a.emit("CBZ R3, %s", done)
	next := a.here("next")
	body()
	a.emit("SUBS $1, R3; BNE %s", next)
	a.label(done)
}

// eachEight does body on each eight columns of each row of a block, after adding more to the number of columns.
// The sums are at R1, the result at R2, and the members that go by column from R9 on.
func (a neon) eachEight(result string, shift, more int, byColumn []string, startRow, body func()) {
	a.emit("MOVD block_sums(R0), R4; MOVD block_%s(R0), R5; MOVD block_rows(R0), R6; MOVD block_sumStride(R0), R7; MOVD block_stride(R0), R8", result)
	row := a.here("row")
	a.emit("MOVD R4, R1; MOVD R5, R2; MOVD block_columns(R0), R3; ADD $%d, R3; LSR $3, R3", more)
	for i, member := range byColumn {
		a.emit("MOVD block_%s(R0), R%d", member, 9+i)
	}
	startRow()
	a.repeat(body)
	a.emit("ADD R7<<2, R4; ADD R8<<%d, R5; SUBS $1, R6; BNE %s", shift, row)
}

// scaled puts eight scaled sums in V0 and V1.
func (a neon) scaled() {
	a.emit("VLD1.P 32(R1), [V0.S4, V1.S4]; VLD1.P 32(R9), [V4.S4, V5.S4]")
	for i := range 2 {
		a.op(scvtf, i, i)
		a.op(fmul, i, i, 4+i)
	}
}

func (a neon) terms() {
	a.routine("terms", func() {
		for i, member := range []string{"zero", "factor", "divisor"} {
			a.broadcast("terms_"+member, 4+i, "S4")
		}
		for i, member := range []string{"offsets", "bias", "totals", "scales", "weightScales"} {
			a.emit("MOVD terms_%s(R0), R%d", member, 4+i)
		}
		a.emit("MOVD terms_offsets+8(R0), R3; LSR $3, R3; LSL $1, R3")
		a.repeat(func() {
			a.emit("VLD1.P 16(R5), [V0.S4]; VLD1.P 16(R6), [V1.S4]; VLD1.P 16(R8), [V2.S4]")
			a.op(mls, 0, 1, 4)
			a.op(fmul, 2, 2, 5)
			a.op(fdiv, 2, 2, 6)
			a.emit("VST1.P [V0.S4], 16(R4); VST1.P [V2.S4], 16(R7)")
		})
	})
}

// loadRounding fills V28 to V31 from the members whose names start with prefix.
func (a neon) loadRounding(prefix string) {
	a.broadcast(prefix+"low", 28, "S4")
	a.broadcast(prefix+"high", 29, "S4")
	a.broadcast(prefix+"zero", 30, "B16")
	a.broadcast(prefix+"flip", 31, "B16")
}

// storeBytes rounds V0 and V1, and stores them at R2.
func (a neon) storeBytes() {
	for i := range 2 {
		a.op(fmaxnm, i, i, 28) // which also replaces NaN
		a.op(fmin, i, i, 29)
		a.op(fcvtns, i, i)
	}
	a.emit("VUZP1 V1.H8, V0.H8, V0.H8; VUZP1 V0.B16, V0.B16, V0.B16; VADD V30.B16, V0.B16, V0.B16; VEOR V31.B16, V0.B16, V0.B16")
	a.emit("VST1.P [V0.B8], 8(R2)")
}

func (a neon) toBytes() {
	a.routine("toBytes", func() {
		a.loadRounding("block_rounding+rounding_")
		a.eachEight("bytes", 0, 0, []string{"scales"}, func() {}, func() {
			a.scaled()
			a.storeBytes()
		})
	})
}

func (a neon) toFloats() {
	a.routine("toFloats", func() {
		a.eachEight("floats", 2, 0, []string{"scales", "shifts"}, func() {}, func() {
			a.scaled()
			a.emit("VLD1.P 32(R10), [V2.S4, V3.S4]")
			a.op(fadd, 0, 0, 2)
			a.op(fadd, 1, 1, 3)
			a.emit("VST1.P [V0.S4, V1.S4], 32(R2)")
		})
	})
}

func (a neon) addOuter() {
	a.routine("addOuter", func() {
		a.emit("MOVD block_rowTerms(R0), R12")
		a.eachEight("sums", 0, 7, []string{"columnTerms"}, func() { a.emit("VLD1R.P 4(R12), [V4.S4]") }, func() {
			a.emit("VLD1 (R1), [V0.S4, V1.S4]; VLD1.P 32(R9), [V2.S4, V3.S4]")
			a.op(mla, 0, 2, 4)
			a.op(mla, 1, 3, 4)
			a.emit("VST1.P [V0.S4, V1.S4], 32(R1)")
		})
	})
}

func (a neon) add() {
	a.routine("add", func() {
		a.loadRounding("addition_rounding+rounding_")
		for i, operand := range []string{"b", "a"} {
			a.broadcast("addition_"+operand+"Scale", 20+i, "S4")
			a.broadcast("addition_"+operand+"Flip", 22+i, "B16")
			a.emit("MOVD addition_%s(R0), R%d", operand, 9+i)
		}
		a.broadcast("addition_shift", 24, "S4")
		a.emit("MOVD addition_bytes(R0), R2; MOVD addition_bytes+8(R0), R3; LSR $5, R3; LSL $2, R3")
		a.repeat(func() {
			a.emit("VMOV V24.B16, V0.B16; VMOV V24.B16, V1.B16")
			for i := range 2 {
				a.emit("VLD1.P 8(R%d), [V2.B8]; VEOR V%d.B8, V2.B8, V2.B8; VUXTL V2.B8, V2.H8; VUXTL2 V2.H8, V3.S4; VUXTL V2.H4, V2.S4", 9+i, 22+i)
				for half := range 2 {
					a.op(scvtf, 2+half, 2+half)
					a.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", 20+i, 2+half, half)
				}
			}
			a.storeBytes()
		})
	})
}

// lookUp has the table in V16 to V31. An index past a quarter of it gives zero.
func (a neon) lookUp() {
	a.routine("lookUp", func() {
		a.emit("MOVD lookup_table(R0), R9; MOVD lookup_src(R0), R1; MOVD lookup_dst(R0), R2; MOVD lookup_dst+8(R0), R3")
		a.emit("LSR $6, R3; LSL $2, R3; VMOVI $64, V3.B16")
		for quarter := range 4 {
			a.emit("VLD1.P 64(R9), %s", registerList(16+4*quarter, 4, "B16"))
		}
		a.repeat(func() {
			a.emit("VLD1.P 16(R1), [V0.B16]; VTBL V0.B16, %s, V1.B16", registerList(16, 4, "B16"))
			for quarter := 1; quarter < 4; quarter++ {
				a.emit("VSUB V3.B16, V0.B16, V0.B16; VTBL V0.B16, %s, V2.B16; VORR V2.B16, V1.B16, V1.B16", registerList(16+4*quarter, 4, "B16"))
			}
			a.emit("VST1.P [V1.B16], 16(R2)")
		})
	})
}

// eachWindow loops over a window's pixels, its channels by sixteen, and its taps by two. In start, R6 is the channel.
// In pair, the unsigned bytes are in V4 and V5, and the weights at R1. In store, the result is at R10.
func (a neon) eachWindow(result string, shift int, start, pair, store func()) {
	a.broadcast("window_flip", 31, "B16")
	a.emit("MOVD window_%s(R0), R2; MOVD window_pixels(R0), R8; MOVD window_channels(R0), R4; SUB $16, R4, R14", result)
	a.emit("MOVD window_stride(R0), R5; MOVD $0, R13")
	pixel := a.here("pixel")
	a.emit("MOVD $0, R6; MOVD window_weights(R0), R1")
	channels := a.here("channels")
	a.emit("CMP R14, R6; CSEL GT, R14, R6, R6; ADD R13, R6, R12; MOVD window_taps(R0), R9; MOVD window_taps+8(R0), R3")
	start()
	taps := a.here("taps")
	for i := range 2 {
		a.emit("MOVD.P 24(R9), R10; ADD R12, R10; VLD1 (R10), [V%d.B16]; VEOR V31.B16, V%[1]d.B16, V%[1]d.B16", 4+i)
	}
	pair()
	a.emit("SUBS $2, R3; BNE %s; ADD R6<<%d, R2, R10", taps, shift)
	store()
	a.emit("ADD $16, R6; CMP R4, R6; BLT %s", channels)
	a.emit("ADD R5, R13; ADD R4<<%d, R2; SUBS $1, R8; BNE %s", shift, pixel)
}

func (a neon) depthwise() {
	a.routine("depthwise", func() {
		a.eachWindow("sums", 2, func() {
			a.emit("MOVD window_start(R0), R10; ADD R6<<2, R10; VLD1 (R10), %s", registerList(0, 4, "S4"))
		}, func() {
			for half, widen := range []string{"VUXTL V%d.B8, V6.H8", "VUXTL2 V%d.B16, V6.H8"} {
				a.emit("VLD2.P 32(R1), [V16.H8, V17.H8]")
				for tap := range 2 {
					a.emit(widen, 4+tap)
					a.op(smlal, 2*half, 6, 16+tap)
					a.op(smlal2, 2*half+1, 6, 16+tap)
				}
			}
		}, func() { a.emit("VST1 %s, (R10)", registerList(0, 4, "S4")) })
	})
}

func (a neon) maximum() {
	a.routine("maximum", func() {
		a.eachWindow("bytes", 0, func() { a.emit("VMOVI $0, V0.B16") },
			func() { a.emit("VUMAX V5.B16, V4.B16, V4.B16; VUMAX V4.B16, V0.B16, V0.B16") },
			func() { a.emit("VEOR V31.B16, V0.B16, V0.B16; VST1 [V0.B16], (R10)") })
	})
}
