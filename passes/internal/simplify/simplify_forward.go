package simplify

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// mostForwardedControls keeps control edges from multiplying as they are handed on from node to node.
const mostForwardedControls = 3

// joinControls prepares a node that its users will read past.
func (s *simplifier) joinControls(n *graph.Node) {
	if enter, ok := n.Op.(graph.Enter); ok && enter.Invariant && rewrite.IsPlainConst(n.In(0).Node) {
		s.admitConstant(n, enter)
	}
	if len(n.Controls()) > mostForwardedControls && (rewrite.IsConst(n) || graph.Is[graph.Identity](n)) {
		joined := rewrite.Derive(s.graph, n, "controls", graph.NoOp{}).AddControl(n.Controls()...)
		s.pin(joined)
		n.ClearControls()
		n.AddControl(joined)
	}
}

// admitConstant turns the Enter of a constant into that constant, tied to the loop by a control edge from a token that enters instead.
func (s *simplifier) admitConstant(n *graph.Node, enter graph.Enter) {
	gate := s.loopGates[enter.Frame]
	if gate == nil || len(n.Controls()) > 0 {
		token := rewrite.Derive(s.graph, n, "token", graph.Const{Value: tensor.Scalar(true)})
		gate = rewrite.Derive(s.graph, n, "gate", enter, token.Out(0)).AddControl(n.Controls()...)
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
