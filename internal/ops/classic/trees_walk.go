package classic

import (
	"fmt"
	"math"

	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// together is how many walks go down their trees side by side. One alone would spend its time waiting for each node to load.
const together = 32

type forestKernel struct {
	roots     []TreeLink
	nodes     rangeNodes
	firstLeaf TreeLink
	// The votes of leaf i are votes[firstVotes[i]:firstVotes[i+1]].
	votes      []TreeVote
	firstVotes []int32
	combine    reduce.ReduceKind

	features, targets int
}

func newForestKernel(f Forest) *forestKernel {
	k := &forestKernel{firstVotes: []int32{0}, combine: f.Combine, targets: f.Targets}
	k.nodes, k.roots, k.firstLeaf = rangesOf(f)
	for _, n := range f.Nodes {
		k.features = max(k.features, int(n.Feature)+1)
	}
	for _, votes := range f.Leaves {
		k.votes = append(k.votes, votes...)
		k.firstVotes = append(k.firstVotes, int32(len(k.votes)))
	}
	return k
}

func (k *forestKernel) Run(c *op.Call) error {
	x := c.In(0)
	if x.Rank() != 2 || x.Shape()[1] < k.features {
		return fmt.Errorf("want rows of at least %d features", k.features)
	}
	rows, width, stride := x.Shape()[0], x.Shape()[1], max(k.features, 1)
	y := c.Alloc(tensor.Float64, rows, k.targets)
	features, keys, scores := kit.AsFloat64(c, x), op.Values[uint64](c.Alloc(tensor.Uint64, rows, stride)), op.Values[float64](y)
	run := kit.NewPoller(c)
	c.Parallel(rows, treeWalkCost*len(k.roots)+stride, func(lo, hi int) {
		const block = 8 * together // rows that go through a tree while it is in the cache
		for row := lo; row < hi; row++ {
			for i, feature := range features[row*width:][:k.features] {
				keys[row*stride+i] = keyOf(feature)
			}
		}
		for p := run; lo < hi; lo += block {
			end := min(lo+block, hi)
			k.score(&p, scores[lo*k.targets:end*k.targets], keys[lo*stride:], end-lo, stride)
		}
	})
	c.Set(0, kit.AsType(c, y, scoreTypeOf(x.DType())))
	return nil
}

// walk is one row's way down one tree.
type walk struct {
	at   TreeLink
	row  int32 // in its block
	keys int   // where the row's start
}

func (k *forestKernel) score(p *kit.Poller, scores []float64, keys []uint64, rows, stride int) {
	adds := k.combine == reduce.ReduceSum || k.combine == reduce.ReduceMean
	clear(scores)
	if !adds {
		kit.FillRun(scores, math.NaN()) // no vote yet
	}
	var walks [together]walk
	for tree, row := 0, 0; tree < len(k.roots); {
		count := 0
		for ; count < together && tree < len(k.roots); count++ {
			walks[count] = walk{k.roots[tree], int32(row), row * stride}
			row++
			if row == rows {
				tree, row = tree+1, 0
			}
		}
		for k.nodes.descend(walks[:count], keys) < k.firstLeaf {
			p.Spend(8 * count)
		}
		p.Spend(count + k.vote(scores, walks[:count], adds))
	}
	for i, score := range scores {
		if k.combine == reduce.ReduceMean {
			scores[i] /= float64(len(k.roots))
		} else if !adds && math.IsNaN(score) {
			scores[i] = 0
		}
	}
}

// descend takes each walk two levels down, and returns the least node that they have reached.
// Inlined in its caller, it would run out of registers.
//
//go:noinline
func (r rangeNodes) descend(walks []walk, keys []uint64) TreeLink {
	least := TreeLink(math.MaxInt32)
	for i := range walks {
		w := &walks[i]
		w.at = r[r[w.at].follow(keys, w.keys)].follow(keys, w.keys)
		least = min(least, w.at)
	}
	return least
}

// follow computes its turn, since the processor could not predict a jump.
func (n *rangeNode) follow(keys []uint64, row int) TreeLink {
	side := 0
	if keys[row+int(n.feature)]-n.first <= n.span {
		side = 1
	}
	return n.next[side]
}

// vote counts the votes of the leaves that some walks have reached, and returns how many there were.
func (k *forestKernel) vote(scores []float64, walks []walk, adds bool) (count int) {
	for _, w := range walks {
		leaf := w.at - k.firstLeaf
		votes, row := k.votes[k.firstVotes[leaf]:k.firstVotes[leaf+1]], scores[int(w.row)*k.targets:]
		for _, vote := range votes {
			switch score := &row[vote.Target]; {
			case adds:
				*score += vote.Weight
			case math.IsNaN(*score) || vote.Weight > *score == (k.combine == reduce.ReduceMax):
				*score = vote.Weight
			}
		}
		count += len(votes)
	}
	return count
}
