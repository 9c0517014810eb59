package vision

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// candidate packs a box's score and index so that the best sorts first, and of equals the lowest index.
type candidate uint64

func newCandidate(score float32, index int) candidate {
	return candidate(flipScore(math.Float32bits(score+0)))<<32 | candidate(index) // adding 0 turns -0 into 0
}

// flipScore turns a float's bits into a key that falls as the float rises, and back.
func flipScore(bits uint32) uint32 {
	if bits <= math.MaxInt32 {
		return bits ^ math.MaxInt32
	}
	return bits
}

func (k candidate) index() int     { return int(k & math.MaxInt32) }
func (k candidate) score() float32 { return math.Float32frombits(flipScore(uint32(k >> 32))) }

func allocCandidates(c *op.Call, n int) []candidate {
	keys := op.Values[uint64](c.Alloc(tensor.Uint64, n))
	return unsafe.Slice((*candidate)(unsafe.SliceData(keys)), n)
}

// suppressor is greedy non-maximum suppression, with room for one list of boxes at a time.
type suppressor struct {
	most                    int
	mostOverlap, leastScore float32
	centered                bool
	room, ranked            []candidate
	kept                    kernels.Boxes
	poller                  kit.Poller
}

func newSuppressor(c *op.Call, n, most int, mostOverlap, leastScore *tensor.Tensor) suppressor {
	s := suppressor{poller: kit.NewPoller(c), most: min(most, n), mostOverlap: scalarOr(c, mostOverlap, 0), leastScore: scalarOr(c, leastScore, float32(math.Inf(-1)))}
	if !(s.mostOverlap >= 0 && s.mostOverlap <= 1) {
		op.Check(fmt.Errorf("the overlap threshold %v is not between 0 and 1", s.mostOverlap))
	}
	if n > math.MaxInt32 {
		op.Check(errors.New("there are too many boxes"))
	}
	s.room, s.kept = allocCandidates(c, n), kernels.NewBoxes(op.Values[float32](c.Alloc(tensor.Float32, kernels.BoxesRoom(s.most))))
	return s
}

// rank sorts the boxes that score well enough. Their scores lie step apart.
func (s *suppressor) rank(scores []float32, step int) {
	count := 0
	for i := range s.room {
		if score := scores[i*step]; score > s.leastScore {
			s.room[count] = newCandidate(score, i)
			count++
		}
	}
	s.poller.Spend(len(s.room))
	s.ranked = s.room[:count]
	kit.SortNumbers(&s.poller, s.ranked)
}

func (s *suppressor) boundsOf(box []float32) kernels.Box {
	b := kernels.Box{min(box[0], box[2]), min(box[1], box[3]), max(box[0], box[2]), max(box[1], box[3])}
	if s.centered {
		b = kernels.Box{box[0] - box[2]/2, box[1] - box[3]/2, box[0] + box[2]/2, box[1] + box[3]/2}
	}
	b[4] = (b[2] - b[0]) * (b[3] - b[1])
	return b
}

// keep returns the ranked boxes that overlap no better one too much. Their coordinates lie step apart.
func (s *suppressor) keep(boxes []float32, step int) []candidate {
	s.kept.Clear()
	kept := s.ranked[:0]
	for _, k := range s.ranked {
		if len(kept) == s.most {
			break
		}
		s.poller.Spend(kit.ScatteredCost + len(kept))
		if b := s.boundsOf(boxes[k.index()*step:]); !s.kept.AnyOverlaps(&b, s.mostOverlap) {
			s.kept.Add(&b)
			kept = append(kept, k)
		}
	}
	return kept
}

// keepSoftly takes the best box again and again, each time lowering the scores of those that it overlaps.
func (s *suppressor) keepSoftly(boxes []float32, sigma float32) []candidate {
	left, count := s.ranked, 0
	for ; count < s.most && len(left) > 0; count++ {
		at := slices.Index(left, slices.Min(left))
		left[0], left[at] = left[at], left[0]
		best, rest := s.boundsOf(boxes[left[0].index()*4:]), left[1:]
		left = rest[:0]
		for _, k := range rest {
			s.poller.Spend(kit.FormulaCost)
			b, score := s.boundsOf(boxes[k.index()*4:]), k.score()
			if overlap := b.Overlap(&best); overlap > 0 {
				score *= float32(math.Exp(float64(-0.5 / sigma * overlap * overlap)))
			}
			if score > s.leastScore {
				left = append(left, newCandidate(score, k.index()))
			}
		}
	}
	return s.ranked[:count]
}
