package actors

import (
	"slices"
	"time"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

func laneNames(p *plan.Plan) []string {
	var names []string
	for _, s := range p.Streams {
		names = append(names, s.Name)
	}
	return append(names, "MemcpyAsync", "StreamMerge")
}

func (c *cast) copierLane() int { return len(c.plan.Streams) }
func (c *cast) mergerLane() int { return len(c.plan.Streams) + 1 }

// now reads the clock only for a run that is watched.
func (c *cast) now() time.Time {
	if c.observer.Task == nil {
		return time.Time{}
	}
	return time.Now()
}

func (l *lane) observe(task *plan.Task, began time.Time) {
	if l.cast.observer.Task != nil {
		l.record(task, began)
	}
}

func (l *lane) record(task *plan.Task, began time.Time) {
	record := l.newRecord(task, began)
	for _, slot := range task.Outputs {
		record.Outputs = append(record.Outputs, l.slots[slot])
	}
	if task.Kind == plan.Compute {
		o, inputs, outputs := task.Node.Computes, l.describe(task.Inputs), l.describe(task.Outputs)
		record.FLOPs, record.Traffic = analysis.Cost(o, inputs, outputs), analysis.Traffic(o, inputs, outputs)
	}
	l.cast.observer.Task(record)
}

func (c *cast) newRecord(lane int, task *plan.Task, began time.Time) TaskRecord {
	node := task.FirstNode()
	return TaskRecord{
		Plan: c.outline, Lanes: c.laneNames, Lane: lane, Kind: streams.TaskKind(task.Kind.String()),
		Node: (*streams.Node)(&node.Label), Value: node.Value, Start: began, End: time.Now(),
	}
}

func (l *lane) newRecord(task *plan.Task, began time.Time) TaskRecord {
	record := l.cast.newRecord(l.index, task, began)
	record.Copied, l.copied = l.copied, 0
	return record
}

func (l *lane) describe(slots []plan.Slot) []graph.Desc {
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
		l.copied += sizeOf(t)
	}
}

func (c *cast) taskOf(m *activation) *plan.Task { return &c.plan.Streams[m.Stream].Tasks[m.Task] }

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
	record := c.newRecord(lane, task, began)
	record.Outputs = make([]*tensor.Tensor, len(m.Chosen))
	inputs := m.Inputs
	for i, chosen := range m.Chosen {
		if chosen >= 0 {
			record.Outputs[i] = inputs[chosen]
		}
		inputs = inputs[task.Merges[i].Width:]
	}
	c.observer.Task(record)
}

// observeEvent reports one of the plan's events to the observer's Sent, Received or Waited.
func (c *cast) observeEvent(to func(EventRecord), index int, carried *tensor.Tensor) {
	if to != nil {
		c.recordEvent(to, index, carried)
	}
}

func (c *cast) recordEvent(to func(EventRecord), index int, carried *tensor.Tensor) {
	e := &c.plan.Events[index]
	to(EventRecord{From: e.From, To: e.To, Name: e.Name, At: time.Now(), Event: index, Tensor: carried})
}

func (c *cast) observeArrival(m *activation, at int) {
	if c.observer.Received != nil {
		c.recordLeg(c.observer.Received, m, at)
	}
}

func (c *cast) recordLeg(to func(EventRecord), m *activation, lane int) {
	to(EventRecord{From: m.From, To: lane, Name: c.taskOf(m).FirstNode().Name, At: time.Now(), Event: -1})
}
