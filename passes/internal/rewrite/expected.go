package rewrite

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
)

// InferExpected works out the shapes of a typical run, from those that are expected of the graph's inputs and iterators.
// It works on a copy, since such shapes are only guesses, on which no pass may rely. It returns nil if none is expected.
func InferExpected(g *graph.Graph) map[*graph.Node][]graph.Desc {
	nodes := g.Nodes()
	if !slices.ContainsFunc(nodes, func(n *graph.Node) bool { return n.Expected != nil }) {
		return nil
	}
	typical := g.Clone()
	copies := typical.Nodes()
	for _, n := range copies {
		if n.Expected == nil {
			continue
		}
		switch o := n.Op.(type) {
		case graph.Input:
			n.Op = graph.Input{Name: o.Name, Desc: n.Expected[0]}
			n.SetInputs()
		case dataset.IteratorGetNext:
			n.Op = dataset.IteratorGetNext{Descs: n.Expected}
		}
	}
	if InferShapes(typical, nil) != nil {
		return nil // the pass that meets the fault will report it
	}
	expected := make(map[*graph.Node][]graph.Desc, len(nodes))
	for i, n := range nodes {
		if graph.Is[graph.Const](n) {
			continue
		}
		for _, p := range n.Outs() {
			expected[n] = append(expected[n], moreCertain(copies[i].Out(p.Index).Desc(), p.Desc()))
		}
	}
	return expected
}

// ExpectShapes records on each node what InferExpected finds, for the planner.
func ExpectShapes(g *graph.Graph, _ *Env) error {
	for n, descs := range InferExpected(g) {
		n.Expected = descs
	}
	return nil
}
