package passes

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/flow"
)

// simplify removes dead branches, forwards identities and folds constants. Each of these exposes work for
// the others, so they share one sweep from the inputs to the sink, which then needs no repeating.
func simplify(g *graph.Graph, c *Config) error {
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	s := &simplifier{
		graph: g, config: c, growthLeft: mostTotalGrowth,
		dead: map[*graph.Node]bool{}, pinned: map[*graph.Node]bool{}, loopGates: map[string]*graph.Node{},
	}
	for _, n := range nodes {
		if err := s.visit(n); err != nil {
			return err
		}
	}
	g.Prune(g.Sink())
	if slices.ContainsFunc(nodes, flow.IsLoopMerge) {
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
	// pinned holds the nodes that may be dead, run in a loop, or follow from state. An edge from one means more than its value.
	pinned     map[*graph.Node]bool
	loopGates  map[string]*graph.Node
	growthLeft int64
}

func (s *simplifier) visit(n *graph.Node) error {
	if err := s.config.context().Err(); err != nil {
		return err
	}
	if err := s.removeDeadEdges(n); err != nil || s.dead[n] {
		return err
	}
	s.forwardInputs(n)
	infer(n)
	s.decideBranch(n)
	s.foldConstants(n)
	s.joinControls(n)
	s.pin(n)
	return nil
}

func (s *simplifier) pin(n *graph.Node) {
	switch n.Op.(type) {
	case graph.StreamSwitch, graph.Enter:
		s.pinned[n] = true
	default:
		stateful := n.Op.Spec().Effect != graph.Pure && !graph.Is[graph.Input](n)
		s.pinned[n] = stateful || slices.ContainsFunc(n.Sources(), func(source *graph.Node) bool { return s.pinned[source] })
	}
}

// ignoresDeadControls reports whether n only waits for its control inputs.
func ignoresDeadControls(n *graph.Node) bool { return graph.IsMerge(n) || graph.Is[graph.NetOutput](n) }
