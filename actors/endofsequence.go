package actors

import (
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/op"
)

// endOfSequence is the EndOfSequence actor. When its iterator's element comes, its events let the step begin.
// When the end of the data comes instead, it sends none and ends the run, so nothing that it gates has started.
type endOfSequence struct {
	lane
	ended uint64 // the latest run whose data has ended, which the actor may hear before it has started
}

func (a *endOfSequence) receive(message any) {
	if m, ok := message.(*endOfData); ok {
		a.ended = m.Run
		a.balance--
	}
	ready := a.accept(message)
	if a.ended == a.run {
		a.abort(op.ErrEndOfSequence)
	} else if ready {
		a.relay(func(*plan.Task) error { return nil })
	}
}
