// Package timeline records when each actor worked and what they sent each other.
package timeline

import (
	"sync"
	"time"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/streams"
)

// MostEntries bounds the spans and arrows of a timeline together.
const MostEntries = 200_000

// Timeline is the work of some runs, one after another.
type Timeline struct {
	// Start is the earliest time in it.
	Start time.Time
	// Lanes names the actors of the first task's plan.
	Lanes  []string
	Spans  []Span
	Arrows []Arrow
	// Dropped counts the tasks and messages that came after it was full.
	Dropped int
}

// Span is one execution of a task.
type Span struct {
	Lane       int
	Kind       streams.TaskKind
	Node       *streams.Node
	Start, End time.Time
	FLOPs      float64
	Copied     int64
}

// Arrow is a message from one lane to another.
type Arrow struct {
	From, To       int
	Name           string
	Sent, Received time.Time
}

// Recorder makes a timeline of runs that do not overlap. The zero value is ready.
type Recorder struct {
	mu       sync.Mutex
	timeline Timeline
	underWay map[[2]int][]time.Time // when each was sent, by its two lanes
}

// Observer returns the observer that fills the timeline.
func (r *Recorder) Observer() actors.Observer {
	return actors.Observer{Task: r.task, Sent: r.sent, Received: r.received}
}

// Timeline returns what was recorded, once the runs have returned.
func (r *Recorder) Timeline() *Timeline { return &r.timeline }

// admit reports whether there is room for an entry that starts then.
func (t *Timeline) admit(start time.Time) bool {
	if len(t.Spans)+len(t.Arrows) >= MostEntries {
		t.Dropped++
		return false
	}
	if t.Start.IsZero() || start.Before(t.Start) {
		t.Start = start
	}
	return true
}

func (r *Recorder) task(task actors.TaskRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timeline.Lanes == nil {
		r.timeline.Lanes = task.Lanes
	}
	if t := &r.timeline; t.admit(task.Start) {
		t.Spans = append(t.Spans, Span{task.Lane, task.Kind, task.Node, task.Start, task.End, task.FLOPs, task.Copied})
	}
}

func (r *Recorder) sent(e actors.EventRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.underWay == nil {
		r.underWay = map[[2]int][]time.Time{}
	}
	route := [2]int{e.From, e.To}
	r.underWay[route] = append(r.underWay[route], e.At)
}

func (r *Recorder) received(e actors.EventRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	route := [2]int{e.From, e.To}
	sent := r.underWay[route][0]
	r.underWay[route] = r.underWay[route][1:]
	if t := &r.timeline; t.admit(sent) {
		t.Arrows = append(t.Arrows, Arrow{e.From, e.To, e.Name, sent, e.At})
	}
}

// Microseconds is the time from the timeline's start until then.
func (t *Timeline) Microseconds(then time.Time) float64 {
	return float64(then.Sub(t.Start)) / float64(time.Microsecond)
}
