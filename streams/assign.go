package streams

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/plan"
)

// leastGain is the share of a frame's time that more streams must be expected to save. Estimates are no better than this.
const leastGain = 0.03

// schedule says in what order, and on which stream, each unit runs.
type schedule struct {
	orders map[*analysis.Frame][]step
	// These go by Unit.ID. The stream of a loop is its home.
	streams   []streamID
	positions []int
}

// scheduler assigns streams by list scheduling: it takes the steps of a frame by their priority,
// and puts each on the stream where it can start first.
type scheduler struct {
	*schedule
	*analysis.Structure
	costs       device.Costs
	mostStreams int
	ties        map[tie]streamID

	// These go by Unit.ID.
	estimates   []estimate
	soleSources []*analysis.Unit
	rank        []int
	devices     []int
}

// tie is shared by steps that must run on one stream.
type tie struct {
	device int
	label  string
	unit   *analysis.Unit
}

func assign(structure *analysis.Structure, spec device.Spec) (*schedule, error) {
	size := structure.Size
	s := &scheduler{
		schedule:  &schedule{orders: map[*analysis.Frame][]step{}, streams: make([]streamID, size), positions: make([]int, size)},
		Structure: structure, costs: spec.PlanningCosts(), mostStreams: spec.Streams, ties: map[tie]streamID{},
		estimates: make([]estimate, size), soleSources: make([]*analysis.Unit, size), rank: make([]int, size), devices: make([]int, size),
	}
	if err := checkPlacement(structure.Root, spec); err != nil {
		return nil, err
	}
	s.estimateFrame(structure.Root)
	s.cut(spec.Devices)
	s.assignFrame(structure.Root, streamID{kind: plan.ComputeStream}, nil)
	for _, steps := range s.orders {
		for position, step := range steps {
			for _, u := range step.units() {
				s.positions[u.ID] = position
			}
		}
	}
	return s.schedule, nil
}

// checkPlacement refuses a node that is put on a stream or a device which is not there.
func checkPlacement(root *analysis.Frame, spec device.Spec) error {
	for _, u := range root.Units {
		for _, n := range u.Nodes() {
			if stream, pinned := analysis.PinnedTo(n.Stream); pinned && stream >= spec.Streams {
				return n.Errorf("is pinned to stream %d, but the device's streams are 0 to %d (raise that with --streams)", stream, spec.Streams-1)
			}
			if n.Device < 0 || n.Device >= spec.Devices {
				return n.Errorf("is placed on device %d, but the description has \"devices\": %d (raise that with --devices)", n.Device, spec.Devices)
			}
		}
	}
	return nil
}

// timetable is the expected times of one frame so far, in seconds of slack from its start.
type timetable struct {
	free   map[streamID]float64
	finish map[*analysis.Unit]float64
	used   map[int]int // compute streams, by device
	hops   int
}

// assignFrame spreads a frame over streams if that pays. Streams are busy with other work for the given times at its start.
// It returns the slack that it expects to save, and whether some node is held on its stream by a label.
func (s *scheduler) assignFrame(frame *analysis.Frame, home streamID, busy map[streamID]float64) (saved float64, labelled bool) {
	if s.mostStreams == 1 {
		s.gather(frame, home)
		return 0, false
	}
	t := &timetable{free: map[streamID]float64{}, finish: map[*analysis.Unit]float64{}, used: map[int]int{}}
	for id, until := range busy {
		t.free[id], t.used[id.device] = until, max(t.used[id.device], id.number+1)
	}
	s.rankByCriticalPath(frame)
	s.orders[frame] = order(frame, s.rank)
	var serial estimate
	var end float64
	for _, step := range s.orders[frame] {
		sources := sourcesOf(step)
		id := s.choose(t, step, sources, home)
		start, e := s.startOn(t, id, sources), s.estimates[step.ID]
		finish := start + e.slack
		if step.Loop != nil {
			savedInTurn, labelledInside := s.assignFrame(step.Loop, id, s.busyDuringLoop(t, id, start))
			finish, labelled = finish-assumedTurns*savedInTurn, labelled || labelledInside
		} else if step.Node.Stream != "" && id.kind == plan.ComputeStream && !graph.Is[graph.Merge](step.Node) {
			labelled = true
		}
		s.book(t, step, id, sources, finish)
		serial.total, serial.slack, end = serial.total+e.total, serial.slack+e.slack, max(end, finish)
	}
	// A message also costs its sender and its receiver some of their time, on the critical path or not.
	saved = serial.slack - end - float64(t.hops)*s.costs.Event/4
	if !labelled && saved <= leastGain*serial.total {
		s.gather(frame, home)
		return 0, false
	}
	return saved, labelled
}

// gather puts all of a frame on one stream of each device, in the model's own order.
func (s *scheduler) gather(frame *analysis.Frame, home streamID) {
	s.orders[frame] = order(frame, nil)
	for _, step := range s.orders[frame] {
		id := s.defaultStream(step, home)
		for _, u := range step.units() {
			s.streams[u.ID] = id
		}
		if step.Loop != nil {
			s.gather(step.Loop, id)
		}
	}
}

func (s *scheduler) defaultStream(step step, home streamID) streamID {
	if step.Frame == s.Root {
		home.device = s.devices[step.ID]
	}
	if step.Loop == nil && kindOf(step.Node) != plan.ComputeStream {
		return streamID{kind: kindOf(step.Node), label: step.Node.Stream} // the host feeds the first device
	}
	return home
}

// choose returns a step's stream: the one that it is tied or pinned to, or else the best.
func (s *scheduler) choose(t *timetable, step step, sources []*analysis.Unit, home streamID) streamID {
	id := s.defaultStream(step, home)
	if id.kind != plan.ComputeStream || step.Loop == nil && turnsItsLoop(step) {
		return id
	}
	key, ahead := s.tieOf(step)
	key.device = id.device
	if stream, pinned := analysis.PinnedTo(key.label); pinned {
		id.number = stream
		return id
	}
	if tied, ok := s.ties[key]; ok {
		return tied
	}
	id = s.best(t, sources, id, ahead)
	if key.label != "" || key.unit != nil {
		s.ties[key] = id
	}
	return id
}

// turnsItsLoop reports whether a step belongs on the home of the loop that it is in.
func turnsItsLoop(s step) bool {
	return analysis.IsLoopMerge(s.Node) || graph.Is[graph.NextIteration](s.Node) || graph.Is[graph.Exit](s.Node)
}

// tieOf returns what holds a step together with others, and the work that goes where it goes.
func (s *scheduler) tieOf(step step) (key tie, ahead float64) {
	leader := s.leaderOf(step.Unit)
	labelled := []*graph.Node{leader.Node}
	if leader.Loop != nil {
		labelled = leader.Loop.Enters
	}
	if at := slices.IndexFunc(labelled, func(n *graph.Node) bool { return n.Stream != "" }); at >= 0 {
		key.label = labelled[at].Stream
	} else if leader.Loop != nil || graph.Is[graph.Const](leader.Node) {
		key.unit = leader
	}
	return key, s.estimates[leader.ID].ahead
}

// leaderOf returns the unit that u cannot be parted from, or else u. An Enter goes with its loop,
// and an update in place with the buffer that it writes.
func (s *scheduler) leaderOf(u *analysis.Unit) *analysis.Unit {
	switch {
	case u.Loop != nil:
	case graph.Is[graph.Enter](u.Node):
		return s.OutputFrame(u.Node).Unit
	case graph.Is[array.ParallelConcatUpdate](u.Node):
		if buffer := s.Unit(u.Node.In(0).Node); buffer.Frame == u.Frame && graph.Is[graph.Const](buffer.Node) {
			return buffer
		}
	}
	return u
}

// best returns the stream of the source that finishes last, unless enough work lies ahead to pay for the hop to one that is free sooner.
func (s *scheduler) best(t *timetable, sources []*analysis.Unit, id streamID, ahead float64) streamID {
	latest := -1.0
	for _, source := range sources {
		if at := s.streams[source.ID]; at.kind == plan.ComputeStream && at.device == id.device && t.finish[source] > latest {
			id, latest = at, t.finish[source]
		}
	}
	if ahead <= 2*s.costs.Event {
		return id
	}
	earliest := s.startOn(t, id, sources) - s.costs.Event
	for number := range min(t.used[id.device]+1, s.mostStreams) {
		other := streamID{kind: plan.ComputeStream, device: id.device, number: number}
		if start := s.startOn(t, other, sources); start < earliest {
			id, earliest = other, start
		}
	}
	return id
}

// startOn estimates when a step with those sources could start on a stream.
func (s *scheduler) startOn(t *timetable, id streamID, sources []*analysis.Unit) float64 {
	start := t.free[id]
	for _, source := range sources {
		if s.streams[source.ID] != id {
			start = max(start, t.finish[source]+s.costs.Event)
		}
	}
	return start
}

func (s *scheduler) book(t *timetable, step step, id streamID, sources []*analysis.Unit, finish float64) {
	t.free[id], t.used[id.device] = finish, max(t.used[id.device], id.number+1)
	for _, u := range step.units() {
		s.streams[u.ID], t.finish[u] = id, finish
	}
	for _, source := range sources {
		if from := s.streams[source.ID]; from != id && from.kind == id.kind && (source.Loop != nil || source.Node.NumOutputs() > 0) {
			t.hops++
		}
	}
	if step.Loop != nil {
		for _, inner := range s.orders[step.Loop] {
			guest := s.streams[inner.ID]
			t.free[guest], t.used[id.device] = max(t.free[guest], finish), max(t.used[id.device], guest.number+1)
		}
	}
}

// busyDuringLoop shares out among a loop's turns the time for which other streams are still busy as it starts.
func (s *scheduler) busyDuringLoop(t *timetable, home streamID, start float64) map[streamID]float64 {
	busy := map[streamID]float64{home: 0}
	for id, free := range t.free {
		if id != home && id.kind == plan.ComputeStream && free > start {
			busy[id] = (free - start) / assumedTurns
		}
	}
	return busy
}

// sourcesOf returns the units with tasks that a step waits for.
func sourcesOf(s step) []*analysis.Unit {
	var sources, pending []*analysis.Unit
	for _, u := range s.units() {
		pending = append(pending, u.Sources...)
	}
	for ; len(pending) > 0; pending = pending[1:] {
		if source := pending[0]; hasTask(source) {
			sources = append(sources, source)
		} else {
			pending = append(pending, source.Sources...)
		}
	}
	return sources
}
