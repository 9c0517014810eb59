package classic

import (
	"math"

	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/reduce"
)

// leafVotes turns the leaves that rows reach into their scores. Trees vote in order, so a row's scores do not depend on its batch.
type leafVotes struct {
	// The votes of leaf i are all[first[i]:first[i+1]].
	all   []TreeVote
	first []int32
	// single says that each leaf has one vote, which is added.
	single bool

	combine        reduce.ReduceKind
	trees, targets int
}

func newLeafVotes(f Forest) leafVotes {
	v := leafVotes{first: []int32{0}, combine: f.Combine, trees: len(f.Roots), targets: f.Targets}
	v.single = v.adds()
	for _, votes := range f.Leaves {
		for _, vote := range votes {
			// A classifier lists every class in every leaf, mostly with nothing to add.
			if vote.Weight != 0 || len(votes) == 1 || !v.adds() {
				v.all = append(v.all, vote)
			}
		}
		v.single = v.single && len(v.all) == len(v.first)
		v.first = append(v.first, int32(len(v.all)))
	}
	return v
}

func (v *leafVotes) adds() bool {
	return v.combine == reduce.ReduceSum || v.combine == reduce.ReduceMean
}

func (v *leafVotes) of(leaf int32) []TreeVote { return v.all[v.first[leaf]:v.first[leaf+1]] }

func (v *leafVotes) begin(scores []float64) {
	if v.adds() {
		clear(scores)
	} else {
		kit.FillRun(scores, math.NaN()) // no vote yet
	}
}

// count takes the votes of some leaves, which are [trees][rows], and returns roughly the nanoseconds that it took.
func (v *leafVotes) count(scores []float64, leaves []int32) (cost int) {
	if v.single {
		addVotes(scores, v.targets, v.all, leaves)
		return len(leaves)
	}
	row, adds := 0, v.adds()
	for _, leaf := range leaves {
		votes := v.of(leaf)
		for _, vote := range votes {
			switch score := &scores[row+vote.Target]; {
			case adds:
				*score += vote.Weight
			case math.IsNaN(*score) || vote.Weight > *score == (v.combine == reduce.ReduceMax):
				*score = vote.Weight
			}
		}
		cost += 1 + len(votes)
		if row += v.targets; row == len(scores) {
			row = 0
		}
	}
	return cost
}

func addVotes(scores []float64, targets int, votes []TreeVote, leaves []int32) {
	row := 0
	for _, leaf := range leaves {
		scores[row+votes[leaf].Target] += votes[leaf].Weight
		if row += targets; row == len(scores) {
			row = 0
		}
	}
}

func (v *leafVotes) end(scores []float64) {
	for i, score := range scores {
		if v.combine == reduce.ReduceMean {
			scores[i] /= float64(v.trees)
		} else if !v.adds() && math.IsNaN(score) {
			scores[i] = 0
		}
	}
}
