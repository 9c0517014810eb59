package actors

import (
	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/internal/plan"
)

// streamMerge is the StreamMerge actor. For each merge of a group it forwards the live input
// with its index, and its reply resumes the stream.
type streamMerge struct{ cast *cast }

func (a *streamMerge) Receive(ctx actor.Context) {
	if m, ok := ctx.Message().(*activation); ok {
		c, self := a.cast, a.cast.mergerLane()
		c.observeArrival(m, self)
		began := c.now()
		choose(c.taskOf(m), m)
		c.observeChoice(self, m, began)
		c.pass(m, self, m.Stream)
	}
}

func choose(task *plan.Task, m *activation) {
	m.Chosen = m.Chosen[:0]
	inputs := m.Inputs
	for i := range task.Merges {
		width, chosen := task.Merges[i].Width, -1
		for j := 0; j < width && chosen < 0; j++ {
			if inputs[j] != nil {
				chosen = j
			}
		}
		m.Chosen, inputs = append(m.Chosen, chosen), inputs[width:]
	}
}
