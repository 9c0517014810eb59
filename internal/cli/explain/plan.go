package explain

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// Plan sums up a plan.
type Plan struct {
	Streams []Stream `json:"streams"`
	Events  []Event  `json:"events"`
	Tasks   []Task   `json:"tasks"`
	// Copies counts the tensors that go through a MemcpyAsync actor, and Merges those that the StreamMerge actor chooses.
	Copies int    `json:"copies"`
	Merges int    `json:"merges"`
	Memory Memory `json:"memory"`
}

// Stream sums up one stream.
type Stream struct {
	Name    string          `json:"name"`
	Kind    plan.StreamKind `json:"kind"`
	Device  int             `json:"device"`
	Tasks   int             `json:"tasks"`
	Kernels int             `json:"kernels"`
}

// Event is a message between two streams, by their names.
type Event struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Memory estimates what a run holds, from the shapes that are known before it.
type Memory struct {
	// PeakBytes is the sum of each stream's peak. It leaves out the caller's inputs and the kernels' scratch space.
	PeakBytes int64 `json:"peak_bytes"`
	// Unsized counts the tensors that PeakBytes leaves out because their shapes are not known.
	Unsized int `json:"unsized_tensors"`
	// ConstantBytes is the weights and other constants, before packing.
	ConstantBytes int64 `json:"constant_bytes"`
}

// DescribePlan sums up the plan that was made of the graph.
func (l *Log) DescribePlan(outline *streams.Plan) Plan {
	executable := plan.Of(outline.Executable)
	p := Plan{Events: []Event{}, Tasks: l.describeTasks(executable), Memory: Memory{ConstantBytes: l.constantBytes}}
	for _, stream := range executable.Streams {
		s := Stream{Name: stream.Name, Kind: stream.Kind, Device: stream.Device, Tasks: len(stream.Tasks)}
		for i := range stream.Tasks {
			switch task := &stream.Tasks[i]; task.Kind {
			case plan.Compute:
				s.Kernels++
			case plan.Copy:
				p.Copies += len(task.Outputs)
			case plan.Activate:
				p.countMerges(task.Merges)
			}
		}
		p.Streams = append(p.Streams, s)
		if !stream.Peer { // its copies are of tensors that other streams have counted
			p.Memory.addPeak(stream, l.outputs)
		}
	}
	for _, e := range executable.Events {
		p.Events = append(p.Events, Event{e.Name, executable.Streams[e.From].Name, executable.Streams[e.To].Name})
	}
	return p
}

// measure notes the sizes in g now, since planning takes its weights away.
func (l *Log) measure(g *graph.Graph) {
	l.outputs, l.constantBytes = make(map[string][]graph.Desc, g.Len()), analysis.ConstantBytes(g)
	l.inputs = make(map[string][]graph.Port, g.Len())
	for n, s := range l.before {
		l.inputs[n.Name()] = s.inputs
		l.outputs[n.Name()] = s.outputs
	}
}

func (p *Plan) countMerges(merges []plan.Merge) {
	for _, merge := range merges {
		p.Merges++
		if merge.Copied {
			p.Copies++
		}
	}
}

// buffer is memory that one or more slots hold.
type buffer struct {
	bytes   int64
	holders int
}

// addPeak walks a stream's tasks once, as if every branch were taken and every loop had one turn.
func (m *Memory) addPeak(stream *plan.Stream, outputs map[string][]graph.Desc) {
	slots := map[plan.Slot]*buffer{}
	var live, peak int64
	hold := func(slot plan.Slot, b *buffer) {
		if b == nil || slot == plan.NoSlot {
			return
		}
		slots[slot], b.holders = b, b.holders+1
		if b.holders == 1 {
			live += b.bytes
		}
	}
	for i := range stream.Tasks {
		task := &stream.Tasks[i]
		for j, slot := range task.Outputs {
			switch task.Kind {
			case plan.Compute, plan.Fresh, plan.Copy:
				hold(slot, &buffer{bytes: m.sizeOf(outputs[task.Node.Name][j])})
			case plan.Forward:
				hold(slot, slots[task.Inputs[j]])
			}
		}
		for _, merge := range task.Merges {
			hold(merge.Value, largest(slots, task.Inputs[merge.From:merge.To]))
		}
		peak = max(peak, live)
		for _, slot := range task.Release {
			if b := slots[slot]; b != nil {
				delete(slots, slot)
				if b.holders == 1 {
					live -= b.bytes
				}
				b.holders--
			}
		}
	}
	m.PeakBytes += peak
}

func largest(slots map[plan.Slot]*buffer, among []plan.Slot) (found *buffer) {
	for _, slot := range among {
		if b := slots[slot]; b != nil && (found == nil || b.bytes > found.bytes) {
			found = b
		}
	}
	return found
}

func (m *Memory) sizeOf(d graph.Desc) int64 {
	// Far past any machine, and small enough that sums of it cannot overflow.
	const mostBytes = 1 << 42
	switch {
	case d.DType == tensor.Opaque:
		return 0
	case !d.Static() || d.DType == tensor.Unknown:
		m.Unsized++
		return 0
	default:
		return int64(min(op.Elements(d)*float64(d.DType.Size()), mostBytes))
	}
}
