// Package simplify holds the passes that remove work: constants, dead branches, repeated and unread nodes.
package simplify

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// Graph removes dead branches, forwards identities and folds constants. Each of these exposes work for
// the others, so they share one sweep from the inputs to the sink, which then needs no repeating.
func Graph(g *graph.Graph, env *rewrite.Env) error {
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	s := &simplifier{
		graph: g, env: env, budget: env.Growth(g),
		dead: map[*graph.Node]bool{}, pins: map[*graph.Node][]*graph.Node{}, shapes: rewrite.PartialShapes{}, loopGates: map[string]*graph.Node{},
	}
	for _, n := range nodes {
		if err := s.visit(n); err != nil {
			return err
		}
	}
	g.Prune(g.Sink())
	if slices.ContainsFunc(nodes, analysis.IsLoopMerge) {
		return rewrite.InferShapes(g, env) // loops may now be seen to keep their shapes
	}
	rewrite.DescribeOutputs(g.Sink())
	return nil
}

type simplifier struct {
	graph *graph.Graph
	env   *rewrite.Env
	// dead holds the nodes that can never be live.
	dead map[*graph.Node]bool
	// pins has, for each node, the nodes that decide whether and when it runs: the branches, loops and state that it follows from.
	pins      map[*graph.Node][]*graph.Node
	shapes    rewrite.PartialShapes
	loopGates map[string]*graph.Node
	budget    *analysis.GrowthBudget
}

func (s *simplifier) visit(n *graph.Node) error {
	if err := s.env.Context.Err(); err != nil {
		return err
	}
	if err := s.removeDeadEdges(n); err != nil || s.dead[n] {
		return err
	}
	rewrite.ReadPast(s.graph, n)
	s.shapes.Infer(n)
	s.decideBranch(n)
	s.foldConstants(n)
	s.joinControls(n)
	s.pin(n)
	return nil
}

func (s *simplifier) pin(n *graph.Node) {
	var pins []*graph.Node
	switch n.Op.(type) {
	case graph.StreamSwitch, graph.Enter, graph.Exit, graph.Merge:
		pins = []*graph.Node{n}
	case graph.Input:
		if len(n.Sources()) > 0 {
			pins = []*graph.Node{n}
		}
	default:
		for _, source := range n.Sources() {
			pins = append(pins, s.pins[source]...)
		}
		pins = distinct(pins)
		if n.Op.Spec().Effect != graph.Pure || len(n.After()) > 0 || len(pins) > mostForwardedControls {
			pins = []*graph.Node{n}
		}
	}
	s.pins[n] = pins
}

func distinct(nodes []*graph.Node) []*graph.Node {
	seen := map[*graph.Node]bool{}
	return slices.DeleteFunc(nodes, func(n *graph.Node) bool {
		repeated := seen[n]
		seen[n] = true
		return repeated
	})
}
