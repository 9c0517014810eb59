package passes

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/tensor"
)

// mostForwardedControls keeps control edges from multiplying as they are handed on from node to node.
const mostForwardedControls = 3

// readPast lets n read past identities and guarded constants, and takes over their control edges,
// so that it stays in its branch and its loop.
func readPast(g *graph.Graph, n *graph.Node) {
	for i, p := range n.Inputs() {
		source := p.Node
		if len(source.After()) > 0 || len(source.Controls()) > 0 && ignoresDeadControls(n) {
			continue
		}
		switch {
		case graph.Is[graph.Identity](source):
			n.SetInput(i, source.In(0))
		case isConst(source) && len(source.Controls()) > 0:
			n.SetInput(i, derive(g, source, "value", source.Op).Out(0))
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
		idle := graph.Is[graph.Identity](source) || isConst(source) || graph.Is[graph.NoOp](source) && len(source.Controls()) <= 1
		if idle && len(source.After()) == 0 { // an edge that only orders must not come to carry deadness
			pending = append(pending, source.Sources()...)
		} else {
			n.AddControl(source)
		}
	}
}

// joinControls prepares a node that its users will read past.
func (s *simplifier) joinControls(n *graph.Node) {
	if enter, ok := n.Op.(graph.Enter); ok && enter.Invariant && isPlainConst(n.In(0).Node) {
		s.admitConstant(n, enter)
	}
	if len(n.Controls()) > mostForwardedControls && (isConst(n) || graph.Is[graph.Identity](n)) {
		joined := derive(s.graph, n, "controls", graph.NoOp{}).AddControl(n.Controls()...)
		s.pin(joined)
		n.ClearControls()
		n.AddControl(joined)
	}
}

// admitConstant turns the Enter of a constant into that constant, tied to the loop by a control edge from a token that enters instead.
func (s *simplifier) admitConstant(n *graph.Node, enter graph.Enter) {
	gate := s.loopGates[enter.Frame]
	if gate == nil || len(n.Controls()) > 0 {
		token := derive(s.graph, n, "token", graph.Const{Value: tensor.Scalar(true)})
		gate = derive(s.graph, n, "gate", enter, token.Out(0)).AddControl(n.Controls()...)
		s.pin(gate)
		if len(n.Controls()) == 0 {
			s.loopGates[enter.Frame] = gate
		}
	}
	n.Op = n.In(0).Node.Op
	n.SetInputs()
	n.ClearControls()
	n.AddControl(gate)
}

// isConst reports whether n is a constant whose value passes may rely on.
func isConst(n *graph.Node) bool {
	constant, ok := n.Op.(graph.Const)
	return ok && !constant.Fresh
}

// isPlainConst reports whether n is a constant that is live everywhere.
func isPlainConst(n *graph.Node) bool { return isConst(n) && len(n.Controls())+len(n.After()) == 0 }
