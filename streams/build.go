package streams

import (
	"context"
	"errors"
	"runtime"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/plan"
)

// Build plans a graph that the passes have run on. It moves the weights that it packs from the graph's constants into
// the ops that read them. The graph can then be planned again, as for another device, and nothing is packed twice.
//
// All streams follow one order of the graph's nodes, so their waits cannot form a cycle.
func Build(ctx context.Context, g *graph.Graph, on *Device) (*Plan, error) {
	sink := g.Sink()
	if sink == nil {
		return nil, errors.New("the graph has no sink: run the passes first")
	}
	if err := prepare(ctx, g, min(on.Spec().Cores, runtime.GOMAXPROCS(0))); err != nil {
		return nil, err
	}
	structure, err := analysis.Analyze(g)
	if err != nil {
		return nil, err
	}
	p := &planner{
		Structure: structure,
		ctx:       ctx,
		plan:      &plan.Plan{Outputs: sink.Op.(graph.NetOutput).Outputs},
		mayBeDead: map[*graph.Node]bool{},
		tokens:    map[*graph.Node]bool{},
		inputs:    map[*graph.Node]int{},
		lanesByID: map[streamID]*lane{},
		tracks:    map[trackID]*track{},
		loops:     map[*analysis.Frame]*sharedLoop{},
		joins:     map[*analysis.Unit]*join{},
		copies:    map[crossing]plan.Slot{},
	}
	for _, n := range graph.NodesOf[graph.Input](g) {
		input := n.Op.(graph.Input)
		p.inputs[n] = len(p.plan.Inputs)
		p.plan.Inputs = append(p.plan.Inputs, plan.Input{Name: input.Name, Desc: input.Desc, Optional: len(n.Inputs()) > 0})
	}
	p.findTokens(structure.Root)
	p.schedule, err = assign(structure, (*device.Device)(on).Spec())
	if err != nil {
		return nil, err
	}
	p.lane(streamID{kind: plan.ComputeStream})
	p.connect(structure.Root)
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
	*schedule
	ctx       context.Context
	plan      *plan.Plan
	mayBeDead map[*graph.Node]bool
	tokens    map[*graph.Node]bool // some task must know whether it ran
	inputs    map[*graph.Node]int
	lanes     []*lane
	lanesByID map[streamID]*lane
	tracks    map[trackID]*track
	loops     map[*analysis.Frame]*sharedLoop
	joins     map[*analysis.Unit]*join // by their first merge
	copies    map[crossing]plan.Slot   // on the links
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

// hasTask reports whether u runs on one stream of its own choosing.
func hasTask(u *analysis.Unit) bool {
	return u.Loop != nil || !everywhere(u.Node) && !servesMerge(u.Node)
}
