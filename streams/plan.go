// Package streams holds the emulated device, and plans a graph for it: streams of tasks, the events
// between them, and when each buffer is let go.
package streams

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/plan"
)

// Plan is how a graph runs on a device. It serves every input shape. Do not change it.
type Plan struct {
	Streams []Stream
	Events  []Event
	Inputs  []Input
	Outputs []graph.Output
	// Ends says that the plan reads an iterator, whose data may end.
	Ends bool
	// Executable is the form that package actors runs. It is opaque, so that it can change between releases.
	//
	// Deprecated: Programs have no use for it. Give the whole Plan to actors.New.
	Executable plan.Ref `json:"-"`
}

// Input is a tensor that a run is fed.
type Input struct {
	Name string
	Desc graph.Desc
	// Optional inputs have a default.
	Optional bool
}

// Event is a message from one stream to another, by their indexes. In a loop it is sent in each turn.
type Event struct {
	From, To int
	// Name is the node or tensor that it announces.
	Name string
}

// Stream is tasks that run in order.
type Stream struct {
	Name  string
	Kind  StreamKind
	Tasks []Task
	// Device counts from zero, in a plan that is cut over several.
	Device int
	// Peer marks the CopyStream that takes tensors from its device to the others.
	Peer bool
}

// StreamKind says which actor runs a stream.
type StreamKind string

const (
	// ComputeStream is a Stream actor that runs kernels.
	ComputeStream StreamKind = "compute"
	// FetchStream is a Stream actor that reads an iterator.
	FetchStream StreamKind = "fetch"
	// CopyStream is a MemcpyAsync actor.
	CopyStream StreamKind = "copy"
	// EndStream is an EndOfSequence actor.
	EndStream StreamKind = "end"
)

// Task is one step of a stream.
type Task struct {
	Kind TaskKind
	// Node is nil for a jump, a signal and a wait. For a group of merges it is the first.
	Node *Node
	// Event is the index of the event that a signal sends or a wait waits for.
	Event int
}

// TaskKind says what a task does. Besides those below, there are kinds that move values and jump, which may change between releases.
type TaskKind string

const (
	// Compute runs a kernel.
	Compute TaskKind = "compute"
	// Signal sends an event.
	Signal TaskKind = "signal"
	// Wait waits for an event.
	Wait TaskKind = "wait"
	// Copy is the work of a MemcpyAsync actor.
	Copy TaskKind = "copy"
	// Activate has the StreamMerge actor settle a group of merges.
	Activate TaskKind = "activate"
	// Gate is the work of an EndOfSequence actor.
	Gate TaskKind = "gate"
)

// Node is what a plan remembers of a node of the graph.
type Node struct {
	Name, Op string
	// Origins are the model's nodes that it came from. There is at least one.
	Origins []graph.Origin
}

// String lists each stream's tasks.
func (p *Plan) String() string { return plan.Of(p.Executable).String() }

// outline returns what users see of a plan.
func outline(c *plan.Plan) *Plan {
	p := &Plan{Outputs: slices.Clone(c.Outputs), Ends: c.Ends, Executable: plan.RefTo(c)}
	for _, input := range c.Inputs {
		p.Inputs = append(p.Inputs, Input(input))
	}
	for _, e := range c.Events {
		p.Events = append(p.Events, Event{From: e.From, To: e.To, Name: e.Name})
	}
	for _, s := range c.Streams {
		stream := Stream{Name: s.Name, Kind: StreamKind(s.Kind), Tasks: make([]Task, len(s.Tasks)), Device: s.Device, Peer: s.Peer}
		for i := range s.Tasks {
			stream.Tasks[i] = outlineTask(&s.Tasks[i])
		}
		p.Streams = append(p.Streams, stream)
	}
	return p
}

func outlineTask(c *plan.Task) Task {
	task := Task{Kind: TaskKind(c.Kind.String())}
	if node := c.FirstNode(); node != nil {
		task.Node = (*Node)(&node.Label)
	}
	if c.Kind == plan.Signal || c.Kind == plan.Wait {
		task.Event = c.Index
	}
	return task
}
