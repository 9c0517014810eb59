package actors

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/tensor"
)

// memcpyAsync is the MemcpyAsync actor, the copy engine. It copies a tensor whose memory the host will
// reuse, which is an iterator's element or a caller's input, and hands any other over as it is.
//
// Each iterator has one, which owns a stream. One more, without a stream, serves the branches of all merges.
type memcpyAsync struct {
	lane
	departed, landed uint64 // the latest runs whose element has set out over the host link, and has come
}

func (a *memcpyAsync) Receive(ctx actor.Context) {
	defer a.supervise()
	if m, ok := ctx.Message().(*activation); ok {
		a.cast.observeArrival(m, a.index)
		began := a.cast.now()
		a.copyBranches(m)
		a.observeCopies(m, began)
		a.cast.pass(m, a.index, a.cast.mergerLane())
	} else if m, ok := ctx.Message().(*crossed); ok {
		if a.landed = m.Run; a.active {
			a.relay(a.copyElement)
		}
	} else if a.accept(ctx.Message()) {
		a.relay(a.copyElement)
	}
}

func (a *memcpyAsync) copyElement(task *plan.Task) error {
	if !a.allLive(task.Inputs) {
		return nil
	}
	overLink := a.cast.link != nil
	if overLink && !a.hasCrossed(task) {
		return errNotYet
	}
	for i, slot := range task.Outputs {
		t := a.take(task, i)
		if !overLink {
			a.count(t)
		}
		var err error
		if a.slots[slot], err = a.transfer(t); err != nil {
			return err
		}
	}
	a.leaveToken(task.Token)
	return nil
}

// hasCrossed reports whether the task's element has come over the host link. If it has not set out, it sends it on its way.
func (a *memcpyAsync) hasCrossed(task *plan.Task) bool {
	if a.departed == a.run {
		return a.landed == a.run
	}
	a.departed = a.run
	element := make([]*tensor.Tensor, len(task.Inputs))
	for i, slot := range task.Inputs {
		element[i] = a.slots[slot]
	}
	c, lane, bytes, message := a.cast, a.index, sizeOf(element...), &crossed{Run: a.run}
	if landedIn(c.env.Store).take(element) {
		return true
	}
	ctx, pending := c.transfers.ctx, &c.transfers.pending
	pending.Go(func() {
		if c.cross(ctx, elementIn, lane, bytes) != nil {
			return // the run is ending, and a stop is on its way
		}
		pending.Add(1)
		c.jobs.Submit(func() {
			defer pending.Done()
			c.send(c.lanes[lane], message)
		})
	})
	return false
}

func (a *memcpyAsync) copyBranches(m *activation) {
	inputs := m.Inputs
	merges := a.cast.taskOf(m).Merges
	for i := range merges {
		merge := &merges[i]
		for j, t := range inputs[:merge.Width] {
			if t == nil || !merge.Copied {
				continue
			}
			a.count(t)
			var err error
			if inputs[j], err = a.transfer(t); err != nil {
				m.Err = runner.NodeError(merge.Node.Origins[0], err, nil, nil)
			}
		}
		inputs = inputs[merge.Width:]
	}
}

// count notes t for the observer and the metrics, if transfer will copy it.
func (a *memcpyAsync) count(t *tensor.Tensor) {
	if memory.Borrowed(t) {
		a.countCopy(t)
		a.cast.settings.Meter.CountCopy(sizeOf(t))
	}
}

// transfer takes a reference to t, and returns one to a tensor that the device may keep.
func (a *memcpyAsync) transfer(t *tensor.Tensor) (*tensor.Tensor, error) {
	if !memory.Borrowed(t) {
		return t, nil
	}
	defer a.memory.Flush()
	defer a.drop(t)
	return duplicate(a.memory, t)
}
