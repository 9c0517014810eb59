package passes

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// endOfSequenceAddControl makes sure that the step which finds the data exhausted has no effect. Every node
// that could otherwise start gets a control edge from every EndOfSequence; all others follow from those.
func endOfSequenceAddControl(g *graph.Graph, _ *Config) error {
	ends := graph.NodesOf[graph.EndOfSequence](g)
	if len(ends) == 0 {
		return nil
	}
	structure, err := analysis.Analyze(g)
	if err != nil {
		return err
	}
	// What an iterator itself needs must run ungated, so it does not hold back its other users either.
	needed := neededBy(ends, structure)
	holdsBack := func(p graph.Port) bool { return !analysis.DataLike(p.Node) && !needed[p.Node] }
	isCopy := func(n *graph.Node) bool { return graph.Is[graph.MemcpyAsync](n) }
	for _, n := range g.Nodes() {
		_, pinned := analysis.PinnedTo(n.Stream)
		if n.Stream != "" && !pinned || analysis.DataLike(n) || needed[n] || structure.Unit(n).Frame != structure.Root {
			continue
		}
		if !slices.ContainsFunc(n.Inputs(), holdsBack) || slices.ContainsFunc(n.Sources(), isCopy) {
			n.AddControl(ends...)
		}
	}
	return nil
}

// neededBy returns the nodes and all that they wait for. A loop counts as a whole, since it starts only when all its inputs have come.
func neededBy(nodes []*graph.Node, structure *analysis.Structure) map[*graph.Node]bool {
	needed, seen := map[*graph.Node]bool{}, map[*analysis.Unit]bool{}
	for pending := rewrite.Map(nodes, structure.Unit); len(pending) > 0; pending = pending[1:] {
		if u := pending[0]; !seen[u] {
			seen[u], pending = true, append(pending, u.Sources...)
			for _, n := range u.Nodes() {
				needed[n] = true
			}
		}
	}
	return needed
}
