package streams

import (
	"context"
	"errors"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/plan"
)

// Build plans a graph that the passes have run on. It takes the weights that it packs out of the graph, which
// can then still be looked at, but not run or planned again.
//
// All streams follow one order of the graph's nodes, so their waits cannot form a cycle.
func Build(ctx context.Context, g *graph.Graph, device *Device) (*Plan, error) {
	sink := g.Sink()
	if sink == nil {
		return nil, errors.New("the graph has no sink: run the passes first")
	}
	structure, err := analysis.Analyze(g)
	if err != nil {
		return nil, err
	}
	p := &planner{
		Structure: structure,
		ctx:       ctx,
		packing:   analysis.NewGrowthBudget(g, packedCopies),
		prepared:  map[graph.Port][]prepared{},
		plan:      &plan.Plan{Outputs: sink.Op.(graph.NetOutput).Outputs},
		mortal:    map[*graph.Node]bool{},
		tokens:    map[*graph.Node]bool{},
		inputs:    map[*graph.Node]int{},
		absorbed:  map[*graph.Node]int{},
		places:    map[*analysis.Unit]*place{},
	}
	for _, n := range graph.NodesOf[graph.Input](g) {
		input := n.Op.(graph.Input)
		p.inputs[n] = len(p.plan.Inputs)
		p.plan.Inputs = append(p.plan.Inputs, plan.Input{Name: input.Name, Desc: input.Desc, Optional: len(n.Inputs()) > 0})
	}
	p.findTokens(structure.Root)
	steps := order(structure.Root)
	p.assign(steps, device.Spec().Streams)
	p.addEvents(steps)
	for _, l := range p.lanes {
		if err := l.emitAll(); err != nil {
			return nil, err
		}
		l.planReleases()
		p.plan.Streams = append(p.plan.Streams, l.Stream)
	}
	return outline(p.plan), nil
}

// planner holds what the stages of Build share.
type planner struct {
	*analysis.Structure
	ctx      context.Context
	packing  *analysis.GrowthBudget
	prepared map[graph.Port][]prepared // by their largest constant
	plan     *plan.Plan
	mortal   map[*graph.Node]bool // may be dead
	tokens   map[*graph.Node]bool // some task must know whether it ran
	inputs   map[*graph.Node]int
	absorbed map[*graph.Node]int // by constant: the users that need it no more
	lanes    []*lane
	places   map[*analysis.Unit]*place // of the root frame's units
}

// value is an output of a node, or its token.
type value struct {
	node  *graph.Node
	index int
}

const tokenIndex = -1

// valueAt looks through the copy before a merge, which is a part of that merge's task.
func valueAt(p graph.Port) value {
	if servesMerge(p.Node) {
		p = p.Node.In(0)
	}
	return value{p.Node, p.Index}
}

// servesMerge reports whether n has no task of its own, because a merge's task does its work.
func servesMerge(n *graph.Node) bool {
	switch n.Op.(type) {
	case graph.StreamActive, graph.MemcpyAddrAsync:
		return true
	case graph.MemcpyAsync:
		return kindOf(n) != plan.CopyStream
	default:
		return false
	}
}

// everywhere reports whether each stream that needs n's value makes it for itself.
func everywhere(n *graph.Node) bool { return analysis.DataLike(n) && len(n.Sources()) == 0 }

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
			p.mortal[n], p.tokens[n] = true, true
		case graph.Exit:
			p.mortal[n] = true
		case graph.EndOfSequence:
		default:
			enter, enters := o.(graph.Enter)
			p.mortal[n] = enters && !enter.Invariant || slices.ContainsFunc(analysis.Feeders(n), func(s *graph.Node) bool { return p.mortal[s] })
		}
		for _, token := range p.needs(n) {
			p.tokens[token.node] = true
		}
	}
}

// needs returns the tokens that n's task must check. Those in its guard need none: the stream has jumped over it.
func (p *planner) needs(n *graph.Node) []value {
	if graph.IsMerge(n) || graph.Is[graph.NetOutput](n) {
		return nil
	}
	var tokens []value
	for _, source := range n.Controls() {
		inGuard := graph.Is[graph.StreamSwitch](source) && p.Unit(source).Frame == p.Unit(n).Frame
		if p.mortal[source] && !inGuard {
			tokens = append(tokens, value{source, tokenIndex})
		}
	}
	return tokens
}
