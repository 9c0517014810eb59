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
type load [16]uint64

// weigh sets l to a step's load, and reports whether that is under 128 throughout.
func (l *load) weigh(words stepWords) bool {
	var seen uint64
	for i := range words {
		var positive, negative [stepDepth]uint64
		for k, w := range words[i] {
			signs := w >> 7 & lowBits
			positive[k], negative[k] = w&^(signs*0xff), ^w&(signs*0xff)+signs
			seen |= negative[k]
		}
		l[4*i], l[4*i+1] = positive[0]+positive[1], positive[2]+positive[3]
		l[4*i+2], l[4*i+3] = negative[0]+negative[1], negative[2]+negative[3]
		seen |= l[4*i] | l[4*i+1] | l[4*i+2] | l[4*i+3]
	}
	return seen&highBits == 0
}

// take adds another load if the total stays under 128. Both must be under that.
func (l *load) take(other *load, words int) bool {
	for i := range words {
		a, b := (*[4]uint64)(l[4*i:]), (*[4]uint64)(other[4*i:])
		if ((a[0]+b[0])|(a[1]+b[1])|(a[2]+b[2])|(a[3]+b[3]))&highBits != 0 {
			return false
		}
	}
	for i := range 4 * words {
		l[i] += other[i]
	}
	return true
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
	for i := max(len(r.runs)-r.tries, 0); i < len(r.runs); i++ {
		if open := &r.runs[i]; open.length < longestRun && r.loads[i].take(l, words) {
			open.pieces[open.length] = p
			open.length++
			return
		}
	}
	r.runs, r.loads = append(r.runs, run{1, [longestRun]piece{p}}), append(r.loads, *l)
}

// list puts runs of one length together, so that the CPU predicts where each ends.
func (r *runPlanner) list() (pieces []piece, runs []uint16) {
	slices.SortStableFunc(r.runs, func(a, b run) int { return b.length - a.length })
	steps := 0
	for i := range r.runs {
		steps += r.runs[i].length
	}
	pieces, runs = make([]piece, 0, steps), make([]uint16, 0, steps+len(r.runs)+1)
	for _, next := range r.runs {
		pieces, runs = append(pieces, next.pieces[:next.length]...), append(runs, uint16(next.length))
		for _, p := range next.pieces[:next.length] {
			runs = append(runs, p.step)
		}
	}
	return pieces, append(runs, 0)
}
