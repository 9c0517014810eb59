package classic

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Forest gives the scores [rows, Targets] that decision trees give to rows of features.
// They are float64 if the features are, and otherwise float32.
type Forest struct {
	Roots   []TreeLink
	Nodes   []TreeNode
	Leaves  [][]TreeVote
	Sets    [][]float64 // sorted
	Targets int
	Combine reduce.ReduceKind // the sum, mean, least or greatest of the votes
}

// TreeLink is the index of a node or, with its bits flipped, of a leaf.
type TreeLink int32

// TreeTest has a bit for each outcome, of comparing a feature with a node's value, that leads to the true branch.
type TreeTest uint8

// The outcomes. With TreeInSet, the node's value is the index of a set, and a member of that counts as equal.
const (
	TreeLess TreeTest = 1 << iota
	TreeEqual
	TreeGreater
	TreeMissing // NaN
	TreeInSet
)

// TreeNode is a branch in a tree.
type TreeNode struct {
	Value   float64
	Feature int32
	Next    [2]TreeLink // if false, and if true
	Test    TreeTest
}

// TreeVote is a leaf's weight for one target.
type TreeVote struct {
	Target int
	Weight float64
}

// Validate must accept a forest before it runs. It checks that every walk ends at a leaf.
func (o Forest) Validate() error {
	parents := make([]int, len(o.Nodes))
	links := slices.Clone(o.Roots)
	for _, n := range o.Nodes {
		if n.Feature < 0 {
			return fmt.Errorf("a node tests feature %d", n.Feature)
		}
		for _, link := range n.Next {
			links = append(links, link)
			if link >= 0 && int(link) < len(parents) {
				parents[link]++
			}
		}
	}
	if slices.ContainsFunc(links, func(link TreeLink) bool { return int(link) >= len(o.Nodes) || int(^link) >= len(o.Leaves) }) {
		return errors.New("a branch leads to a node that does not exist")
	}
	if slices.ContainsFunc(slices.Concat(o.Leaves...), func(v TreeVote) bool { return v.Target < 0 || v.Target >= o.Targets }) {
		return fmt.Errorf("a leaf votes for a target that is not among the %d", o.Targets)
	}
	if o.hasCycle(parents) {
		return errors.New("a tree's branches form a cycle")
	}
	return nil
}

// hasCycle takes away nodes that have no parents left, and reports whether any remain.
func (o Forest) hasCycle(parents []int) bool {
	var free []TreeLink
	for i, count := range parents {
		if count == 0 {
			free = append(free, TreeLink(i))
		}
	}
	for i := 0; i < len(free); i++ {
		for _, link := range o.Nodes[free[i]].Next {
			if link >= 0 {
				parents[link]--
				if parents[link] == 0 {
					free = append(free, link)
				}
			}
		}
	}
	return len(free) < len(o.Nodes)
}

func (Forest) Spec() graph.Spec { return graph.Spec{Name: "Forest", Inputs: 1, Outputs: 1} }

func (o Forest) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(scoreTypeOf(in[0].DType), in[0].Dim(0), o.Targets))
}

func scoreTypeOf(features tensor.DType) tensor.DType {
	if features == tensor.Float64 || features == tensor.Unknown {
		return features
	}
	return tensor.Float32
}

// treeWalkCost is roughly the nanoseconds from a root to a leaf.
const treeWalkCost = 30

func (o Forest) Cost(in, _ []graph.Desc) float64 {
	return treeWalkCost * float64(len(o.Roots)) * float64(max(in[0].Dim(0), 1))
}

// Prepare counts the features that the trees need.
func (o Forest) Prepare([]graph.Desc) (op.Kernel, []int) {
	k := &forestKernel{Forest: o}
	for _, n := range o.Nodes {
		k.features = max(k.features, int(n.Feature)+1)
	}
	return k, nil
}

func (o Forest) Run(c *op.Call) error {
	k, _ := o.Prepare(nil)
	return k.Run(c)
}

type forestKernel struct {
	Forest
	features int
}

func (k *forestKernel) Run(c *op.Call) error {
	x := c.In(0)
	if x.Rank() != 2 || x.Shape()[1] < k.features {
		return fmt.Errorf("want rows of at least %d features", k.features)
	}
	rows, width := x.Shape()[0], x.Shape()[1]
	y := c.Alloc(tensor.Float64, rows, k.Targets)
	features, scores := kit.AsFloat64(c, x), op.Values[float64](y)
	run := kit.NewPoller(c)
	c.Parallel(rows, treeWalkCost*len(k.Roots), func(lo, hi int) {
		const together = 64 // rows that go through one tree while it is in the cache
		for p := run; lo < hi; lo += together {
			end := min(lo+together, hi)
			k.score(&p, scores[lo*k.Targets:end*k.Targets], features[lo*width:], end-lo, width)
		}
	})
	c.Set(0, kit.AsType(c, y, scoreTypeOf(x.DType())))
	return nil
}

func (k *forestKernel) score(p *kit.Poller, scores, features []float64, rows, width int) {
	adds := k.Combine == reduce.ReduceSum || k.Combine == reduce.ReduceMean
	clear(scores)
	if !adds {
		kit.FillRun(scores, math.NaN()) // no vote yet
	}
	for _, root := range k.Roots {
		for row := range rows {
			leaf, depth := k.walk(root, features[row*width:])
			p.Spend(4*depth + len(k.Leaves[^leaf]) + 1)
			for _, vote := range k.Leaves[^leaf] {
				switch score := &scores[row*k.Targets+vote.Target]; {
				case adds:
					*score += vote.Weight
				case math.IsNaN(*score) || vote.Weight > *score == (k.Combine == reduce.ReduceMax):
					*score = vote.Weight
				}
			}
		}
	}
	for i, score := range scores {
		if k.Combine == reduce.ReduceMean {
			scores[i] /= float64(len(k.Roots))
		} else if !adds && math.IsNaN(score) {
			scores[i] = 0
		}
	}
}

// walk follows links to a leaf. It computes each turn, since the processor could not predict a jump.
func (k *forestKernel) walk(at TreeLink, features []float64) (leaf TreeLink, depth int) {
	bit := func(b bool) (n uint8) {
		if b {
			n = 1
		}
		return n
	}
	for ; at >= 0; depth++ {
		n := &k.Nodes[at]
		x, value := features[n.Feature], n.Value
		if n.Test >= TreeInSet {
			set := k.Sets[int(value)]
			value = set[min(sort.SearchFloat64s(set, x), len(set)-1)]
		}
		outcome := 3 - 2*bit(x <= value) - bit(x < value) - bit(x > value) // less 0, equal 1, greater 2, missing 3
		at = n.Next[n.Test>>(outcome&3)&1]
	}
	return at, depth
}
