package actors

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// Observer watches a run. Its functions are called from the actors, several at once, and may be nil.
// None is called once the run has returned, and a panic in one fails the run.
type Observer struct {
	// Task is called for each task of a node that has run. Dead nodes and skipped branches cause no call.
	Task func(TaskRecord)
	// Sent is called as a message goes into an actor's mailbox, and Received as the actor takes it out.
	// Within a run, the messages from one lane to another arrive in the order of sending.
	Sent, Received func(EventRecord)
	// Waited is called as a lane passes its wait for one of the plan's events. A lane's calls of Task, Sent and Waited come
	// in the order of its tasks, however the run interleaves.
	Waited func(EventRecord)
}

// TaskRecord describes one execution of a task.
type TaskRecord struct {
	// Plan is the plan that is running.
	Plan *streams.Plan
	// Lanes names the run's actors: the owner of each stream, in order, and then the MemcpyAsync actor and
	// the StreamMerge actor that serve all its merges. Do not change it.
	Lanes []string
	// Lane is the actor that did the work, as an index into Lanes. The task of a group of merges is recorded on
	// the StreamMerge lane, and before that on the MemcpyAsync lane for each stream whose branch went through the copy engine.
	Lane int
	Kind streams.TaskKind
	// Node is the task's, or that of its first merge.
	Node *streams.Node
	// Value is the model's name for the first output, in a graph that was compiled to keep its values.
	Value      string
	Start, End time.Time
	// FLOPs is the op's estimate of its floating-point operations, for the shapes that it really had.
	FLOPs float64
	// Traffic is a like estimate of the bytes that it read and wrote.
	Traffic float64
	// Copied counts the bytes that a MemcpyAsync actor copied. A tensor that it handed over counts none.
	Copied int64
	// Outputs go by the task's, or on the lane that chose them by its merges. They are valid only during the call.
	Outputs []*tensor.Tensor
	// Chosen has, on that lane and likewise during the call, the index of each merge's live input, or -1.
	Chosen []int
}

// EventRecord describes a message between two actors: one of the plan's events, or a leg of the trip of a group of merges.
type EventRecord struct {
	// From and To are indexes into TaskRecord.Lanes.
	From, To int
	// Name is the node or tensor that the message announces.
	Name string
	At   time.Time
	// Event is an index into the plan's events, or -1 for a leg of a trip.
	Event int
	// Tensor is what an event carries, for Sent alone and only during the call. It is nil if the event is dead, or only orders the streams.
	Tensor *tensor.Tensor
}

// And returns an observer that reports to o and then to other.
func (o Observer) And(other Observer) Observer {
	return Observer{
		Task: both(o.Task, other.Task), Sent: both(o.Sent, other.Sent),
		Received: both(o.Received, other.Received), Waited: both(o.Waited, other.Waited),
	}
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

var errObserver = errors.New("the observer panicked")

// guarded returns an observer that calls fail when one of o's functions does not return, and then calls them no more.
func (o Observer) guarded(fail func(error)) Observer {
	if !o.watches() {
		return o
	}
	broken := new(atomic.Bool)
	return Observer{
		Task: guard(o.Task, broken, fail), Sent: guard(o.Sent, broken, fail),
		Received: guard(o.Received, broken, fail), Waited: guard(o.Waited, broken, fail),
	}
}

func (o Observer) watches() bool {
	return o.Task != nil || o.Sent != nil || o.Received != nil || o.Waited != nil
}

func guard[Record any](observe func(Record), broken *atomic.Bool, fail func(error)) func(Record) {
	if observe == nil {
		return nil
	}
	return func(r Record) {
		if broken.Load() {
			return
		}
		returned := false
		defer func() {
			if !returned {
				cause := recover()
				if cause == nil {
					cause = errGoexit
				}
				broken.Store(true)
				fail(fmt.Errorf("%w: %v", errObserver, cause))
			}
		}()
		observe(r)
		returned = true
	}
}
