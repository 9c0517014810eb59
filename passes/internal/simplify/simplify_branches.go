package simplify

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// decideBranch settles a StreamSwitch whose predicate is a constant.
func (s *simplifier) decideBranch(n *graph.Node) {
	gate, ok := n.Op.(graph.StreamSwitch)
	if !ok || !rewrite.IsPlainConst(n.In(0).Node) {
		return
	}
	switch side, err := analysis.Truth(n.In(0).Desc().Value); {
	case err != nil: // left for the run to report
	case side == gate.Side:
		n.Op = graph.NoOp{}
		n.SetInputs()
	default:
		s.dead[n] = true
	}
}

// removeDeadEdges marks n dead if its inputs make it so. Merges and the sink drop their dead edges
// instead, which leaves the dead nodes to be pruned.
func (s *simplifier) removeDeadEdges(n *graph.Node) error {
	isDead := func(source *graph.Node) bool { return s.dead[source] }
	if !rewrite.IgnoresDeadControls(n) {
		s.dead[n] = slices.ContainsFunc(analysis.Feeders(n), isDead)
		return nil
	}
	for _, source := range n.Controls() {
		if s.dead[source] {
			n.RemoveControl(source)
		}
	}
	deadInput := slices.IndexFunc(n.Inputs(), func(p graph.Port) bool { return s.dead[p.Node] })
	switch {
	case deadInput < 0:
	case graph.IsMerge(n):
		s.narrowMerge(n)
	default:
		return n.In(deadInput).Node.Wrap(analysis.ErrDeadOutput)
	}
	return nil
}

func (s *simplifier) narrowMerge(merge *graph.Node) {
	live := slices.DeleteFunc(slices.Clone(merge.Inputs()), func(p graph.Port) bool { return s.dead[p.Node] })
	switch {
	case !slices.ContainsFunc(live, func(p graph.Port) bool { return !graph.Is[graph.NextIteration](p.Node) }):
		s.dead[merge] = true
	case len(live) == 1 && len(merge.Controls()) == 0:
		position := tensor.Scalar(int32(slices.Index(merge.Inputs(), live[0])))
		index := rewrite.Derive(s.graph, merge, "index", graph.Const{Value: position}).AddControl(live[0].Node)
		s.pin(index)
		s.graph.MoveUses(merge.Out(1), index.Out(0))
		merge.Op = graph.Identity{}
		merge.SetInputs(live...)
	case len(merge.Out(1).Users()) == 0: // else the inputs must keep their positions
		merge.SetInputs(live...)
	}
}
