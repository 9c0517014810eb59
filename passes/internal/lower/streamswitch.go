package lower

import (
	"strconv"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// SwitchToStreamSwitch takes the data out of branching. Each side of each predicate gets one StreamSwitch, and each
// output of a Switch becomes an Identity that this controls. A stream can then jump over a whole branch at once,
// and later passes see constants and shapes inside branches as plainly as outside.
func SwitchToStreamSwitch(g *graph.Graph, env *rewrite.Env) error {
	type condition struct {
		predicate graph.Port
		side      bool
	}
	gates := map[condition]*graph.Node{}
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	for _, n := range nodes {
		if !graph.Is[graph.Switch](n) {
			continue
		}
		data, predicate := n.In(0), n.In(1)
		for isBareIdentity(predicate.Node) {
			predicate = predicate.Node.In(0)
		}
		for index, side := range []bool{false, true} {
			if len(n.Out(index).Users()) == 0 {
				continue
			}
			key := condition{predicate, side}
			if gates[key] == nil {
				gates[key] = rewrite.Derive(g, n, "if_"+strconv.FormatBool(side), graph.StreamSwitch{Side: side}, predicate)
			}
			value := rewrite.Derive(g, n, strconv.FormatBool(side), graph.Identity{}, data).AddControl(gates[key]).AddControl(n.Controls()...)
			g.MoveUses(n.Out(index), value.Out(0))
		}
		// What is left serves control edges, for which a Switch is live whichever way it goes.
		n.Op = graph.Identity{}
		n.SetInputs(data)
		n.AddControl(predicate.Node)
	}
	g.Prune(g.Sink())
	return analysis.CheckBranchNesting(g, env.Limits)
}

// isBareIdentity is false for one that holds its value in a branch, or names it for an observer.
func isBareIdentity(n *graph.Node) bool {
	identity, ok := n.Op.(graph.Identity)
	return ok && identity.Value == "" && len(n.Controls()) == 0
}
