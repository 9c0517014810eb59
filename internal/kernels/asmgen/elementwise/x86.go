package main

import (
	"fmt"
	"maps"
	"slices"
)

// x86 is AVX2 with FMA, or if wide, AVX-512.
type x86 struct {
	*text
	table constantTable
	wide  bool
	// singly says that the tail goes one element at a time, since AVX2 cannot mask bytes.
	singly bool
}

// constantTable lists the constants in memory, each as wide as an AVX2 register.
type constantTable map[uint32]bool

func (c constantTable) symbol(bits uint32) string {
	c[bits] = true
	return fmt.Sprintf("bits%08x<>(SB)", bits)
}

func (c constantTable) write(to *text) {
	for _, bits := range slices.Sorted(maps.Keys(c)) {
		to.line("")
		for offset := 0; offset < 32; offset += 8 {
			to.line("DATA bits%08x<>+%d(SB)/8, $0x%08[1]x%08[1]x", bits, offset)
		}
		to.line("GLOBL %s, RODATA|NOPTR, $32", c.symbol(bits))
	}
}

var x86Generals = [...]string{"DI", "SI", "DX", "BX", leftInRow: "CX", rowsLeft: "R8"}

// AVX2 keeps three vector registers for itself. AVX-512 has mask registers, and no constants in memory.
const (
	scratch, otherScratch, tailLanes = "Y13", "Y14", "Y15"
	tailMask, condition              = "K1", "K2"
	lowScratch                       = "X13"
)

func (x *x86) pick(narrow, wide string) string {
	if x.wide {
		return wide
	}
	return narrow
}

func (x *x86) name() string { return x.pick("AVX2", "AVX512") }

func (x *x86) overwritesFactor() bool { return true }

func (x *x86) lanes() int {
	if x.wide {
		return 16
	}
	return 8
}

func (x *x86) registers() (int, bool) {
	if x.wide {
		return 32, false
	}
	return 13, true
}

func (x *x86) operand(p place) string {
	if p.inMemory {
		return x.table.symbol(p.bits)
	}
	return fmt.Sprintf("%s%d", x.pick("Y", "Z"), p.register)
}

// inRegister is for the operands that cannot be in memory: all but an instruction's first.
func (x *x86) inRegister(p place, spare string) string {
	if !p.inMemory {
		return x.operand(p)
	}
	x.instruction("VMOVUPS", x.operand(p), spare)
	return spare
}

func (x *x86) element(at cursor, vector int) string {
	return fmt.Sprintf("%d(%s)", vector*x.lanes()*at.size, x86Generals[at.general])
}

func (x *x86) loadWord(argument string, general int) {
	x.instruction("MOVQ", argument, x86Generals[general])
}

func (x *x86) setConstant(bits uint32, to place) { x.spreadArgument(x.table.symbol(bits), to) }
func (x *x86) spreadElement(at cursor, to place) { x.spreadArgument(x.element(at, 0), to) }

func (x *x86) spreadArgument(argument string, to place) {
	x.instruction("VBROADCASTSS", argument, x.operand(to))
}

func (x *x86) jumpIfFewer(general, than int, label string) {
	x.instruction("CMPQ", x86Generals[general], immediate(than))
	x.instruction("JLT", label)
}

func (x *x86) jump(label string)    { x.instruction("JMP", label) }
func (x *x86) addTo(general, n int) { x.instruction("ADDQ", immediate(n), x86Generals[general]) }

func (x *x86) skip(at cursor, argument string) {
	x.instruction("MOVQ", argument, "AX")
	x.advance(at, "AX")
}

func (x *x86) advance(at cursor, elements string) {
	x.instruction("LEAQ", fmt.Sprintf("(%s)(%s*%d)", x86Generals[at.general], elements, at.size), x86Generals[at.general])
}

func lowLanes(p place) string { return fmt.Sprintf("X%d", p.register) }

func (x *x86) load(at cursor, vector int, to place, partial bool) {
	switch from := x.element(at, vector); {
	case partial && x.singly && at.size == 1:
		x.instruction("MOVBLZX", from, "AX")
		x.instruction("VMOVD", "AX", lowLanes(to))
	case partial && x.singly:
		x.instruction("VMOVSS", from, lowLanes(to))
	case at.size == 1:
		x.move("VPMOVZXBD", ".Z", from, x.operand(to), partial)
	default:
		x.move("VMOVUPS", ".Z", from, x.operand(to), partial)
	}
}

func (x *x86) store(from place, at cursor, vector int, partial bool) {
	switch to := x.element(at, vector); {
	case partial && x.singly && at.size == 1:
		x.instruction("VPEXTRB", "$0", lowLanes(from), to)
	case partial && x.singly:
		x.instruction("VMOVSS", lowLanes(from), to)
	case at.size == 1 && x.wide:
		x.move("VPMOVDB", "", x.operand(from), to, partial)
	case at.size == 1:
		x.instruction("VEXTRACTI128", "$1", x.operand(from), lowScratch)
		x.instruction("VPACKSSDW", lowScratch, lowLanes(from), lowScratch)
		x.instruction("VPACKUSWB", lowScratch, lowScratch, lowScratch)
		x.instruction("VMOVQ", lowScratch, to)
	default:
		x.move("VMOVUPS", "", x.operand(from), to, partial)
	}
}

func (x *x86) move(opcode, whenMasked, from, to string, partial bool) {
	if partial {
		x.instruction(x.pick("VMASKMOVPS", opcode+whenMasked), from, x.pick(tailLanes, tailMask), to)
	} else {
		x.instruction(opcode, from, to)
	}
}

// beginTail makes a mask from a bit for each lane, or with AVX2 from a byte.
func (x *x86) beginTail(streams []cursor) {
	x.singly = !x.wide && slices.ContainsFunc(streams, func(at cursor) bool { return at.size == 1 })
	if x.singly {
		return
	}
	x.instruction("MOVQ", "$-1", "AX")
	if x.wide {
		x.instruction("BZHIQ", x86Generals[leftInRow], "AX", "AX")
		x.instruction("KMOVW", "AX", tailMask)
		return
	}
	x.instruction("IMUL3Q", "$8", x86Generals[leftInRow], "R9")
	x.instruction("BZHIQ", "R9", "AX", "AX")
	x.instruction("VMOVQ", "AX", lowScratch)
	x.instruction("VPMOVSXBD", lowScratch, tailLanes)
}

func (x *x86) padTail(v, padding place) { x.blend(x.pick(tailLanes, tailMask), v, padding, v) }

func (x *x86) endTail(streams []cursor, again string) {
	if x.singly {
		nextElement(x, streams, again)
		return
	}
	for _, at := range streams {
		x.advance(at, x86Generals[leftInRow])
	}
}

func (x *x86) blend(mask string, then, or, to place) {
	if x.wide {
		x.instruction("VBLENDMPS", x.operand(then), x.operand(or), mask, x.operand(to))
	} else {
		x.instruction("VBLENDVPS", mask, x.operand(then), x.inRegister(or, otherScratch), x.operand(to))
	}
}

var x86Opcodes = map[opcode]string{
	opAdd: "VADDPS", opSub: "VSUBPS", opMul: "VMULPS", opDiv: "VDIVPS", opAnd: "VANDPS", opXor: "VXORPS", opSubBits: "VPSUBD",
	opAtLeast: "VMAXPS", opAtMost: "VMINPS", opGreatest: "VMAXPS", opLeast: "VMINPS",
	opWhereLess: "VCMPPS $0x11,", opWhereLessEqual: "VCMPPS $0x12,", opWhereEqual: "VCMPPS $0x00,",
	opWhereLessInt: "VPCMPGTD", opWhereEqualInt: "VPCMPEQD",
	opSqrt: "VSQRTPS", opToFloat: "VCVTDQ2PS", opToExponent: "VPSLLD", opFromExponent: "VPSRAD",
}

var x86Roundings = map[opcode]string{opRound: "$8", opFloor: "$9", opCeil: "$10"}

func (x *x86) compute(op opcode, to place, args ...place) {
	opcode, result, a := x86Opcodes[op], x.operand(to), args[0]
	switch op {
	case opMulAdd:
		x.mulAdd(to, a, args[1], args[2])
	case opAtLeast, opAtMost: // on a NaN, these give their first operand
		x.instruction(opcode, x.operand(a), x.inRegister(args[1], scratch), result)
	case opGreatest, opLeast:
		x.extreme(opcode, result, x.operand(a), x.operand(args[1]))
	case opWhereLess, opWhereLessEqual, opWhereEqual, opWhereLessInt, opWhereEqualInt:
		mask, b := x.pick(scratch, condition), args[1]
		if op == opWhereLessInt { // there is only "greater"
			a, b = b, a
		}
		x.instruction(opcode, x.operand(b), x.inRegister(a, scratch), mask)
		x.blend(mask, args[2], args[3], to)
	case opRound, opFloor, opCeil:
		x.instruction(x.pick("VROUNDPS", "VRNDSCALEPS"), x86Roundings[op], x.operand(a), result)
	case opToExponent, opFromExponent:
		x.instruction(opcode, "$23", x.operand(a), result)
	case opSqrt, opToFloat:
		x.instruction(opcode, x.operand(a), result)
	default:
		x.instruction(opcode, x.operand(args[1]), x.inRegister(a, scratch), result)
	}
}

// extreme sets every bit, which makes a NaN, in the lanes where either operand is one.
func (x *x86) extreme(opcode, result, a, b string) {
	const unordered = "$0x03"
	x.instruction("VCMPPS", unordered, b, a, x.pick(scratch, condition))
	x.instruction(opcode, b, a, result)
	if x.wide {
		x.instruction("VPTERNLOGD", "$0xff", result, result, condition, result)
	} else {
		x.instruction("VORPS", scratch, result, result)
	}
}

// mulAdd picks the form of the instruction that overwrites the right operand.
func (x *x86) mulAdd(to, a, b, c place) {
	if to == b {
		a, b = b, a
	}
	if to == c && to != a {
		x.instruction("VFMADD231PS", x.operand(b), x.inRegister(a, scratch), x.operand(to))
		return
	}
	if to != a {
		x.instruction("VMOVUPS", x.operand(a), x.operand(to))
	}
	if b.inMemory {
		x.instruction("VFMADD132PS", x.operand(b), x.inRegister(c, scratch), x.operand(to))
	} else {
		x.instruction("VFMADD213PS", x.operand(c), x.operand(b), x.operand(to))
	}
}

func (x *x86) swapLanes(from, to place, distance int) {
	const swapHalves, swapNeighbours = "$0x4e", "$0xb1"
	v, result := x.operand(from), x.operand(to)
	switch distance {
	case 8:
		x.instruction("VSHUFF32X4", swapHalves, v, v, result)
	case 4:
		x.instruction(x.pick("VPERM2F128", "VSHUFF32X4"), x.pick("$1", swapNeighbours), v, v, result)
	case 2:
		x.instruction("VPERMILPS", swapHalves, v, result)
	default:
		x.instruction("VPERMILPS", swapNeighbours, v, result)
	}
}

func (x *x86) storeElement(from place, at cursor) { x.returnValue(from, x.element(at, 0)) }

func (x *x86) returnValue(from place, argument string) {
	x.instruction("VMOVSS", lowLanes(from), argument)
}

func (x *x86) ret() {
	x.instruction("VZEROUPPER")
	x.instruction("RET")
}
