package streams

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/plan"
)

// addEvents turns each edge between lanes into an event. A tensor or token is sent to a lane once.
// An edge that only orders is dropped where the events before it already imply it.
func (p *planner) addEvents(steps []step) {
	if len(p.lanes) == 1 {
		return
	}
	for _, l := range p.lanes {
		l.clock = make([]int, len(p.lanes))
	}
	for _, s := range steps {
		to := p.places[s.Unit]
		carried, ordered := p.dependencies(s)
		for _, v := range carried {
			from := p.placeOf(v.node)
			if _, sent := to.lane.slots[v]; from != nil && from.lane != to.lane && !sent {
				p.addEvent(from, to, v, true)
			}
		}
		ordered = slices.DeleteFunc(ordered, func(n *graph.Node) bool { return p.placeOf(n) == nil })
		slices.SortStableFunc(ordered, func(a, b *graph.Node) int { return p.placeOf(b).position - p.placeOf(a).position })
		for _, n := range ordered {
			if from := p.placeOf(n); from.lane != to.lane && to.lane.clock[from.lane.index] <= from.position {
				p.addEvent(from, to, value{n, tokenIndex}, false)
			}
		}
		to.clock = to.lane.clock
	}
}

// dependencies returns the values that a step's tasks read, and the nodes that they otherwise wait for.
func (p *planner) dependencies(s step) (carried []value, ordered []*graph.Node) {
	for _, gate := range s.Guard.Switches() {
		carried = append(carried, value{gate.Node, tokenIndex})
	}
	if s.Loop != nil {
		for _, enter := range s.Loop.Enters {
			carried = append(carried, value{enter, 0})
		}
	}
	for _, n := range s.Nodes() {
		for _, port := range n.Inputs() {
			carried = append(carried, valueAt(port))
		}
		carried = append(carried, p.needs(n)...)
		ordered = append(append(ordered, n.Controls()...), n.After()...)
	}
	return carried, ordered
}

// placeOf returns where n, or the loop around it, runs. It is nil for nodes that have no task in one place.
func (p *planner) placeOf(n *graph.Node) *place { return p.places[p.Unit(n).In(p.Root)] }

func (p *planner) addEvent(from, to *place, v value, carries bool) {
	event := plan.Event{From: from.lane.index, To: to.lane.index, Name: v.node.Out(max(v.index, 0)).String(), Slot: plan.NoSlot}
	signal := plan.Task{Kind: plan.Signal, Index: len(p.plan.Events), Token: plan.NoSlot}
	wait := plan.Task{Kind: plan.Wait, Index: len(p.plan.Events), Token: plan.NoSlot}
	if carries {
		event.Slot = to.lane.slot(v)
		signal.Inputs, wait.Outputs = []plan.Slot{from.lane.slot(v)}, []plan.Slot{event.Slot}
	}
	p.plan.Events = append(p.plan.Events, event)
	from.signals, to.waits = append(from.signals, signal), append(to.waits, wait)

	clock := slices.Clone(to.lane.clock) // earlier places keep theirs
	for i, done := range from.clock {
		clock[i] = max(clock[i], done)
	}
	clock[from.lane.index] = max(clock[from.lane.index], from.position+1)
	to.lane.clock = clock
}
