package passes

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/flow"
	"github.com/gerun/gerun/internal/limit"
)

// checkLoopNesting refuses loops that the model wrote with Enter and Exit, if they nest too deeply.
// It comes before all passes, since finding a node's frame takes time in proportion to its depth.
func checkLoopNesting(g *graph.Graph, limits limit.Limits) error {
	if len(graph.NodesOf[graph.Enter](g)) <= limits.Nesting {
		return nil
	}
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	depths := map[*graph.Node]int{} // of each node's outputs
	for _, n := range nodes {
		depth := 0
		for _, source := range flow.Feeders(n) {
			depth = max(depth, depths[source])
		}
		switch n.Op.(type) {
		case graph.Enter:
			depth++
		case graph.Exit:
			depth--
		}
		if err := limits.CheckNesting(depth); err != nil {
			return n.Wrap(err)
		}
		depths[n] = depth
	}
	return nil
}
