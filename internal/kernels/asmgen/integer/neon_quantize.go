package main

// neonQuantize writes the routines that kernels.quantizeArgs describes.
func neonQuantize(out *assembly) {
	a := neon{out}
	const scale = 27
	start := func(bytes, floats string) {
		a.broadcast("quantizeArgs_scale", scale, "S4")
		a.loadRounding("quantizeArgs_")
		a.emit("MOVD quantizeArgs_bytes(R0), %s; MOVD quantizeArgs_floats(R0), %s; MOVD quantizeArgs_registers(R0), R3", bytes, floats)
	}
	a.routine("quantize", func() {
		start("R2", "R1")
		a.repeat(func() {
			a.emit("VLD1.P 32(R1), [V0.S4, V1.S4]")
			a.op(fdiv, 0, 0, scale)
			a.op(fdiv, 1, 1, scale)
			a.storeBytes()
		})
	})
	a.routine("dequantize", func() {
		a.broadcast("quantizeArgs_zero", 26, "S4")
		start("R1", "R2")
		a.repeat(func() {
			a.emit("VLD1.P 8(R1), [V0.B8]; VEOR V31.B8, V0.B8, V0.B8; VUXTL V0.B8, V0.H8; VUXTL2 V0.H8, V1.S4; VUXTL V0.H4, V0.S4")
			for i := range 2 {
				a.emit("VSUB V26.S4, V%d.S4, V%[1]d.S4", i)
				a.op(scvtf, i, i)
				a.op(fmul, i, i, scale)
			}
			a.emit("VST1.P [V0.S4, V1.S4], 32(R2)")
		})
	})
}
