package actors

import (
	"slices"
	"time"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// Observer watches a run. Its functions are called from the actors, several at once, and may be nil.
// None is called once the run has returned.
type Observer struct {
	// Task is called for each task of a node that has run. Dead nodes and skipped branches cause no call.
	Task func(TaskRecord)
	// Sent is called as a message goes into an actor's mailbox, and Received as the actor takes it out.
	// Within a run, the messages from one lane to another arrive in the order of sending.
	Sent, Received func(EventRecord)
}

// TaskRecord describes one execution of a task.
type TaskRecord struct {
	// Plan is the one that the run follows.
	Plan *streams.Plan
	// Lane is the actor that did the work, as an index into Lanes. The task of a group of merges is recorded on
	// the StreamMerge lane, and before that on the MemcpyAsync lane if its branches went through the copy engine.
	Lane int
	Task *streams.Task
	// Node is the task's, or that of its first merge.
	Node       *streams.Node
	Start, End time.Time
	// FLOPs is the op's estimate of its floating-point operations, for the shapes that it really had.
	FLOPs float64
	// Copied counts the bytes that a MemcpyAsync actor copied. A tensor that it handed over counts none.
	Copied int64
	// Outputs go by the task's, or on the lane that chose them by its merges. They are valid only during the call.
	Outputs []*tensor.Tensor
}

// EventRecord describes a message between two actors: one of the plan's events, or a leg of the trip of a group of merges.
type EventRecord struct {
	// From and To are indexes into Lanes.
	From, To int
	// Name is the node or tensor that the message announces.
	Name string
	At   time.Time
}

// Lanes names the actors of a plan: the owner of each stream, in order, and then the MemcpyAsync
// actor and the StreamMerge actor that serve all its merges.
func Lanes(plan *streams.Plan) []string {
	var names []string
	for _, s := range plan.Streams {
		names = append(names, s.Name)
	}
	return append(names, "MemcpyAsync", "StreamMerge")
}

func (c *cast) copierLane() int { return len(c.plan.Streams) }
func (c *cast) mergerLane() int { return len(c.plan.Streams) + 1 }

// And returns an observer that reports to o and then to other.
func (o Observer) And(other Observer) Observer {
	return Observer{Task: both(o.Task, other.Task), Sent: both(o.Sent, other.Sent), Received: both(o.Received, other.Received)}
}

func both[Record any](first, second func(Record)) func(Record) {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	default:
		return func(r Record) { first(r); second(r) }
	}
}

// now reads the clock only for a run that is watched.
func (c *cast) now() time.Time {
	if c.observer.Task == nil {
		return time.Time{}
	}
	return time.Now()
}

func (l *lane) observe(task *streams.Task, began time.Time) {
	if l.cast.observer.Task != nil {
		l.record(task, began)
	}
}

func (l *lane) record(task *streams.Task, began time.Time) {
	record := l.newRecord(task, began)
	for _, slot := range task.Outputs {
		record.Outputs = append(record.Outputs, l.slots[slot])
	}
	if task.Kind == streams.Compute {
		record.FLOPs = task.Node.Cost(l.describe(task.Inputs), l.describe(task.Outputs))
	}
	l.cast.observer.Task(record)
}

func (l *lane) newRecord(task *streams.Task, began time.Time) TaskRecord {
	record := TaskRecord{Plan: l.cast.plan, Lane: l.index, Task: task, Node: nodeOf(task), Start: began, End: time.Now(), Copied: l.copied}
	l.copied = 0
	return record
}

func nodeOf(task *streams.Task) *streams.Node {
	if len(task.Merges) > 0 {
		return task.Merges[0].Node
	}
	return task.Node
}

func (l *lane) describe(slots []streams.Slot) []graph.Desc {
	descs := make([]graph.Desc, len(slots))
	for i, slot := range slots {
		t := l.slots[slot]
		if descs[i] = (graph.Desc{DType: t.DType(), Ranked: true, Shape: t.Shape()}); !memory.IsHollow(t) {
			descs[i].Value = t
		}
	}
	return descs
}

// countCopy notes a copy for the lane's next record.
func (l *lane) countCopy(t *tensor.Tensor) {
	if l.cast.observer.Task != nil {
		l.copied += int64(t.Len() * t.DType().Size())
	}
}

func (c *cast) taskOf(m *activation) *streams.Task { return &c.plan.Streams[m.Stream].Tasks[m.Task] }

// observeCopies records the copy engine's work for a group of merges.
func (l *lane) observeCopies(m *activation, began time.Time) {
	if l.cast.observer.Task != nil {
		l.cast.observer.Task(l.newRecord(l.cast.taskOf(m), began))
	}
}

// observeChoice records that a lane has settled a group of merges.
func (c *cast) observeChoice(lane int, m *activation, began time.Time) {
	if c.observer.Task != nil {
		c.recordChoice(lane, m, began)
	}
}

func (c *cast) recordChoice(lane int, m *activation, began time.Time) {
	task := c.taskOf(m)
	if !slices.ContainsFunc(m.Chosen, func(chosen int) bool { return chosen >= 0 }) {
		return
	}
	record := TaskRecord{Plan: c.plan, Lane: lane, Task: task, Node: nodeOf(task), Start: began, End: time.Now(), Outputs: make([]*tensor.Tensor, len(m.Chosen))}
	inputs := m.Inputs
	for i, chosen := range m.Chosen {
		if chosen >= 0 {
			record.Outputs[i] = inputs[chosen]
		}
		inputs = inputs[task.Merges[i].Width:]
	}
	c.observer.Task(record)
}

// observeEvent reports one of the plan's events to the observer's Sent or Received.
func (c *cast) observeEvent(to func(EventRecord), index int) {
	if to != nil {
		c.recordEvent(to, index)
	}
}

func (c *cast) recordEvent(to func(EventRecord), index int) {
	e := &c.plan.Events[index]
	to(EventRecord{From: e.From, To: e.To, Name: e.Name, At: time.Now()})
}

func (c *cast) observeArrival(m *activation, at int) {
	if c.observer.Received != nil {
		c.recordLeg(c.observer.Received, m, at)
	}
}

func (c *cast) recordLeg(to func(EventRecord), m *activation, lane int) {
	to(EventRecord{From: m.From, To: lane, Name: nodeOf(c.taskOf(m)).Name, At: time.Now()})
}
