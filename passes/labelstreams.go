package passes

import (
	"cmp"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
)

// labelStreams gives one label to all of each outermost conditional or loop. It then lives on one stream,
// where a branch is a jump and a turn sends no event. The planner places the other nodes by their cost.
func labelStreams(g *graph.Graph, _ *Config) error {
	structure, err := analysis.Analyze(g)
	if err != nil {
		return err
	}
	for _, u := range structure.Root.Units {
		label := regionLabel(structure, u)
		for _, n := range u.Nodes() {
			n.Stream = cmp.Or(n.Stream, label)
		}
	}
	return nil
}

func regionLabel(structure *analysis.Structure, u *analysis.Unit) string {
	branchOn := func(gate *graph.Node) string { return "branch/" + gate.In(0).String() }
	switch n := u.Node; {
	case u.Guard.Depth > 0:
		return branchOn(u.Guard.Switches()[0].Node)
	case u.Loop != nil:
		return "loop/" + u.Loop.Name
	case graph.Is[graph.Enter](n):
		return "loop/" + structure.OutputFrame(n).Name
	case graph.Is[graph.StreamSwitch](n):
		return branchOn(n)
	case graph.IsMerge(n):
		for _, p := range n.Inputs() {
			if guard := structure.Unit(p.Node).In(structure.Root).Guard; guard.Depth > 0 {
				return branchOn(guard.Switches()[0].Node)
			}
		}
	}
	return ""
}
