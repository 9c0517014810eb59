package passes

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
)

// skipUnread makes a NoOp of each pure node that others wait for and none reads. TensorFlow's optimizers leave
// many: they wait for all of a layer's gradients, even the one for the network's input.
func skipUnread(g *graph.Graph, _ *Config) error {
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	// What the user names as a target, alone or in a group, runs although nothing reads it.
	targets := map[*graph.Node]bool{g.Sink(): true}
	for _, n := range slices.Backward(nodes) {
		switch {
		case targets[n] && (n == g.Sink() || graph.Is[graph.NoOp](n)):
			for _, source := range n.Controls() {
				targets[source] = true
			}
		case !targets[n] && isPureOp(n) && !graph.Is[ops.EnsureShape](n) && !isRead(n):
			for _, p := range n.Inputs() {
				if !isPlainConst(p.Node) {
					n.AddControl(p.Node)
				}
			}
			n.Op = graph.NoOp{}
			n.SetInputs()
			n.SetDescs()
		}
	}
	g.Prune(g.Sink())
	return nil
}

func isRead(n *graph.Node) bool {
	return slices.ContainsFunc(n.Users(), func(user *graph.Node) bool {
		return slices.ContainsFunc(user.Inputs(), func(p graph.Port) bool { return p.Node == n })
	})
}
