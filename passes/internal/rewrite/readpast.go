package rewrite

import (
	"github.com/gerun/gerun/graph"
)

// ReadPast lets n read past identities and guarded constants, and takes over their control edges,
// so that it stays in its branch and its loop.
func ReadPast(g *graph.Graph, n *graph.Node) {
	for i, p := range n.Inputs() {
		source := p.Node
		if len(source.After()) > 0 || len(source.Controls()) > 0 && IgnoresDeadControls(n) {
			continue
		}
		switch {
		case graph.Is[graph.Identity](source):
			n.SetInput(i, source.In(0))
		case IsConst(source) && len(source.Controls()) > 0:
			n.SetInput(i, Derive(g, source, "value", source.Op).Out(0))
		default:
			continue
		}
		n.AddControl(source.Controls()...)
	}
	forwardControls(n)
}

// forwardControls replaces each control edge from a node that does no work by edges from that node's sources.
func forwardControls(n *graph.Node) {
	pending := n.Controls()
	n.ClearControls()
	for len(pending) > 0 {
		source := pending[0]
		pending = pending[1:]
		idle := graph.Is[graph.Identity](source) || IsConst(source) || graph.Is[graph.NoOp](source) && len(source.Controls()) <= 1
		if idle && len(source.After()) == 0 { // an edge that only orders must not come to carry deadness
			pending = append(pending, source.Sources()...)
		} else {
			n.AddControl(source)
		}
	}
}

// IgnoresDeadControls reports whether n only waits for its control inputs.
func IgnoresDeadControls(n *graph.Node) bool { return graph.IsMerge(n) || graph.Is[graph.NetOutput](n) }
