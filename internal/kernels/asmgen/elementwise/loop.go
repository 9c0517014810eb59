package main

import (
	"fmt"
	"log"
	"slices"
)

const mostCopies = 4

// A loop writes one kernel for one target. It interleaves copies of the formula, to hide the latency of each step.
type loop struct {
	kernel
	target    target
	order     []*value
	slots     map[*value]int // each copy has a register for each slot; slot 0 is its running total, if there is one
	width     int            // the number of slots
	copies    int
	constants map[uint32]place
	shared    map[*value]place // parameters
	identity  *value
}

func newLoop(k kernel, t target) *loop {
	l := &loop{kernel: k, target: t, slots: map[*value]int{}, constants: map[uint32]place{}, shared: map[*value]place{}}
	l.order = inOrder(k.result)
	if k.total != nil {
		l.identity = number(k.total.identity)
		l.order = inOrder(l.identity, k.result, k.total.term)
	}
	l.assignSlots()
	l.assignRegisters()
	return l
}

// assignSlots lets a value take the slot of an argument that is not needed again.
func (l *loop) assignSlots() {
	var free []int
	if l.total != nil {
		l.width = 1
	}
	for i, v := range l.order {
		if v.op == opConstant || v.op == opParameter {
			continue
		}
		for _, arg := range slices.Backward(v.args) {
			slot, has := l.slots[arg]
			needed := slices.ContainsFunc(l.order[i+1:], func(later *value) bool { return slices.Contains(later.args, arg) })
			if has && !needed && arg != l.result && !slices.Contains(free, slot) {
				free = append(free, slot)
			}
		}
		at := -1
		for j, slot := range free {
			if !l.holdsFactor(slot, v) || l.target.overwritesFactor() {
				at = j
			}
		}
		if at < 0 {
			at, free, l.width = len(free), append(free, l.width), l.width+1
		}
		l.slots[v] = free[at]
		free = slices.Delete(free, at, at+1)
	}
}

func (l *loop) holdsFactor(slot int, v *value) bool {
	return v.op == opMulAdd && slices.ContainsFunc(v.args[:2], func(factor *value) bool {
		held, has := l.slots[factor]
		return has && held == slot
	})
}

// assignRegisters hands them out from the top to parameters and constants, and leaves the rest to the copies.
func (l *loop) assignRegisters() {
	left, readsMemory := l.target.registers()
	var constants []uint32
	for _, v := range l.order {
		if v.op == opParameter {
			left--
			l.shared[v] = place{register: left}
		} else if v.op == opConstant && !slices.Contains(constants, v.bits) {
			constants = append(constants, v.bits)
		}
	}
	l.copies = min(mostCopies, (left-len(constants))/l.width)
	if readsMemory {
		l.copies = min(mostCopies, left/l.width)
	}
	if l.copies < 1 {
		log.Fatalf("%s needs more registers than %s has", l.name, l.target.name())
	}
	for _, bits := range constants {
		left--
		l.constants[bits] = place{register: left, inMemory: left < l.copies*l.width, bits: bits}
	}
}

func (l *loop) place(v *value, nth int) place {
	switch v.op {
	case opConstant:
		return l.constants[v.bits]
	case opParameter:
		return l.shared[v]
	default:
		return place{register: nth*l.width + l.slots[v]}
	}
}

func (l *loop) runningTotal(nth int) place { return place{register: nth * l.width} }

const sliceSize, wordSize, floatSize = 24, 8, 4

// argument names an integer or a float in the frame, or with "ret" the result.
func (l *loop) argument(name string) string {
	offset := sliceSize * len(l.slices)
	if i := slices.Index(l.integers, name); i >= 0 {
		offset += wordSize * i
	} else if i := slices.Index(l.floats, name); i >= 0 {
		offset += wordSize*len(l.integers) + floatSize*i
	} else {
		offset = l.frameSize() - floatSize
	}
	return fmt.Sprintf("%s+%d(FP)", name, offset)
}

func (l *loop) frameSize() int {
	size := sliceSize*len(l.slices) + wordSize*len(l.integers) + floatSize*len(l.floats)
	if l.returnsTotal() {
		return (size+wordSize-1)/wordSize*wordSize + floatSize
	}
	return size
}

func (l *loop) cursor(name string) cursor {
	if name == l.bools {
		return cursor{slices.Index(l.slices, name), 1}
	}
	return cursor{slices.Index(l.slices, name), floatSize}
}

// streams lists the cursors that move along a row.
func (l *loop) streams() (cursors []cursor) {
	for _, name := range l.slices {
		if name != "totals" && !slices.ContainsFunc(l.order, func(v *value) bool { return v.op == opParameter && v.name == name }) {
			cursors = append(cursors, l.cursor(name))
		}
	}
	return cursors
}

func (l *loop) write() {
	t := l.target
	t.line("TEXT ·%s%s(SB), NOSPLIT, $0-%d", l.name, t.name(), l.frameSize())
	l.setUp()
	if l.integers == nil {
		t.loadWord(fmt.Sprintf("x_len+%d(FP)", sliceSize*l.cursor("x").general+wordSize), leftInRow)
		l.row()
	} else {
		l.rows()
	}
	if l.returnsTotal() {
		t.returnValue(l.mergeTotals(), l.argument("ret"))
	}
	t.ret()
}

func (l *loop) setUp() {
	for i, name := range l.slices {
		l.target.loadWord(fmt.Sprintf("%s_base+%d(FP)", name, sliceSize*i), i)
	}
	set := map[place]bool{}
	for _, v := range l.order {
		if at := l.place(v, 0); v.op == opConstant && !at.inMemory && !set[at] {
			set[at] = true
			l.target.setConstant(v.bits, at)
		} else if v.op == opParameter && slices.Contains(l.floats, v.name) {
			l.target.spreadArgument(l.argument(v.name), at)
		}
	}
}

func (l *loop) rows() {
	t := l.target
	t.loadWord(l.argument("rows"), rowsLeft)
	t.label("row")
	t.jumpIfFewer(rowsLeft, 1, "finish")
	t.loadWord(l.argument("columns"), leftInRow)
	for _, v := range l.order {
		if v.op == opParameter && slices.Contains(l.slices, v.name) {
			t.spreadElement(l.cursor(v.name), l.shared[v])
		}
	}
	l.row()
	if l.total != nil {
		t.storeElement(l.mergeTotals(), l.cursor("totals"))
		t.addTo(l.cursor("totals").general, floatSize)
	}
	for _, name := range l.slices {
		if slices.Contains(l.integers, name+"Skip") {
			t.skip(l.cursor(name), l.argument(name+"Skip"))
		}
	}
	t.addTo(rowsLeft, -1)
	t.jump("row")
	t.label("finish")
}

func (l *loop) row() {
	for nth := 0; l.total != nil && nth < l.copies; nth++ {
		l.target.setConstant(l.identity.bits, l.runningTotal(nth))
	}
	if l.copies > 1 {
		l.wholeVectors("unrolled", l.copies, "single")
	}
	l.wholeVectors("single", 1, "tail")
	l.target.label("tail")
	l.target.jumpIfFewer(leftInRow, 1, "done")
	l.target.beginTail(l.streams())
	l.body(1, true)
	l.target.endTail(l.streams(), "tail")
	l.target.label("done")
}

func (l *loop) wholeVectors(label string, copies int, next string) {
	t, elements := l.target, copies*l.target.lanes()
	t.label(label)
	t.jumpIfFewer(leftInRow, elements, next)
	l.body(copies, false)
	for _, at := range l.streams() {
		t.addTo(at.general, at.size*elements)
	}
	t.addTo(leftInRow, -elements)
	t.jump(label)
}

func (l *loop) body(copies int, partial bool) {
	for _, v := range l.order {
		for nth := range copies {
			l.evaluate(v, nth, partial)
		}
	}
	for nth := range copies {
		if l.result != nil {
			l.target.store(l.place(l.result, nth), l.cursor("dst"), nth, partial)
		}
		if l.total != nil {
			term := l.place(l.total.term, nth)
			if partial {
				l.target.padTail(term, l.place(l.identity, nth))
			}
			l.target.compute(l.total.merge, l.runningTotal(nth), l.runningTotal(nth), term)
		}
	}
}

func (l *loop) evaluate(v *value, nth int, partial bool) {
	switch v.op {
	case opConstant, opParameter:
	case opLoad:
		l.target.load(l.cursor(v.name), nth, l.place(v, nth), partial)
	default:
		var args []place
		for _, arg := range v.args {
			args = append(args, l.place(arg, nth))
		}
		l.target.compute(v.op, l.place(v, nth), args...)
	}
}

// mergeTotals returns the place whose first lane then has the row's total.
func (l *loop) mergeTotals() place {
	total, spare := l.runningTotal(0), l.place(l.total.term, 0)
	for distance := 1; distance < l.copies; distance *= 2 {
		for nth := 0; nth+distance < l.copies; nth += 2 * distance {
			l.target.compute(l.total.merge, l.runningTotal(nth), l.runningTotal(nth), l.runningTotal(nth+distance))
		}
	}
	for distance := l.target.lanes() / 2; distance > 0; distance /= 2 {
		l.target.swapLanes(total, spare, distance)
		l.target.compute(l.total.merge, total, total, spare)
	}
	return total
}
