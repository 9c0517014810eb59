package streams

import (
	"strconv"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/plan"
)

// Costs are in floating-point operations, of which a core does about fifty a nanosecond.
const (
	// hopCost is the delay of an event, with the cache misses of moving a tensor to another core.
	hopCost = 200_000
	// leastSideCost is the work that pays for going to another stream and back.
	leastSideCost = 10 * hopCost
	// assumedTurns stands for the length of a loop, which is not known.
	assumedTurns = 32
)

// place is where a unit of the root frame runs.
type place struct {
	step
	lane     *lane
	position int
	finish   float64 // estimated
	waits    []plan.Task
	signals  []plan.Task
	// clock has, for each other lane, how many of its places are known to be done when this one is.
	clock []int
}

func kindOf(n *graph.Node) plan.StreamKind {
	switch o := n.Op.(type) {
	case dataset.IteratorGetNext:
		if o.Staged {
			return plan.FetchStream
		}
	case dataset.FetchAhead:
		return plan.FetchStream
	case graph.MemcpyAsync:
		if kindOf(n.In(0).Node) == plan.FetchStream {
			return plan.CopyStream
		}
	case graph.EndOfSequence:
		return plan.EndStream
	}
	return plan.ComputeStream
}

// assign puts each step on a lane. Steps with one label stay together. Others follow their latest source,
// unless they begin enough work to pay for the hop to a lane that is free sooner.
func (p *planner) assign(steps []step, mostStreams int) {
	costs, ahead := workAhead(steps)
	labelled := map[string]*lane{}
	compute := []*lane{p.addLane("compute/0", plan.ComputeStream)}
	for _, s := range steps {
		n := firstNode(s.Unit)
		l := labelled[n.Stream]
		switch kind := kindOf(n); {
		case l != nil:
		case kind != plan.ComputeStream:
			l = p.addLane(n.Stream, kind)
		case ahead[s.Unit] < leastSideCost:
			l = p.latestSource(s.Unit, compute[0])
		default:
			l = p.latestSource(s.Unit, compute[0])
			for _, other := range compute {
				if p.startOn(other, s.Unit) < p.startOn(l, s.Unit) {
					l = other
				}
			}
			if len(compute) < mostStreams && p.startOn(&lane{}, s.Unit)+hopCost < p.startOn(l, s.Unit) {
				l = p.addLane("compute/"+strconv.Itoa(len(compute)), plan.ComputeStream)
				compute = append(compute, l)
			}
		}
		if n.Stream != "" {
			labelled[n.Stream] = l
		}
		l.free = p.startOn(l, s.Unit) + costs[s.Unit]
		p.places[s.Unit] = &place{step: s, lane: l, position: len(l.places), finish: l.free}
		l.places = append(l.places, p.places[s.Unit])
	}
}

// workAhead returns each step's cost, and the cost of the work that goes wherever the step goes:
// all of its label, or the chain of steps that follow only from it.
func workAhead(steps []step) (costs, ahead map[*analysis.Unit]float64) {
	costs, ahead = map[*analysis.Unit]float64{}, map[*analysis.Unit]float64{}
	byLabel := map[string]float64{}
	for i := range steps {
		u := steps[len(steps)-1-i].Unit
		costs[u] = costOf(u)
		ahead[u] = costs[u]
		if label := firstNode(u).Stream; label != "" {
			byLabel[label] += costs[u]
			ahead[u] = byLabel[label]
		} else if len(u.Users) == 1 && computedSources(u.Users[0]) == 1 {
			ahead[u] += ahead[u.Users[0]]
		}
	}
	return costs, ahead
}

func computedSources(u *analysis.Unit) (count int) {
	for _, source := range u.Sources {
		if source.Loop != nil || !everywhere(source.Node) {
			if count++; count > 1 {
				break
			}
		}
	}
	return count
}

func costOf(u *analysis.Unit) (cost float64) {
	if u.Loop != nil {
		for _, inner := range u.Loop.Units {
			cost += assumedTurns * costOf(inner)
		}
		return cost
	}
	var outputs []graph.Desc
	for _, p := range u.Node.Outs() {
		outputs = append(outputs, p.Desc())
	}
	defer func() { _ = recover() }() // an op may not make sense of its inputs; its kernel will say so
	return analysis.Cost(u.Node.Op, u.Node.InputDescs(), outputs)
}

func firstNode(u *analysis.Unit) *graph.Node {
	if u.Loop != nil {
		return u.Loop.Enters[0]
	}
	return u.Node
}

// latestSource returns the compute lane of the source that finishes last.
func (p *planner) latestSource(u *analysis.Unit, otherwise *lane) *lane {
	l, latest := otherwise, -1.0
	for _, source := range u.Sources {
		if at := p.places[source]; at != nil && at.lane.Kind == plan.ComputeStream && at.finish > latest {
			l, latest = at.lane, at.finish
		}
	}
	return l
}

// startOn estimates when u could start on a lane.
func (p *planner) startOn(l *lane, u *analysis.Unit) float64 {
	start := l.free
	for _, source := range u.Sources {
		if at := p.places[source]; at != nil && at.lane != l {
			start = max(start, at.finish+hopCost)
		}
	}
	return start
}
