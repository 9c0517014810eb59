package main

import "fmt"

// x86Direct writes the routines of VNNI that finish their sums in registers.
func x86Direct(a *assembly) {
	for _, floats := range []bool{false, true} {
		a.text(map[bool]string{false: "tileToBytesVNNI", true: "tileToFloatsVNNI"}[floats])
		a.emit("MOVQ arg+0(FP), AX; MOVQ tile_x(AX), R8; MOVQ tile_ahead(AX), R14; ADDQ tile_panel+panel_weights(AX), R14")
		a.emit("MOVQ tile_block(AX), R15; MOVQ block_stride(R15), DX; MOVQ block_columns(R15), CX; MOVQ $-1, BX")
		if floats {
			a.emit("MOVQ block_floats(R15), DI; SHLQ $2, DX; NEGQ CX; ANDQ $15, CX; SHRW CX, BX; KMOVW BX, K1")
		} else {
			a.emit("MOVQ block_bytes(R15), DI; NEGQ CX; SHRQ CX, BX; KMOVQ BX, K1")
			a.emit("VBROADCASTSS block_rounding+rounding_high(R15), Z29; VPBROADCASTW block_rounding+rounding_zero(R15), Z30")
			a.emit("VPMOVZXBD wideByteOrder<>(SB), Z31")
		}
		a.eachTile(vnni.vectors, a.jumpIfX86, func(width, height int) { x86Tile{a, vnni, width, height}.writeDirect(floats) })
	}
	depthwiseVNNI(a)
	avx2{a}.table("wideByteOrder", 0x0d0905010c080400, 0x0f0b07030e0a0602)
}

// writeDirect is write for sums that go straight to the result. R15 has the block, DI the result and DX its stride.
// K1 masks a row of bytes, or the last vector of a row of floats.
func (t x86Tile) writeDirect(floats bool) {
	next := t.here("tile")
	t.findRows()
	t.emit("MOVQ tile_panel+panel_weights(AX), SI; MOVQ tile_start(AX), BX; MOVQ DI, CX")
	for column := range t.width {
		t.emit("VMOVUPS %d(BX), %s", column*t.size, t.sum(0, column))
	}
	for row := range t.height {
		for column := range t.width {
			if row > 0 {
				t.emit("VMOVAPS %s, %s", t.sum(0, column), t.sum(row, column))
			}
			if floats || column == 0 {
				t.emit("PREFETCHT0 %d(CX)", column*t.size)
			}
		}
		t.emit("ADDQ DX, CX")
	}
	t.wideSteps()
	t.addOuter()
	t.loadColumns("scales", floats)
	for row := range t.height {
		for column := range t.width {
			t.emit("VCVTDQ2PS %s, %[1]s; VMULPS %s, %[1]s, %[1]s", t.sum(row, column), t.weights(column))
		}
	}
	if floats {
		t.storeFloats()
	} else {
		t.storeBytes()
	}
	t.emit("MOVQ R%d, R8; ADDQ tile_stride(AX), R8", 7+t.height)
	t.emit("DECQ tile_count(AX); JNE %s; VZEROUPPER; RET", next)
}

// addOuter adds the products of the block's terms, if it has any. The tile's run counts the rows that are done.
func (t x86Tile) addOuter() {
	done := t.newLabel("added")
	t.emit("CMPQ block_rowTerms+8(R15), $0; JEQ %s", done)
	t.loadColumns("columnTerms", false)
	t.emit("MOVQ block_rowTerms(R15), BX; MOVQ tile_run(AX), CX; ADDQ $%d, tile_run(AX)", t.height)
	for row := range t.height {
		for column := range t.width {
			t.emit("VPMULLD.BCST %d(BX)(CX*4), %s, %s; VPADDD %[3]s, %[4]s, %[4]s", 4*row, t.weights(column), t.spare(0), t.sum(row, column))
		}
	}
	t.label(done)
}

// loadColumns puts a member of the block where the weights were. Without a mask it reads whole registers.
func (t x86Tile) loadColumns(member string, masked bool) {
	t.emit("MOVQ block_%s(R15), BX", member)
	for column := range t.width {
		if masked && column == t.width-1 {
			t.emit("VMOVUPS.Z %d(BX), K1, %s", column*t.size, t.weights(column))
		} else {
			t.emit("VMOVUPS %d(BX), %s", column*t.size, t.weights(column))
		}
	}
}

func (t x86Tile) storeFloats() {
	t.loadColumns("shifts", true)
	for row := range t.height {
		for column := range t.width {
			mask := map[bool]string{true: "K1, "}[column == t.width-1]
			t.emit("VADDPS %s, %s, %[2]s; VMOVUPS %[2]s, %s%d(DI)", t.weights(column), t.sum(row, column), mask, column*t.size)
		}
		t.emit("ADDQ DX, DI")
	}
}

// storeBytes packs as many rows together as fit one register.
func (t x86Tile) storeBytes() {
	r := byteRounding{high: "Z29", zero: "Z30", least: t.weights(0), flip: t.weights(1)}
	t.emit("VPBROADCASTB block_rounding+rounding_least(R15), %s; VPBROADCASTB block_rounding+rounding_flip(R15), %s", r.least, r.flip)
	together, letter := 4/t.width, []string{1: "X", 2: "Y", 3: "Z", 4: "Z"}[t.width]
	for top := 0; top < t.height; top += together {
		rows := min(together, t.height-top)
		var floats []string
		for i := range rows * t.width {
			floats = append(floats, t.vector(top*t.width+i))
		}
		r.pack(t.assembly, floats)
		t.emit("VPERMD %s, Z31, %[1]s", floats[0])
		for row := range rows {
			if row > 0 {
				t.emit("VALIGND $%d, %s, %[2]s, %[2]s", 4*t.width, floats[0])
			}
			t.emit("VMOVDQU8 %s, K1, (DI); ADDQ DX, DI", fmt.Sprint(letter, top*t.width))
		}
	}
}

// byteRounding names the registers that hold the members of a rounding.
type byteRounding struct{ high, zero, least, flip string }

// pack rounds up to four registers of floats, and leaves their bytes in the first. Each 128 bits have four from each.
func (r byteRounding) pack(a *assembly, floats []string) {
	for _, f := range floats {
		a.emit("VMINPS %s, %s, %[1]s; VCVTPS2DQ %[1]s, %[1]s", f, r.high) // NaN stays, and becomes the least integer
	}
	last := len(floats) - 1
	for i := 0; i <= last; i += 2 {
		a.emit("VPACKSSDW %s, %s, %[2]s; VPADDSW %s, %[2]s, %[2]s", floats[min(i+1, last)], floats[i], r.zero)
	}
	a.emit("VPACKUSWB %s, %s, %[2]s; VPMAXUB %s, %[2]s, %[2]s; VPXORD %[4]s, %[2]s, %[2]s", floats[last&2], floats[0], r.least, r.flip)
}
