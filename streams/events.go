package streams

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/plan"
)

// sharedLoop says which lanes run a loop besides its home, which has its Enter, Merge, NextIteration and Exit nodes.
type sharedLoop struct {
	guests []*lane
	turns  []int // for each guest, the event that says whether a turn follows
}

// join is a group of merges.
type join struct {
	index   int
	senders []*lane // by input: the lane that sends it to the StreamMerge actor
}

// connect gives a frame's steps their places, and turns each edge between lanes into an event.
func (p *planner) connect(frame *analysis.Frame) {
	for _, s := range p.orders[frame] {
		l := p.laneOf(s.Unit)
		at := p.place(s.Unit, l)
		p.receiveGuard(s.Guard, s.Unit, l)
		switch {
		case s.Loop != nil:
			p.connectLoop(s.Loop, l)
		case s.merges != nil:
			p.connectMerges(s, l)
		default:
			for _, port := range s.Node.Inputs() {
				p.receive(valueAt(port), s.Unit, l)
			}
			p.connectControls(s.Unit, l)
		}
		at.clock = at.track.clock
	}
}

// connectLoop has the home wait for its guests at the end of each turn. So turns run one after another,
// and no event is sent again before it has been taken.
func (p *planner) connectLoop(loop *analysis.Frame, home *lane) {
	p.loops[loop] = &sharedLoop{}
	p.connect(loop)
	for _, guest := range p.loops[loop].guests {
		places := p.track(loop, guest).places
		p.orderAfter(places[len(places)-1], &p.track(loop, home).end, loop.Name+"/turn done")
	}
}

func (p *planner) addGuest(loop *analysis.Unit, guest *lane) {
	p.place(loop, guest)
	p.receiveGuard(loop.Guard, loop, guest)
	shared := p.loops[loop.Loop]
	shared.guests, shared.turns = append(shared.guests, guest), append(shared.turns, len(p.plan.Events))
	p.plan.Events = append(p.plan.Events, plan.Event{
		From: p.laneOf(loop).index, To: guest.index, Name: loop.Loop.Name + "/StreamActive", Slot: guest.newSlot(loop.Frame),
	})
}

// connectMerges has each branch's lane send its values straight to the StreamMerge actor.
func (p *planner) connectMerges(s step, l *lane) {
	j, parts := &join{index: len(p.plan.Joins)}, map[*lane]bool{l: true}
	for _, port := range s.inputs() {
		v := valueAt(port)
		sender := l
		if source := p.Unit(v.node).In(s.Frame); source != nil && hasTask(source) && graph.Is[graph.StreamMerge](s.Node) {
			if other := p.laneOf(source); other.Kind == plan.ComputeStream && other.Device == l.Device {
				sender = other
			}
		}
		p.place(s.Unit, sender)
		p.receiveGuard(s.Guard, s.Unit, sender)
		p.receive(v, s.Unit, sender)
		j.senders, parts[sender] = append(j.senders, sender), true
	}
	for _, u := range s.merges {
		p.connectControls(u, l)
	}
	p.joins[s.Unit] = j
	p.plan.Joins = append(p.plan.Joins, plan.Join{Stream: l.index, Parts: len(parts)})
}

// connectControls makes a node wait for the sources of its control and order edges.
func (p *planner) connectControls(u *analysis.Unit, l *lane) {
	for _, token := range p.needs(u.Node) {
		p.receive(token, u, l)
	}
	type edge struct {
		from, to *place
		source   *graph.Node
	}
	var edges []edge
	controls := u.Node.Controls()
	for i, source := range slices.Concat(controls, u.Node.After()) {
		hasToken := i < len(controls) && p.mayBeDead[source] && !ignoresDeadControls(u.Node)
		if from, to := p.ends(source, u, l); from != nil && !hasToken {
			edges = append(edges, edge{from, to, source})
		}
	}
	// The latest first, since its event may imply the others.
	slices.SortStableFunc(edges, func(a, b edge) int { return b.from.position - a.from.position })
	for _, e := range edges {
		p.orderAfter(e.from, e.to, e.source.Name())
	}
}

// ends returns the places of an edge from a node to a user on lane l, in the innermost frame that holds both.
// They are nil if the edge stays on that lane.
func (p *planner) ends(source *graph.Node, user *analysis.Unit, l *lane) (from, to *place) {
	origin := p.Unit(source)
	if !hasTask(origin) {
		return nil, nil
	}
	for user.In(origin.Frame) == nil {
		origin = origin.Frame.Unit
	}
	if p.laneOf(origin) == l {
		return nil, nil
	}
	return p.place(origin, p.laneOf(origin)), p.place(user.In(origin.Frame), l)
}

// receive brings a tensor or a token to a user's lane, unless it is there. The event is in the branch of the value's node,
// so that a branch not taken sends none.
func (p *planner) receive(v value, user *analysis.Unit, l *lane) {
	from, to := p.ends(v.node, user, l)
	if _, sent := l.slots[v]; from == nil || sent {
		return
	}
	guard := from.Guard
	from = p.filledAt(v, from, to)
	if from.track.lane.Device != l.Device && v.index != tokenIndex {
		p.sendToPeer(v, from, to)
		return
	}
	p.receiveGuard(guard, user, l)
	signal, wait := p.addTransfer(from.track.lane, l, v, from.track.lane.slot(v), l.slot(v))
	from.signals, to.waits = append(from.signals, guardedTask{signal, guard}), append(to.waits, guardedTask{wait, guard})
	if guard.Depth == 0 {
		to.track.clock = to.track.clock.after(from)
	}
}

func (p *planner) receiveGuard(guard *analysis.Guard, user *analysis.Unit, l *lane) {
	for _, gate := range guard.Switches() {
		p.receive(value{gate.Node, tokenIndex}, user, l)
	}
}

// filledAt is where a value is ready to leave its lane. For a fresh constant that is after the updates which write to it.
func (p *planner) filledAt(v value, from, to *place) *place {
	if !graph.Is[graph.Const](v.node) {
		return from
	}
	for _, user := range v.node.Users() {
		if u := p.Unit(user); graph.Is[array.ParallelConcatUpdate](user) && u.Frame == from.Frame {
			if at := from.track.at[p.positions[u.ID]]; at != nil && at.position > from.position && at.position < to.position {
				from = at
			}
		}
	}
	return from
}

// orderAfter makes one place wait for another, unless the events before it already imply that. The event is outside every
// branch: an order edge must hold even when its source is skipped, since later ones rely on it.
func (p *planner) orderAfter(from, to *place, name string) {
	if to.track.clock[from.track.lane] > from.position {
		return
	}
	signal, wait := p.addEvent(plan.Event{From: from.track.lane.index, To: to.track.lane.index, Name: name, Slot: plan.NoSlot})
	from.signals, to.waits = append(from.signals, guardedTask{Task: signal}), append(to.waits, guardedTask{Task: wait})
	to.track.clock = to.track.clock.after(from)
}

// crossing is a tensor on its way to a device.
type crossing struct {
	value
	device int
}

// sendToPeer takes a tensor to another device, through the MemcpyAsync actor of its own device's link.
// It crosses once, however many of that device's streams read it.
func (p *planner) sendToPeer(v value, from, to *place) {
	source, destination := from.track.lane, to.track.lane
	link, key := p.lane(streamID{kind: plan.CopyStream, device: source.Device}), crossing{v, destination.Device}
	if _, crossed := p.copies[key]; !crossed {
		arrived := link.newSlot(p.Root)
		p.copies[key] = link.newSlot(p.Root)
		signal, wait := p.addTransfer(source, link, v, source.slot(v), arrived)
		from.signals = append(from.signals, guardedTask{Task: signal})
		link.add(p.Root, wait, plan.Task{
			Kind: plan.Copy, Token: plan.NoSlot, Node: plan.NodeFor(v.name()+"/MemcpyAsync", graph.MemcpyAsync{}.Spec().Name),
			Inputs: []plan.Slot{arrived}, Outputs: []plan.Slot{p.copies[key]},
		})
	}
	signal, wait := p.addTransfer(link, destination, v, p.copies[key], destination.slot(v))
	link.add(p.Root, signal)
	to.waits = append(to.waits, guardedTask{Task: wait})
}

// addEvent returns the two tasks of a new event.
func (p *planner) addEvent(e plan.Event) (signal, wait plan.Task) {
	signal = plan.Task{Kind: plan.Signal, Index: len(p.plan.Events), Token: plan.NoSlot}
	wait = plan.Task{Kind: plan.Wait, Index: len(p.plan.Events), Token: plan.NoSlot}
	p.plan.Events = append(p.plan.Events, e)
	return signal, wait
}

// addTransfer is addEvent for an event that takes a value from one slot to another.
func (p *planner) addTransfer(from, to *lane, v value, source, destination plan.Slot) (signal, wait plan.Task) {
	e := plan.Event{From: from.index, To: to.index, Name: v.name(), Slot: destination}
	if v.index != tokenIndex {
		e.Desc = v.node.Out(v.index).Desc().Like()
	}
	signal, wait = p.addEvent(e)
	signal.Inputs, wait.Outputs = []plan.Slot{source}, []plan.Slot{destination}
	return signal, wait
}

func (v value) name() string { return v.node.Out(max(v.index, 0)).String() }
