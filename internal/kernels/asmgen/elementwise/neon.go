package main

import "fmt"

// neon is arm64's Advanced SIMD. It has no masks, so it takes a row's tail one element at a time.
type neon struct{ *text }

// The registers that the target keeps for itself.
const neonWord = "R9"

var neonScratch = place{register: 31}

func general(i int) string { return fmt.Sprintf("R%d", i) }

func (p place) floats() string { return fmt.Sprintf("V%d.S4", p.register) }
func (p place) bytes() string  { return fmt.Sprintf("V%d.B16", p.register) }
func (p place) first() string  { return fmt.Sprintf("V%d.S[0]", p.register) }
func (p place) scalar() string { return fmt.Sprintf("F%d", p.register) }

func (neon) name() string           { return "NEON" }
func (neon) overwritesFactor() bool { return false }
func (neon) lanes() int             { return 4 }
func (neon) registers() (int, bool) { return neonScratch.register, false }

func (n neon) loadWord(argument string, to int) { n.instruction("MOVD", argument, general(to)) }

func (n neon) setConstant(bits uint32, to place) {
	n.instruction("MOVD", fmt.Sprintf("$0x%08x", bits), neonWord)
	n.instruction("VDUP", neonWord, to.floats())
}

func (n neon) spreadArgument(argument string, to place) {
	n.instruction("FMOVS", argument, to.scalar())
	n.instruction("VDUP", to.first(), to.floats())
}

func (n neon) spreadElement(at cursor, to place) { n.spreadArgument("("+general(at.general)+")", to) }

func (n neon) jumpIfFewer(register, than int, label string) {
	n.instruction("CMP", immediate(than), general(register))
	n.instruction("BLT", label)
}

func (n neon) jump(label string)        { n.instruction("B", label) }
func (n neon) addTo(register, term int) { n.instruction("ADD", immediate(term), general(register)) }

func (n neon) skip(at cursor, argument string) {
	n.instruction("MOVD", argument, neonWord)
	n.instruction("ADD", fmt.Sprintf("%s<<%d", neonWord, at.size/2), general(at.general))
}

func neonElement(at cursor, vector int, partial bool) (move, address string) {
	move = "FMOVQ"
	if partial || at.size == 1 {
		move = "FMOVS"
	}
	return move, fmt.Sprintf("%d(%s)", 4*at.size*vector, general(at.general))
}

func (n neon) load(at cursor, vector int, to place, partial bool) {
	move, address := neonElement(at, vector, partial)
	if partial && at.size == 1 {
		n.instruction("MOVBU", address, neonWord)
		n.instruction(move, neonWord, to.scalar())
		return
	}
	n.instruction(move, address, to.scalar())
	if at.size == 1 {
		n.line("\tVUXTL V%d.B8, V%[1]d.H8\n\tVUXTL V%[1]d.H4, V%[1]d.S4", to.register)
	}
}

func (n neon) store(from place, at cursor, vector int, partial bool) {
	move, address := neonElement(at, vector, partial)
	if partial && at.size == 1 {
		n.instruction(move, from.scalar(), neonWord)
		n.instruction("MOVB", neonWord, address)
		return
	}
	if at.size == 1 { // taking the even bytes twice leaves the low byte of each lane
		n.instruction("VUZP1", from.bytes(), from.bytes(), from.bytes())
		n.instruction("VUZP1", from.bytes(), from.bytes(), from.bytes())
	}
	n.instruction(move, from.scalar(), address)
}

func (neon) beginTail([]cursor) {}

func (n neon) padTail(v, padding place) {
	n.copy(padding, neonScratch)
	n.instruction("VMOV", v.first(), neonScratch.first())
	n.copy(neonScratch, v)
}

func (n neon) endTail(streams []cursor, again string) { nextElement(n, streams, again) }

func (n neon) copy(from, to place) {
	if from != to {
		n.instruction("VMOV", from.bytes(), to.bytes())
	}
}

// neonWords encodes the instructions that Go's assembler lacks, on four 32-bit lanes.
var neonWords = map[opcode]struct {
	name string
	word int
}{
	opAdd: {"FADD", 0x4e20d400}, opSub: {"FSUB", 0x4ea0d400}, opMul: {"FMUL", 0x6e20dc00}, opDiv: {"FDIV", 0x6e20fc00},
	opAtLeast: {"FMAX", 0x4e20f400}, opGreatest: {"FMAX", 0x4e20f400}, opAtMost: {"FMIN", 0x4ea0f400}, opLeast: {"FMIN", 0x4ea0f400},
	opWhereLess: {"FCMGT", 0x6ea0e400}, opSqrt: {"FSQRT", 0x6ea1f800}, opToFloat: {"SCVTF", 0x4e21d800},
	opRound: {"FRINTN", 0x4e218800}, opFloor: {"FRINTM", 0x4e219800}, opCeil: {"FRINTP", 0x4ea18800},
	opWhereLessEqual: {"FCMGE", 0x6e20e400}, opWhereEqual: {"FCMEQ", 0x4e20e400},
	opWhereLessInt: {"CMGT", 0x4ea03400}, opWhereEqualInt: {"CMEQ", 0x6ea08c00},
	opFromExponent: {"SSHR #23", 0x4f290400},
}

func (n neon) encode(op opcode, to place, args ...place) {
	word, comment := neonWords[op].word|to.register, fmt.Sprintf("%s v%d", neonWords[op].name, to.register)
	for i, arg := range args {
		word |= arg.register << []int{5, 16}[i]
		comment += fmt.Sprintf(", v%d", arg.register)
	}
	n.line("\tWORD $0x%08x // %s", word, comment)
}

func (n neon) compute(op opcode, to place, args ...place) {
	switch a := args[0]; op {
	case opMulAdd:
		n.copy(args[2], to)
		n.instruction("VFMLA", args[1].floats(), a.floats(), to.floats())
	case opWhereLess, opWhereLessEqual, opWhereEqual, opWhereLessInt, opWhereEqualInt:
		n.encode(op, neonScratch, args[1], a)
		n.instruction("VBSL", args[3].bytes(), args[2].bytes(), neonScratch.bytes())
		n.copy(neonScratch, to)
	case opAnd:
		n.instruction("VAND", args[1].bytes(), a.bytes(), to.bytes())
	case opXor:
		n.instruction("VEOR", args[1].bytes(), a.bytes(), to.bytes())
	case opSubBits:
		n.instruction("VSUB", args[1].floats(), a.floats(), to.floats())
	case opToExponent:
		n.instruction("VSHL", "$23", a.floats(), to.floats())
	default:
		n.encode(op, to, args...)
	}
}

// swapLanes rotates them, which serves a total as well.
func (n neon) swapLanes(from, to place, distance int) {
	n.instruction("VEXT", immediate(floatSize*distance), from.bytes(), from.bytes(), to.bytes())
}

func (n neon) storeElement(from place, at cursor) { n.store(from, at, 0, true) }

func (n neon) returnValue(from place, argument string) {
	n.instruction("FMOVS", from.scalar(), argument)
}
func (n neon) ret() { n.instruction("RET") }
