package actors

import (
	"time"

	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// Observer watches a run. Its functions are called from the actors, several at once, and may be nil.
type Observer struct {
	// Task is called for each task of a node that has run. Dead nodes and skipped branches cause no call.
	Task func(TaskRecord)
}

// TaskRecord describes one execution of a task.
type TaskRecord struct {
	// Stream is an index into the plan's streams.
	Stream     int
	Task       *streams.Task
	Start, End time.Time
	// Outputs go by the task's, and are valid only during the call.
	Outputs []*tensor.Tensor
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
	record := TaskRecord{Stream: l.index, Task: task, Start: began, End: time.Now()}
	for _, slot := range task.Outputs {
		record.Outputs = append(record.Outputs, l.slots[slot])
	}
	l.cast.observer.Task(record)
}
