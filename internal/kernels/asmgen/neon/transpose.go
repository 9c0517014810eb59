package main

// transpose emits the routines that move 32-bit elements, as transpose_vector.go uses them.
func transpose(out *assembly) {
	transposeTiles(out)
	interleaveThree(out)
	copyShortRows(out)
}

// transposeTiles does a column of 8×8 tiles, each as four squares of 4×4.
func transposeTiles(a *assembly) {
	const pairs, columns = 16, 20 // the first vectors of each; the tile's rows come before
	zip := func(low, high, n, m int) {
		a.emit("VZIP1 V%d.S4, V%d.S4, V%d.S4", m, n, low)
		a.emit("VZIP2 V%d.S4, V%d.S4, V%d.S4", m, n, high)
	}
	a.begin("transposeTiles", "dst", "dstStep", "src", "srcStep", "tiles")
	a.emit("LSL $2, R1")
	a.emit("LSL $2, R3")
	a.countDown("R4", func() {
		for row := range 8 {
			a.emit("VLD1.P (R2)(R3), [V%d.S4, V%d.S4]", 2*row, 2*row+1)
		}
		a.emit("MOVD R0, R5")
		for across := range 2 {
			for down := range 2 {
				first := 8*down + across
				zip(pairs, pairs+2, first, first+4)
				zip(pairs+1, pairs+3, first+2, first+6)
				zip(columns+down, columns+2+down, pairs, pairs+1)
				zip(columns+4+down, columns+6+down, pairs+2, pairs+3)
			}
			for column := range 4 {
				a.emit("VST1.P [V%d.S4, V%d.S4], (R5)(R1)", columns+2*column, columns+2*column+1)
			}
		}
		a.emit("ADD $32, R0")
	})
	a.emit("RET")
}

func interleaveThree(a *assembly) {
	a.begin("interleaveThree", "dst", "src", "srcStep", "tiles")
	a.emit("ADD R2<<2, R1, R4")
	a.emit("ADD R2<<3, R1, R5")
	a.countDown("R3", func() {
		for _, first := range []int{0, 3} {
			for i, plane := range []string{"R1", "R4", "R5"} {
				a.emit("VLD1.P 16(%s), [V%d.S4]", plane, first+i)
			}
			a.emit("VST3.P [V%d.S4, V%d.S4, V%d.S4], 48(R0)", first, first+1, first+2)
		}
	})
	a.emit("RET")
}

// copyShortRows ends each row with a vector that may overlap the one before.
func copyShortRows(a *assembly) {
	a.begin("copyShortRows", "dst", "dstStep", "src", "srcStep", "rows", "cols")
	a.emit("SUB $4, R5")
	a.emit("LSL $2, R5")
	a.countDown("R4", func() {
		a.emit("MOVD $0, R6")
		a.label("vector")
		a.emit("CMP R5, R6")
		a.emit("CSEL LT, R6, R5, R6")
		a.emit("ADD R6, R2, R7")
		a.emit("ADD R6, R0, R8")
		a.emit("FMOVQ (R7), F0")
		a.emit("FMOVQ F0, (R8)")
		a.emit("ADD $16, R6")
		a.emit("BLT vector")
		a.emit("ADD R1<<2, R0")
		a.emit("ADD R3<<2, R2")
	})
	a.emit("RET")
}
