package classic

import (
	"errors"
	"fmt"
	"slices"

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
const treeWalkCost = 20

func (o Forest) Cost(in, _ []graph.Desc) float64 {
	return treeWalkCost * float64(len(o.Roots)) * float64(max(in[0].Dim(0), 1))
}

// Prepare turns every test into the one form that walks and sieves need.
func (o Forest) Prepare(in []graph.Desc) (op.Kernel, []int) {
	return newForestKernel(o, in[0].DType), nil
}

func (o Forest) Run(c *op.Call) error { return newForestKernel(o, c.In(0).DType()).Run(c) }
