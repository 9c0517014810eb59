package actors

import (
	"fmt"

	"github.com/gerun/gerun/internal/plan"
)

// farStream stands for a stream that runs in another process, and passes its events on to there.
// It is never started. The events of the real one come to the host, which hands them to their streams.
type farStream struct {
	member
	current *event
}

func (a *farStream) receive(message any) {
	switch m := message.(type) {
	case *event:
		a.balance--
		a.current = m
		a.settle(a.set.exchange.Send(plan.Crossing{Event: m.Index, Tensor: m.Tensor}))
	case *drain:
		a.answer(m)
	}
}

// settle lets go of the event at hand, and with an error fails its run.
func (a *farStream) settle(err error) {
	m := a.current
	if m == nil {
		return
	}
	a.current = nil
	if m.Tensor != nil {
		a.memory.Release(m.Tensor)
		a.memory.Flush()
	}
	if err != nil {
		a.fail(m.Run, fmt.Errorf("sending %q to stream %q: %w", a.set.plan.Events[m.Index].Name, a.set.laneNames[a.index], err))
	}
}

func (a *farStream) crashed(cause error) { a.settle(cause) }
