package streams

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/tensor"
)

// streamID tells streams apart before they are made.
type streamID struct {
	kind           plan.StreamKind
	device, number int
	// label names the fetch, copy and end streams of an iterator. The copy stream without one is its device's link to the others.
	label string
}

func (id streamID) isPeerLink() bool { return id.kind == plan.CopyStream && id.label == "" }

func (id streamID) name() string {
	switch {
	case id.isPeerLink():
		return fmt.Sprintf("device%d/link", id.device)
	case id.kind != plan.ComputeStream:
		return id.label
	case id.device > 0:
		return fmt.Sprintf("device%d/%s", id.device, analysis.PinLabel(id.number))
	default:
		return analysis.PinLabel(id.number)
	}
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

// lane is a stream being planned.
type lane struct {
	*plan.Stream
	planner *planner
	index   int
	slots   map[value]plan.Slot
	scopes  []*analysis.Frame // by slot: the frame in one turn of which it is filled and emptied
	frames  []*analysis.Frame // by task
}

// lane returns a stream, which it adds to the plan on first use.
func (p *planner) lane(id streamID) *lane {
	if p.lanesByID[id] == nil {
		stream := &plan.Stream{Name: id.name(), Kind: id.kind, Device: id.device, Peer: id.isPeerLink(), Constants: map[plan.Slot]*tensor.Tensor{}}
		p.lanesByID[id] = &lane{Stream: stream, planner: p, index: len(p.lanes), slots: map[value]plan.Slot{}}
		p.lanes = append(p.lanes, p.lanesByID[id])
	}
	return p.lanesByID[id]
}

func (p *planner) laneOf(u *analysis.Unit) *lane { return p.lane(p.streams[u.ID]) }

func (l *lane) slot(v value) plan.Slot {
	slot, ok := l.slots[v]
	if !ok {
		scope := l.planner.OutputFrame(v.node)
		if enter, ok := v.node.Op.(graph.Enter); ok && enter.Invariant {
			scope = scope.Parent
		}
		slot = l.newSlot(scope)
		l.slots[v] = slot
	}
	return slot
}

func (l *lane) newSlot(scope *analysis.Frame) plan.Slot {
	l.scopes = append(l.scopes, scope)
	l.Slots++
	return plan.Slot(l.Slots - 1)
}

func (l *lane) add(frame *analysis.Frame, tasks ...plan.Task) int {
	for _, task := range tasks {
		l.Tasks, l.frames = append(l.Tasks, task), append(l.frames, frame)
	}
	return len(l.Tasks) - 1
}
