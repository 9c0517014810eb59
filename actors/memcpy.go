package actors

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// memcpyAsync is the MemcpyAsync actor, the copy engine. It copies a tensor whose memory the host will
// reuse, which is an iterator's element or a caller's input, and hands any other over as it is.
//
// Each iterator has one, which owns a stream. One more, without a stream, serves the branches of all merges.
type memcpyAsync struct{ lane }

func (a *memcpyAsync) Receive(ctx actor.Context) {
	defer a.supervise()
	if m, ok := ctx.Message().(*activation); ok {
		a.cast.observeArrival(m, a.index)
		began := a.cast.now()
		a.copyBranches(m)
		a.observeCopies(m, began)
		a.cast.pass(m, a.index, a.cast.mergerLane())
	} else if a.accept(ctx.Message()) {
		a.relay(a.copyElement)
	}
}

func (a *memcpyAsync) copyElement(task *streams.Task) error {
	if !a.allLive(task.Inputs) {
		return nil
	}
	for i, slot := range task.Outputs {
		var err error
		if a.slots[slot], err = a.transfer(a.take(task, i)); err != nil {
			return err
		}
	}
	a.leaveToken(task.Token)
	return nil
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
			var err error
			if inputs[j], err = a.transfer(t); err != nil {
				m.Err = graph.NewNodeError(merge.Node.Origins[0], err, nil, nil)
			}
		}
		inputs = inputs[merge.Width:]
	}
}

// transfer takes a reference to t, and returns one to a tensor that the device may keep.
func (a *memcpyAsync) transfer(t *tensor.Tensor) (*tensor.Tensor, error) {
	if !memory.Borrowed(t) {
		return t, nil
	}
	a.countCopy(t)
	defer a.memory.Flush()
	defer a.drop(t)
	return duplicate(a.memory, t)
}
