package main

// pooling emits the routines that kernels.poolingArgs describes. NEON has no
// masks, so a narrow routine takes one channel at a time.
func pooling(out *assembly) {
	for _, kind := range []struct {
		name    string
		combine instruction // those for the extremes pass NaN on
	}{{"Sum", fadd}, {"Max", fmax}, {"Min", fmin}} {
		pooler{out, kind.combine, "FMOVQ"}.routine("pooling" + kind.name)
		pooler{out, kind.combine, "FMOVS"}.routine("pooling" + kind.name + "Narrow")
	}
}

type pooler struct {
	*assembly
	combine instruction
	move    string
}

// A pooler's registers. The first vectors hold totals, and the next as many taps.
const (
	outerLeft, outerSrc, outerDst  = "R1", "R2", "R3"
	innerLeft, innerSrc, innerDst  = "R4", "R5", "R6"
	rowsLeft, windowRow            = "R7", "R8"
	columnsLeft, windowColumn      = "R9", "R10"
	srcInner, dstInner, tap, apart = "R11", "R12", "R13", "R14"
	rowStep, columnStep            = "R15", "R16"

	poolStart, poolScale = 30, 31
)

func (p pooler) load(field, register string) { p.emit("MOVD poolingArgs_%s(R0), %s", field, register) }

func (p pooler) routine(name string) {
	p.begin(name+"NEON", "args")
	p.emit("ADD $poolingArgs_start, R0, R1") // scale follows it
	p.emit("VLD2R (R1), [V%d.S4, V%d.S4]", poolStart, poolScale)
	p.load("outer", outerLeft)
	p.load("src", outerSrc)
	p.load("dst", outerDst)
	p.load("srcInner", srcInner)
	p.load("dstInner", dstInner)
	p.load("rowStep", rowStep)
	p.load("columnStep", columnStep)
	p.countDown(outerLeft, func() {
		p.load("inner", innerLeft)
		p.emit("MOVD %s, %s", outerSrc, innerSrc)
		p.emit("MOVD %s, %s", outerDst, innerDst)
		for count := 8; count >= 1; count /= 2 {
			again, done := p.newLabel("take"), p.newLabel("took")
			p.label(again)
			p.emit("CMP $%d, %s", count, innerLeft)
			p.emit("BLT %s", done)
			p.windows(count)
			p.emit("SUB $%d, %s", count, innerLeft)
			p.emit("B %s", again)
			p.label(done)
		}
		p.load("srcOuter", apart)
		p.emit("ADD %s, %s", apart, outerSrc)
		p.load("dstOuter", apart)
		p.emit("ADD %s, %s", apart, outerDst)
	})
	p.emit("RET")
}

// windows reduces count windows side by side, and steps past them.
func (p pooler) windows(count int) {
	for total := range count {
		p.emit("VMOV V%d.B16, V%d.B16", poolStart, total)
	}
	p.load("rows", rowsLeft)
	p.emit("MOVD %s, %s", innerSrc, windowRow)
	p.countDown(rowsLeft, func() {
		p.load("columns", columnsLeft)
		p.emit("MOVD %s, %s", windowRow, windowColumn)
		p.countDown(columnsLeft, func() {
			for total, at := 0, windowColumn; total < count; total, at = total+1, tap {
				p.emit("%s (%s), F%d", p.move, at, count+total)
				if total+1 < count {
					p.emit("ADD %s, %s, %s", srcInner, at, tap)
				}
			}
			for total := range count {
				p.vector(p.combine, total, total, count+total)
			}
			p.emit("ADD %s, %s", columnStep, windowColumn)
		})
		p.emit("ADD %s, %s", rowStep, windowRow)
	})
	for total := range count {
		if p.combine == fadd {
			p.vector(fmul, total, total, poolScale)
		}
		p.emit("%s F%d, (%s)", p.move, total, innerDst)
		p.emit("ADD %s, %s", dstInner, innerDst)
		p.emit("ADD %s, %s", srcInner, innerSrc)
	}
}
