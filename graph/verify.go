package graph

import (
	"fmt"
	"slices"
)

// Verify checks that every edge joins nodes of this graph, that each node has the inputs its op needs,
// and that the only cycles are loops.
func (g *Graph) Verify() error {
	for _, n := range g.nodes {
		if !n.Removed() {
			if err := g.verifyNode(n); err != nil {
				return n.Wrap(err)
			}
		}
	}
	if sinks := NodesOf[NetOutput](g); len(sinks) > 1 {
		return sinks[1].Errorf("is a second sink")
	}
	_, err := g.Sorted()
	return err
}

func (g *Graph) verifyNode(n *Node) error {
	if err := n.Op.Spec().CheckInputs(len(n.inputs)); err != nil {
		return err
	}
	for _, source := range n.Sources() {
		if source.graph != g {
			return fmt.Errorf("has an edge from %q, which is not in the graph", source.name)
		}
	}
	for _, p := range n.inputs {
		if p.Index < 0 || p.Index >= p.Node.NumOutputs() {
			return fmt.Errorf("reads output %d of %q, which has %d", p.Index, p.Node.name, p.Node.NumOutputs())
		}
	}
	if !IsMerge(n) && slices.ContainsFunc(n.inputs, func(p Port) bool { return Is[NextIteration](p.Node) }) {
		return fmt.Errorf("reads a NextIteration, which only a Merge may")
	}
	return nil
}

// CheckInputs returns an error unless the op takes that many data inputs.
func (s Spec) CheckInputs(count int) error {
	switch {
	case count >= s.Inputs && (s.Optional == Many || count <= s.Inputs+s.Optional):
		return nil
	case s.Optional == Many:
		return fmt.Errorf("%s takes at least %d inputs, got %d", s.Name, s.Inputs, count)
	case s.Optional > 0:
		return fmt.Errorf("%s takes %d to %d inputs, got %d", s.Name, s.Inputs, s.Inputs+s.Optional, count)
	default:
		return fmt.Errorf("%s takes %d inputs, got %d", s.Name, s.Inputs, count)
	}
}
