package integer

import (
	"math"
	"slices"
)

// Without VNNI, x86 multiplies bytes with VPMADDUBSW, which adds each two products in 16 bits and saturates. Widening
// those sums costs as much as making them. But the weights are known: a 16-bit sum is safe for every x while its
// positive weights total at most 128, and its negative ones too. So a panel's steps are sorted into runs that keep to
// that in every lane, and are widened once for each run. A step that is too heavy by itself is split into two halves.

// mostNarrowDepth is the longest sum whose steps a run can name.
const mostNarrowDepth = (math.MaxUint16 + 1) * stepDepth

// piece is a step, or a half of each of its weights.
type piece struct {
	step uint16
	part part
}

type part uint8

const (
	whole     part = iota
	lowerHalf      // rounded down
	upperHalf      // rounded up
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// keep reduces each weight to a part of it.
func (words stepWords) keep(p part) {
	if p == whole {
		return
	}
	for i := range words {
		for k, w := range words[i] {
			half := w>>1&^highBits | w&highBits
			if p == upperHalf {
				half = (half&^highBits + w&lowBits) ^ half&highBits
			}
			words[i][k] = half
		}
	}
}

// load has a byte for each 16-bit lane and each sign: the total size of those weights. It has room for 32 columns.
type load [4][4]uint64

// weigh sets l to a step's load, and reports whether that is under 128 throughout.
func (l *load) weigh(words stepWords) bool {
	var seen uint64
	for i := range words {
		for pair := range 2 {
			a, b := words[i][2*pair], words[i][2*pair+1]
			aSigns, bSigns := a>>7&lowBits, b>>7&lowBits
			aMask, bMask := aSigns<<8-aSigns, bSigns<<8-bSigns
			aNegative := aMask&^a + aSigns // at most 128, so that only two of those carry
			positive, negative := a&^aMask+b&^bMask, aNegative+bMask&^b+bSigns
			l[i][2*pair], l[i][2*pair+1] = positive, negative
			seen |= positive | negative | aNegative
		}
	}
	return seen&highBits == 0
}

// overflow is not zero if the total of two loads, each under 128, is not under that for eight of the columns.
func overflow(a, b *[4]uint64) uint64 {
	return ((a[0] + b[0]) | (a[1] + b[1]) | (a[2] + b[2]) | (a[3] + b[3])) & highBits
}

// longestRun gains all but a few percent of what longer ones could.
const longestRun = 15

type run struct {
	length int
	pieces [longestRun]piece
}

// runPlanner puts each piece in the first of the latest runs that has room for it.
type runPlanner struct {
	runs   []run
	loads  []load // of each run
	tries  int
	single []piece // those with room for no other
}

// plan returns the pieces of the panel that starts at a column, in order, and panel.runs for them.
func (r *runPlanner) plan(m *matrix, column int, words stepWords, thorough bool) (pieces []piece, runs []uint16) {
	r.runs, r.loads, r.single, r.tries = r.runs[:0], r.loads[:0], r.single[:0], 2
	if thorough {
		r.tries = 24
	}
	var l load
	for step := range ceilDiv(m.depth, stepDepth) {
		if m.read(words, step, column); l.weigh(words) {
			r.place(piece{uint16(step), whole}, &l, len(words))
			continue
		}
		for _, half := range [...]piece{{uint16(step), lowerHalf}, {uint16(step), upperHalf}} {
			m.read(words, step, column)
			if words.keep(half.part); l.weigh(words) {
				r.place(half, &l, len(words))
			} else {
				r.single = append(r.single, half) // two weights of 64, which is still safe
			}
		}
	}
	for _, p := range r.single {
		r.runs = append(r.runs, run{1, [longestRun]piece{p}})
	}
	return r.list()
}

func (r *runPlanner) place(p piece, l *load, words int) {
	for i := max(len(r.runs)-r.tries, 0); i < len(r.loads); i++ {
		total := &r.loads[i]
		if overflow(&total[0], &l[0])|overflow(&total[1], &l[1]) != 0 || words > 2 && overflow(&total[2], &l[2])|overflow(&total[3], &l[3]) != 0 {
			continue
		}
		if open := &r.runs[i]; open.length < longestRun {
			open.pieces[open.length] = p
			open.length++
			for j := range words {
				a, b := &total[j], &l[j]
				a[0], a[1], a[2], a[3] = a[0]+b[0], a[1]+b[1], a[2]+b[2], a[3]+b[3]
			}
			return
		}
	}
	r.runs, r.loads = append(r.runs, run{1, [longestRun]piece{p}}), append(r.loads, *l)
}

// list puts runs of one length together, so that the CPU predicts where each ends.
func (r *runPlanner) list() (pieces []piece, runs []uint16) {
	var lengths [longestRun + 1]bool
	steps := 0
	for i := range r.runs {
		steps += r.runs[i].length
		lengths[r.runs[i].length] = true
	}
	pieces, runs = make([]piece, 0, steps), make([]uint16, 0, len(r.runs)+1)
	for length, occurs := range slices.Backward(lengths[:]) {
		for i := 0; occurs && i < len(r.runs); i++ {
			if r.runs[i].length == length {
				pieces, runs = append(pieces, r.runs[i].pieces[:length]...), append(runs, uint16(length))
			}
		}
	}
	return pieces, append(runs, 0)
}
