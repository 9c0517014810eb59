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
	cast   *cast
	index  int
	plan   *plan.Stream
	memory *memory.Cache

	slots   []*tensor.Tensor
	arrived []uint64 // by event: the last run in which it came
	next    int      // the task to run
	balance int      // see report

	run     uint64 // the latest that has started
	active  bool
	feeds   []*tensor.Tensor
	results []*tensor.Tensor
	copied  int64 // bytes, in a watched run
}

func (c *cast) newLane(index int) lane {
	plan := c.plan.Streams[index]
	l := lane{
		cast: c, index: index, plan: plan, memory: c.newCache(),
		slots: make([]*tensor.Tensor, plan.Slots), arrived: make([]uint64, len(c.plan.Events)),
	}
	for slot, t := range plan.Constants {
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
		l.cast.observeEvent(l.cast.observer.Received, m.Index, nil)
		// An event may outrun the start of its own run, or come after its run has failed.
		if m.Run <= l.run && !l.active {
			l.drop(m.Tensor)
			return false
		}
		if l.arrived[m.Index] = m.Run; m.Tensor != nil {
			l.slots[l.cast.plan.Events[m.Index].Slot] = m.Tensor
		}
	case *stop:
		l.abort(nil)
	case *drain:
		l.memory.Flush()
		l.cast.reports <- report{Run: m.Run, Balance: l.balance}
	default:
		return false
	}
	return l.active
}

// errNotYet leaves a relay at its task, until another message comes.
var errNotYet = errors.New("not yet")

// relay runs a lane whose only work is one task between its events.
func (l *lane) relay(work func(*plan.Task) error) {
	for ; l.next < len(l.plan.Tasks); l.next++ {
		task := &l.plan.Tasks[l.next]
		switch task.Kind {
		case plan.Wait:
			if l.arrived[task.Index] != l.run {
				return
			}
			l.cast.observeEvent(l.cast.observer.Waited, task.Index, nil)
		case plan.Signal:
			l.signal(task)
		default:
			began := l.cast.now()
			if err := work(task); errors.Is(err, errNotYet) {
				return
			} else if err != nil {
				l.abort(l.blame(task, err))
				return
			}
			l.observe(task, began)
		}
		l.release(task.Release)
	}
	l.finish(nil)
}

func (l *lane) signal(task *plan.Task) {
	l.balance++
	message := &event{Run: l.run, Index: task.Index}
	if len(task.Inputs) > 0 {
		message.Tensor = l.take(task, 0)
	}
	l.cast.observeEvent(l.cast.observer.Sent, task.Index, message.Tensor)
	l.cast.send(l.cast.lanes[l.cast.plan.Events[task.Index].To], message)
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

func (l *lane) drop(tensors ...*tensor.Tensor) {
	for _, t := range tensors {
		if t != nil {
			l.memory.Release(t)
		}
	}
}

// blame names the task's node in err, and describes its inputs.
func (l *lane) blame(task *plan.Task, err error) error {
	inputs := make([]*tensor.Tensor, len(task.Node.InputNames))
	for i := range inputs {
		inputs[i] = l.slots[task.Inputs[i]]
	}
	return runner.NodeError(task.Node.Origins[0], err, task.Node.InputNames, inputs)
}

// abort ends the lane's part in a run early, and returns every buffer that it holds.
func (l *lane) abort(err error) {
	if !l.active {
		return
	}
	for slot, t := range l.slots {
		if l.plan.Constants[plan.Slot(slot)] == nil {
			l.drop(t)
			l.slots[slot] = nil
		}
	}
	l.finish(err)
}

func (l *lane) finish(err error) {
	done := report{Run: l.run, Stream: l.index, Outputs: l.results, Err: err}
	l.active, l.feeds, l.results = false, nil, nil
	l.memory.Flush()
	l.cast.reports <- done
}

// supervise turns a panic into the failure of the run. Proto.Actor's own supervisor would restart
// the actor and drop the message, and the run would never end.
func (l *lane) supervise() {
	if cause := recover(); cause != nil {
		l.abort(fmt.Errorf("stream %q panicked: %v", l.plan.Name, cause))
	}
}
