package simplify

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// SkipUnread makes a NoOp of each pure node that others wait for and none reads. TensorFlow's optimizers leave
// many: they wait for all of a layer's gradients, even the one for the network's input.
func SkipUnread(g *graph.Graph, _ *rewrite.Env) error {
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	// What the user names as a target, alone or in a group, runs although nothing reads it.
	sink := g.Sink()
	targets, read := map[*graph.Node]bool{sink: true}, map[*graph.Node]bool{}
	for _, n := range slices.Backward(nodes) {
		if n == sink || targets[n] && graph.Is[graph.NoOp](n) {
			for _, source := range n.Controls() {
				targets[source] = true
			}
		}
		if !targets[n] && !read[n] && rewrite.IsPureOp(n) && !graph.Is[array.EnsureShape](n) {
			onlyWait(n)
		}
		for _, p := range n.Inputs() {
			read[p.Node] = true
		}
	}
	g.Prune(sink)
	return nil
}

// onlyWait makes n a NoOp that is live and ready just when n would have been.
func onlyWait(n *graph.Node) {
	for _, p := range n.Inputs() {
		if !rewrite.IsPlainConst(p.Node) {
			n.AddControl(p.Node)
		}
	}
	n.Op = graph.NoOp{}
	n.SetInputs()
	n.SetDescs()
}
