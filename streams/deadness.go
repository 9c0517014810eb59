package streams

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
)

// findTokens works out which nodes may be dead, and which of those a control edge asks about.
func (p *planner) findTokens(frame *analysis.Frame) {
	for _, u := range frame.Units {
		if u.Loop != nil {
			p.findTokens(u.Loop)
			continue
		}
		n := u.Node
		switch o := n.Op.(type) {
		case graph.StreamSwitch:
			p.mayBeDead[n], p.tokens[n] = true, true
		case graph.Exit:
			p.mayBeDead[n] = true
		case graph.EndOfSequence:
		default:
			enter, enters := o.(graph.Enter)
			p.mayBeDead[n] = enters && !enter.Invariant || slices.ContainsFunc(analysis.Feeders(n), func(s *graph.Node) bool { return p.mayBeDead[s] })
		}
		for _, token := range p.needs(n) {
			p.tokens[token.node] = true
		}
	}
}

// needs returns the tokens that n's task must check. Those in its guard need none: the stream has jumped over it.
func (p *planner) needs(n *graph.Node) []value {
	if ignoresDeadControls(n) {
		return nil
	}
	var tokens []value
	for _, source := range n.Controls() {
		inGuard := graph.Is[graph.StreamSwitch](source) && p.Unit(source).Frame == p.Unit(n).Frame
		if p.mayBeDead[source] && !inGuard {
			tokens = append(tokens, value{source, tokenIndex})
		}
	}
	return tokens
}

func ignoresDeadControls(n *graph.Node) bool { return graph.IsMerge(n) || graph.Is[graph.NetOutput](n) }
