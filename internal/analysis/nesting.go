package analysis

import (
	"errors"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
)

// CheckLoopNesting refuses loops that the model wrote with Enter and Exit, if they nest too deeply.
// It comes before all passes, since finding a node's frame takes time in proportion to its depth.
func CheckLoopNesting(g *graph.Graph, limits limit.Limits) error {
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
		for _, source := range Feeders(n) {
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

// CheckBranchNesting refuses a graph in which a node depends on too many StreamSwitch nodes, since finding and
// planning its guard takes time in proportion to their number. It leaves other faults for Analyze to report.
func CheckBranchNesting(g *graph.Graph, limits limit.Limits) error {
	if len(graph.NodesOf[graph.StreamSwitch](g)) <= limits.Nesting {
		return nil
	}
	if _, err := analyze(g, limits); errors.Is(err, limit.ErrExceeded) {
		return err
	}
	return nil
}
