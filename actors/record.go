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

// now reads the clock only for a run that is watched.
func (s *actorSet) now() time.Time {
	if s.observer.Task == nil {
		return time.Time{}
	}
	return time.Now()
}

func (l *lane) observe(task *plan.Task, began time.Time) {
	if l.set.observer.Task != nil {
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
	l.set.observer.Task(record)
}

func (s *actorSet) newRecord(lane int, task *plan.Task, began time.Time) TaskRecord {
	node := task.FirstNode()
	return TaskRecord{
		Plan: s.outline, Lanes: s.laneNames, Lane: lane, Kind: streams.TaskKind(task.Kind.String()),
		Node: (*streams.Node)(&node.Label), Value: node.Value, Start: began, End: time.Now(),
	}
}

func (m *member) newRecord(task *plan.Task, began time.Time) TaskRecord {
	record := m.set.newRecord(m.index, task, began)
	record.Copied, m.copied = m.copied, 0
	return record
}

func (l *lane) describe(slots []plan.Slot) []graph.Desc {
	descs := make([]graph.Desc, len(slots))
	for i, slot := range slots {
		t := l.slots[slot]
		descs[i] = graph.Desc{DType: t.DType(), Ranked: true, Shape: t.Shape()}
		if !memory.IsHollow(t) {
			descs[i].Value = t
		}
	}
	return descs
}

// countCopy notes a copy for the metrics, and for the actor's next record.
func (m *member) countCopy(t *tensor.Tensor) {
	m.set.settings.Meter.CountCopy(sizeOf(t))
	if m.set.observer.Task != nil {
		m.copied += sizeOf(t)
	}
}

// observeCopies records the copy engine's work for a group of merges.
func (m *member) observeCopies(merges *plan.Task, began time.Time) {
	if m.set.observer.Task != nil {
		m.set.observer.Task(m.newRecord(merges, began))
	}
}

// observeChoice records that a lane has settled a group of merges.
func (s *actorSet) observeChoice(lane int, m *activation, began time.Time) {
	if s.observer.Task != nil {
		s.recordChoice(lane, m, began)
	}
}

func (s *actorSet) recordChoice(lane int, m *activation, began time.Time) {
	if !slices.ContainsFunc(m.Inputs, isLive) {
		return
	}
	task := s.plan.TaskOf(m.Join)
	record := s.newRecord(lane, task, began)
	record.Chosen, record.Outputs = m.Chosen, make([]*tensor.Tensor, len(m.Chosen))
	for i, chosen := range m.Chosen {
		if chosen >= 0 {
			record.Outputs[i] = m.Inputs[task.Merges[i].From+chosen]
		}
	}
	s.observer.Task(record)
}

// observeEvent reports one of the plan's events to the observer's Sent, Received or Waited.
func (s *actorSet) observeEvent(report func(EventRecord), index int, carried *tensor.Tensor) {
	if report != nil {
		s.recordEvent(report, index, carried)
	}
}

func (s *actorSet) recordEvent(report func(EventRecord), index int, carried *tensor.Tensor) {
	e := &s.plan.Events[index]
	report(EventRecord{From: e.From, To: e.To, Name: e.Name, At: time.Now(), Event: index, Tensor: carried})
}

// observeLeg reports a leg of the trip of a group of merges to the observer's Sent or Received.
func (s *actorSet) observeLeg(report func(EventRecord), join, from, to int) {
	if report != nil {
		s.recordLeg(report, join, from, to)
	}
}

func (s *actorSet) recordLeg(report func(EventRecord), join, from, to int) {
	report(EventRecord{From: from, To: to, Name: s.plan.TaskOf(join).FirstNode().Name, At: time.Now(), Event: -1})
}
