package main

// A place holds a vector: a register, or for a constant that gets none, memory.
type place struct {
	register int
	inMemory bool
	bits     uint32
}

// A cursor is a general register that points into a slice, whose elements take size bytes.
type cursor struct{ general, size int }

// The general registers, by purpose. The first four point into the slices.
const (
	leftInRow = 4 + iota
	rowsLeft
)

// A target spells steps in one instruction set. Arguments are given as the assembler names them.
type target interface {
	line(format string, args ...any)
	label(name string)
	name() string
	lanes() int
	// registers is how many vector registers a loop may use. Constants stay in memory if the target can read them there.
	registers() (count int, readsMemory bool)
	// overwritesFactor reports whether opMulAdd may be given a factor as the place for its result.
	overwritesFactor() bool

	loadWord(argument string, general int)
	setConstant(bits uint32, to place)
	spreadArgument(argument string, to place)
	spreadElement(at cursor, to place)
	jumpIfFewer(general, than int, label string)
	jump(label string)
	addTo(general, n int)
	skip(at cursor, argument string)

	// A partial load or store covers only the row's tail, or as much of it as the target takes in one turn.
	load(at cursor, vector int, to place, partial bool)
	store(from place, at cursor, vector int, partial bool)
	// compute may be given one of its arguments as the place for the result.
	compute(op opcode, to place, args ...place)

	beginTail(streams []cursor)
	// padTail sets the lanes of v that are past the tail.
	padTail(v, padding place)
	// endTail moves the cursors past the elements done, and jumps to again if there are more.
	endTail(streams []cursor, again string)
	// swapLanes exchanges lanes that are distance apart.
	swapLanes(from, to place, distance int)
	storeElement(from place, at cursor)
	returnValue(from place, argument string)
	ret()
}

// nextElement ends a tail that goes one element at a time.
func nextElement(t target, streams []cursor, again string) {
	for _, at := range streams {
		t.addTo(at.general, at.size)
	}
	t.addTo(leftInRow, -1)
	t.jump(again)
}
