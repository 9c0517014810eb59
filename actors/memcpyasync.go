package actors

import (
	"fmt"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/tensor"
)

// memcpyAsync is the MemcpyAsync actor, the copy engine. It copies a tensor whose memory the host will reuse, which is an
// iterator's element or a caller's input, and one that goes to another device. It hands any other over as it is.
//
// Each iterator has one, and so has the link from each device to the others.
type memcpyAsync struct {
	lane
	departed, landed uint64 // the latest runs whose element has set out over the host link, and has come
}

func (a *memcpyAsync) receive(message any) {
	ready := a.accept(message)
	if m, ok := message.(*crossed); ok {
		a.landed, ready = m.Run, a.active
	}
	if ready {
		a.relay(a.copyInputs)
	}
}

func (a *memcpyAsync) copyInputs(task *plan.Task) error {
	if !a.allLive(task.Inputs) {
		return nil
	}
	overHostLink := a.set.link != nil && !a.plan.Peer
	if overHostLink && a.departed != a.run {
		a.depart(task)
	}
	if overHostLink && a.landed != a.run {
		return errNotYet
	}
	for i, slot := range task.Outputs {
		t := a.take(task, i)
		a.slots[slot] = t
		if !memory.Borrowed(t) && (!a.plan.Peer || t.DType() == tensor.Opaque) {
			continue
		}
		if !overHostLink { // which has counted the bytes
			a.countCopy(t)
		}
		if err := a.replaceWithCopy(&a.slots[slot]); err != nil {
			return err
		}
	}
	a.leaveToken(task.Token)
	return nil
}

// depart sends the task's element over the host link, unless it crossed during the step before.
func (a *memcpyAsync) depart(task *plan.Task) {
	a.departed = a.run
	element := make([]*tensor.Tensor, len(task.Inputs))
	for i, slot := range task.Inputs {
		element[i] = a.slots[slot]
	}
	if landedIn(a.set.env.Store).take(element) {
		a.landed = a.run
	} else {
		a.set.crossElement(a.index, sizeOf(element...), &crossed{Run: a.run})
	}
}

// branchCopier is the MemcpyAsync actor that serves the branches of all merges. It has no stream.
type branchCopier struct {
	member
	current *activation
}

func (a *branchCopier) receive(message any) {
	switch m := message.(type) {
	case *activation:
		a.balance--
		if m.Run == a.drainedRun {
			a.drop(m.Inputs)
		} else {
			a.forward(m)
		}
	case *drain:
		a.answer(m)
	}
}

func (a *branchCopier) forward(m *activation) {
	set := a.set
	a.current = m
	set.observeLeg(set.observer.Received, m.Join, m.From, a.index)
	task, began := set.plan.TaskOf(m.Join), set.now()
	for i := range task.Merges {
		if err := a.copyBranches(&task.Merges[i], m.Inputs); err != nil {
			a.abandon(err)
			return
		}
	}
	a.observeCopies(task, began)
	set.observeLeg(set.observer.Sent, m.Join, a.index, set.mergerLane())
	a.current = nil
	a.pass(m, set.mergerLane())
}

func (a *branchCopier) copyBranches(merge *plan.Merge, inputs []*tensor.Tensor) error {
	for i := merge.From; i < merge.To && merge.Copied; i++ {
		if inputs[i] == nil || !memory.Borrowed(inputs[i]) {
			continue
		}
		a.countCopy(inputs[i])
		if err := a.replaceWithCopy(&inputs[i]); err != nil {
			return runner.NodeError(merge.Node.Origins[0], err, nil, nil)
		}
	}
	return nil
}

func (a *branchCopier) crashed(cause error) { a.abandon(fmt.Errorf("MemcpyAsync: %w", cause)) }

// abandon fails the run of the activation at hand, if it has not been passed on.
func (a *branchCopier) abandon(err error) {
	if m := a.current; m != nil {
		a.current = nil
		a.drop(m.Inputs)
		a.fail(m.Run, err)
	}
}

// replaceWithCopy trades a reference to a tensor for one to a copy, which the device may keep.
func (m *member) replaceWithCopy(t **tensor.Tensor) error {
	defer m.memory.Flush()
	duplicate, err := m.duplicate(*t)
	if err == nil {
		m.memory.Release(*t)
		*t = duplicate
	}
	return err
}
