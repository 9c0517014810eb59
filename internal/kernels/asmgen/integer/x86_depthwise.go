package main

import "fmt"

// depthwiseVNNI takes a window's channels in bands of 64, 32 and 16, and each band through all the pixels.
//
// BX indexes the taps, CX what is fetched for the next line, SI has the band's weights, and DI the result. Nine taps stay in registers, as do
// their weights. Vectors 0 to 3 are sums, 4 to 9 bytes, 10 to 21 weights, 22 to 25 scales, 26 the flip of x, and 27 on a rounding.
func depthwiseVNNI(a *assembly) {
	a.WriteString("\nTEXT ·depthwiseToBytesVNNI(SB), NOSPLIT, $24-8\n")
	a.emit("MOVQ arg+0(FP), AX; MOVQ window_block(AX), BX; VPBROADCASTB window_flip(AX), Z26")
	a.emit("VBROADCASTSS block_rounding+rounding_high(BX), Z27; VPBROADCASTW block_rounding+rounding_zero(BX), Z28")
	a.emit("VPBROADCASTB block_rounding+rounding_least(BX), Z29; VPBROADCASTB block_rounding+rounding_flip(BX), Z30")
	a.emit("MOVQ window_quads(AX), SI; MOVQ SI, weights-8(SP); MOVQ window_bandTerms(AX), SI; MOVQ SI, terms-16(SP)")
	a.emit("CMPL window_flip(AX), $0; JNE signed")
	for _, signed := range []bool{false, true} {
		if signed {
			a.label("signed")
		}
		other := a.newLabel("other")
		a.emit("CMPQ window_taps+8(AX), $10; JNE %s; CMPB window_odd(AX), $0; JEQ %[1]s; MOVQ window_taps(AX), SI", other)
		for i, tap := range tapRegisters {
			a.emit("MOVQ %d(SI), %s", 24*i, tap)
		}
		eachBand(a, signed, true)
		a.label(other)
		eachBand(a, signed, false)
	}
}

// band writes the loop over pixels for as many channels as a register has bytes.
type band struct {
	*assembly
	letter       string
	size         int
	signed, nine bool
}

func eachBand(a *assembly, signed, nine bool) {
	for _, b := range []band{{a, "Z", 64, signed, nine}, {a, "Y", 32, signed, nine}, {a, "X", 16, signed, nine}} {
		next, done := a.here("band"), a.newLabel("narrower")
		a.emit("MOVQ window_channel(AX), BX; MOVQ window_channels(AX), CX")
		if b.size == 16 { // the last overlaps the one before
			a.emit("CMPQ BX, CX; JGE %s; SUBQ $16, CX; CMPQ BX, CX; CMOVQGT CX, BX", done)
		} else {
			a.emit("SUBQ $%d, CX; CMPQ BX, CX; JGT %s", b.size, done)
		}
		b.write()
		a.emit("ADDQ $%d, window_channel(AX); ADDQ $%d, terms-16(SP); JMP %s", b.size, 8*b.size, next)
		a.label(done)
	}
	a.emit("VZEROUPPER; RET")
}

func (b band) vector(i int) string { return fmt.Sprint(b.letter, i) }

func (b band) write() {
	b.emit("MOVQ window_bytes(AX), DI; ADDQ BX, DI; MOVQ window_bytes+8(AX), CX; ADDQ DI, CX; MOVQ CX, end-24(SP)")
	b.emit("MOVQ window_lineStride(AX), CX; ADDQ BX, CX")
	if b.nine {
		b.emit("MOVQ weights-8(SP), SI; ADDQ $%d, weights-8(SP)", 12*b.size)
		for i := range 12 {
			b.emit("VMOVUPS %d(SI), %s", i*b.size, b.vector(10+i))
		}
	}
	b.emit("MOVQ terms-16(SP), SI")
	for i := range 4 {
		b.emit("VMOVUPS %d(SI), %s", (4+i)*b.size, b.vector(22+i))
	}
	pixel, sums := b.here("pixel"), make([]string, 4)
	for i := range sums {
		sums[i] = b.vector(i)
		b.emit("VMOVUPS %d(SI), %s", i*b.size, sums[i])
	}
	if b.nine {
		for _, tap := range []int{4, 5, 7, 8} { // all that are new with a stride of two
			b.emit("PREFETCHT1 (%s)(CX*1)", tapRegisters[tap])
		}
		for first := 0; first < len(tapRegisters); first += 4 {
			b.multiply(tapRegisters[first:min(first+4, len(tapRegisters))], func(i int) string { return b.vector(10 + first + i) })
		}
	} else {
		b.anyTaps()
	}
	for i, sum := range sums {
		b.emit("VCVTDQ2PS %s, %[1]s; VMULPS %s, %[1]s, %[1]s", sum, b.vector(22+i))
	}
	byteRounding{b.vector(27), b.vector(28), b.vector(29), b.vector(30)}.pack(b.assembly, sums)
	b.emit("VMOVUPS %s, (DI); ADDQ window_channels(AX), DI; ADDQ window_stride(AX), BX; ADDQ window_stride(AX), CX", sums[0])
	b.emit("CMPQ DI, end-24(SP); JNE %s", pixel)
	if !b.nine {
		b.emit("MOVQ R14, weights-8(SP)")
	}
}

// anyTaps loops over the taps with R12, and over their weights with R14. There may be two at the end.
func (b band) anyTaps() {
	test, done := b.newLabel("test"), b.newLabel("done")
	weights := func(i int) string { return fmt.Sprintf("%d(R14)", i*b.size) }
	b.emit("MOVQ window_taps(AX), R12; MOVQ window_taps+8(AX), R13; MOVQ weights-8(SP), R14; JMP %s", test)
	four := b.here("taps")
	b.emit("MOVQ (R12), R8; MOVQ 24(R12), R9; MOVQ 48(R12), R10; MOVQ 72(R12), R11")
	b.emit("PREFETCHT1 (R11)(CX*1)")
	b.multiply([]string{"R8", "R9", "R10", "R11"}, weights)
	b.emit("ADDQ $96, R12; ADDQ $%d, R14", 4*b.size)
	b.label(test)
	b.emit("SUBQ $4, R13; JGE %s; CMPQ R13, $-4; JEQ %s; MOVQ (R12), R8; MOVQ 24(R12), R9", four, done)
	b.multiply([]string{"R8", "R9"}, weights)
	b.emit("ADDQ $%d, R14", 4*b.size)
	b.label(done)
}

// multiply brings each channel's bytes from one, two or four taps together, and adds their products to the sums.
// The places of missing taps have other bytes, for which the weights are zero.
func (b band) multiply(taps []string, weights func(sum int) string) {
	v := b.vector
	for i, tap := range taps {
		if b.signed {
			b.emit("VPXORD (%s)(BX*1), %s, %s", tap, v(26), v(4+i))
		} else {
			b.emit("VMOVUPS (%s)(BX*1), %s", tap, v(4+i))
		}
	}
	for i, half := range []string{"L", "H"} {
		first, second := v(8), v(8)
		b.emit("VPUNPCK%sBW %s, %s, %s", half, v(4+min(1, len(taps)-1)), v(4), first)
		if len(taps) == 4 {
			second = v(9)
			b.emit("VPUNPCK%sBW %s, %s, %s", half, v(7), v(6), second)
		}
		for j, quarter := range []string{"L", "H"} {
			b.emit("VPUNPCK%sWD %s, %s, %s; VPDPBUSD %s, %[4]s, %[6]s", quarter, second, first, v(31), weights(2*i+j), v(2*i+j))
		}
	}
}
