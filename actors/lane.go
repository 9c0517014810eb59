package actors

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/tensor"
)

// ran is the token that a task leaves when it has run.
var ran = tensor.Scalar(true)

// lane is the part that every actor with a stream has: slots, a place in the task list, and events.
type lane struct {
	member
	plan *plan.Stream

	slots []*tensor.Tensor
	// By event: whether it has come and waits to be taken, and what it carries.
	arrived []bool
	carried []*tensor.Tensor
	next    int // the task to run

	run     uint64 // the latest that has started
	active  bool
	feeds   []*tensor.Tensor
	results []*tensor.Tensor
}

func (s *actorSet) newLane(index int) lane {
	stream, events := s.plan.Streams[index], len(s.plan.Events)
	l := lane{
		member: s.newMember(index), plan: stream,
		slots: make([]*tensor.Tensor, stream.Slots), arrived: make([]bool, events), carried: make([]*tensor.Tensor, events),
	}
	for slot, t := range stream.Constants {
		l.slots[slot] = t
	}
	return l
}

// accept handles the messages that all lanes get, and reports whether the lane may be able to go on.
func (l *lane) accept(message any) bool {
	switch m := message.(type) {
	case *start:
		l.run, l.feeds, l.active, l.next = m.Run, m.Feeds, true, 0
	case *event:
		l.balance--
		l.carried[m.Index] = m.Tensor
		// An event may outrun the start of its own run, or come after its run has failed.
		if m.Run <= l.run && !l.active {
			l.drop(l.carried[m.Index : m.Index+1])
		} else {
			l.arrived[m.Index] = true
		}
		l.set.observeEvent(l.set.observer.Received, m.Index, nil)
	case *stop:
		l.abort(nil)
	case *drain:
		l.answer(m)
	default:
		return false
	}
	return l.active
}

// errNotYet leaves a relay at its task, until another message comes.
var errNotYet = errors.New("not yet")

// relay runs a lane that has no jumps, and only one kind of task between its events.
func (l *lane) relay(work func(*plan.Task) error) {
	for ; l.next < len(l.plan.Tasks); l.next++ {
		task := &l.plan.Tasks[l.next]
		switch task.Kind {
		case plan.Wait:
			if !l.arrived[task.Index] {
				return
			}
			l.takeEvent(task)
		case plan.Signal:
			l.signal(task)
		default:
			began := l.set.now()
			if err := work(task); errors.Is(err, errNotYet) {
				return
			} else if err != nil {
				l.abort(l.nodeError(task, err))
				return
			}
			l.observe(task, began)
		}
		l.release(task.Release)
	}
	l.finish()
}

func (l *lane) takeEvent(wait *plan.Task) {
	if len(wait.Outputs) > 0 {
		l.slots[wait.Outputs[0]] = l.carried[wait.Index]
	}
	l.arrived[wait.Index], l.carried[wait.Index] = false, nil
	l.set.observeEvent(l.set.observer.Waited, wait.Index, nil)
}

func (l *lane) signal(task *plan.Task) {
	if len(task.Inputs) == 0 {
		l.signalToken(task.Index, nil)
		return
	}
	// The observer comes first, so that the tensor is still in its slot if that does not return.
	l.set.observeEvent(l.set.observer.Sent, task.Index, l.slots[task.Inputs[0]])
	l.send(l.set.plan.Events[task.Index].To, &event{Run: l.run, Index: task.Index, Tensor: l.take(task, 0)})
}

func (l *lane) signalToken(index int, token *tensor.Tensor) {
	l.set.observeEvent(l.set.observer.Sent, index, nil)
	l.send(l.set.plan.Events[index].To, &event{Run: l.run, Index: index, Tensor: token})
}

// take returns a task's input with a reference of its own. If the task is the last to read it, that is the slot's.
func (l *lane) take(task *plan.Task, input int) *tensor.Tensor {
	slot := task.Inputs[input]
	t := l.slots[slot]
	if task.Spent>>input&1 != 0 {
		l.slots[slot] = nil
	} else if t != nil {
		memory.Retain(t)
	}
	return t
}

func (l *lane) allLive(slots []plan.Slot) bool {
	for _, slot := range slots {
		if l.slots[slot] == nil {
			return false
		}
	}
	return true
}

func (l *lane) leaveToken(slot plan.Slot) {
	if slot != plan.NoSlot {
		l.slots[slot] = ran
	}
}

func (l *lane) release(slots []plan.Slot) {
	for _, slot := range slots {
		if t := l.slots[slot]; t != nil {
			l.memory.Release(t)
			l.slots[slot] = nil
		}
	}
}

// nodeError names the task's node in err, and describes its inputs.
func (l *lane) nodeError(task *plan.Task, err error) error {
	inputs := make([]*tensor.Tensor, len(task.Node.InputNames))
	for i := range inputs {
		inputs[i] = l.slots[task.Inputs[i]]
	}
	return runner.NodeError(task.Node.Origins[0], err, task.Node.InputNames, inputs)
}

// abort ends the lane's part in a run early, and returns every buffer that it holds. With an error, it fails the run.
func (l *lane) abort(err error) {
	if !l.active {
		return
	}
	if err != nil {
		l.fail(l.run, err)
	}
	for slot := range l.slots {
		if l.plan.Constants[plan.Slot(slot)] == nil {
			l.drop(l.slots[slot : slot+1])
		}
	}
	l.drop(l.carried)
	clear(l.arrived)
	l.finish()
}

func (l *lane) finish() {
	done := &finished{Run: l.run, Stream: l.index, Outputs: l.results}
	l.active, l.feeds, l.results = false, nil, nil
	l.memory.Flush()
	l.tellHost(done)
}

func (l *lane) crashed(cause error) { l.abort(fmt.Errorf("stream %q: %w", l.plan.Name, cause)) }
