package recurrent

import (
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
)

// A strand is some of a batch's sequences in one direction. Strands share nothing that changes, so each can have a core
// for all its steps. That pays where one step is too little work to share, or not much more.
const (
	// mostStrandRows is the largest batch for strands. A larger one has enough work in each step, and the
	// product of a part of it might take its sums in another order.
	mostStrandRows = 15
	// cachedStateWeights is how many weights every core can keep in its cache. With more, cores do better to take a share each.
	cachedStateWeights = 96 << 10
)

// strandCost is roughly the nanoseconds of one sequence in one direction.
func (s *cell) strandCost() int {
	return s.steps * s.kernel.kind.gates * s.hidden * (1 + s.hidden/32)
}

// strandsPerDirection is zero if the cores should share each step instead.
func (s *cell) strandsPerDirection(c *op.Call) int {
	cores, directions, weights := c.Cores(), s.kernel.directions(), s.kernel.kind.gates*s.hidden*s.hidden
	switch {
	case cores == 1 || s.batch > mostStrandRows || s.batch*weights > kit.MostUnpolled:
		return 0
	case s.batch*directions < 2 || c.Small(s.batch*directions*s.strandCost()):
		return 0
	case weights <= cachedStateWeights:
		return min(s.batch, cores/directions)
	case cores == directions:
		return 1
	default:
		return 0
	}
}

func (s *cell) runStrands(c *op.Call, perDirection int) {
	strands := make([]cell, 0, perDirection*s.kernel.directions())
	for d := range s.kernel.directions() {
		s.beginDirection(c, d)
		for i := range perDirection {
			strands = append(strands, s.strand(i*s.batch/perDirection, (i+1)*s.batch/perDirection))
		}
	}
	c.Parallel(len(strands), s.batch*s.strandCost()/perDirection, func(lo, hi int) {
		for _, strand := range strands[lo:hi] { // a copy, which shares no cache line with another core's
			strand.runSteps(nil)
		}
	})
}

// strand returns a cell for the sequences from first up to end, which keeps to one core.
func (s *cell) strand(first, end int) cell {
	part := *s
	part.first, part.rows, part.spare = first, end-first, s.spare[first*s.hidden:]
	for _, m := range []*stateProduct{&part.early, &part.last} {
		m.Rows, m.alone = part.rows, true
		m.Split(1)
	}
	return part
}
