package passes

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
)

// simplify removes dead branches, forwards identities and folds constants. Each of these exposes work for
// the others, so they share one sweep from the inputs to the sink, which then needs no repeating.
func simplify(g *graph.Graph, c *Config) error {
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	s := &simplifier{
		graph: g, config: c, budget: c.growth(g),
		dead: map[*graph.Node]bool{}, pins: map[*graph.Node][]*graph.Node{}, shapes: partialShapes{}, loopGates: map[string]*graph.Node{},
	}
	for _, n := range nodes {
		if err := s.visit(n); err != nil {
			return err
		}
	}
	g.Prune(g.Sink())
	if slices.ContainsFunc(nodes, analysis.IsLoopMerge) {
		return inferShapes(g, c) // loops may now be seen to keep their shapes
	}
	describeOutputs(g.Sink())
	return nil
}

type simplifier struct {
	graph  *graph.Graph
	config *Config
	// dead holds the nodes that can never be live.
	dead map[*graph.Node]bool
	// pins has, for each node, the nodes that decide whether and when it runs: the branches, loops and state that it follows from.
	pins      map[*graph.Node][]*graph.Node
	shapes    partialShapes
	loopGates map[string]*graph.Node
	budget    *analysis.GrowthBudget
}

func (s *simplifier) visit(n *graph.Node) error {
	if err := s.config.context().Err(); err != nil {
		return err
	}
	if err := s.removeDeadEdges(n); err != nil || s.dead[n] {
		return err
	}
	readPast(s.graph, n)
	s.shapes.infer(n)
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
		if pins = distinct(pins); n.Op.Spec().Effect != graph.Pure || len(n.After()) > 0 || len(pins) > mostForwardedControls {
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

// ignoresDeadControls reports whether n only waits for its control inputs.
func ignoresDeadControls(n *graph.Node) bool { return graph.IsMerge(n) || graph.Is[graph.NetOutput](n) }
