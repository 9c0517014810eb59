package actors

import (
	"errors"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Messages are plain data, and each carries the id of its run. A message belongs to its receiver. A tensor in one comes
// with a reference, which the receiver then holds. A nil tensor is dead. Only the order from one sender to one receiver is relied on.

// start begins a stream's part in a run.
type start struct {
	Run uint64
	// Feeds go by the plan's inputs. They are the host's, and hold no reference.
	Feeds []*tensor.Tensor
}

// event is one of the plan's events.
type event struct {
	Run    uint64
	Index  int
	Tensor *tensor.Tensor
}

// activation takes a stream's inputs for a group of merges, through the MemcpyAsync actor if they need it,
// to the StreamMerge actor. That sends one on, with the inputs of all streams and its choice, to the stream of the merges.
type activation struct {
	Run  uint64
	Join int
	// From is the lane that sent it last.
	From   int
	Inputs []*tensor.Tensor
	// Chosen has, for each merge, the index among its inputs of the live one, or -1.
	Chosen []int
}

// resume continues a stream that gave its core back in a long loop.
type resume struct{ Run uint64 }

// crossed tells a MemcpyAsync actor that its element has come over the host link.
type crossed struct{ Run uint64 }

// endOfData tells the EndOfSequence actor that its iterator has no more elements.
type endOfData struct{ Run uint64 }

// stop makes a stream give up its part in a run.
type stop struct{ Run uint64 }

// drain follows a run that ended early. An actor that has answered it holds no buffer, and sends nothing more in that run.
type drain struct{ Run uint64 }

// finished tells the host that a stream's part in a run is over, whether it came to its end or not.
type finished struct {
	Run     uint64
	Stream  int
	Outputs []*tensor.Tensor
}

// failed tells the host why a run cannot go on. An actor sends it at most once in a run.
type failed struct {
	Run    uint64
	Reason string
	// Ended says that an iterator has no more elements.
	Ended bool
	// cause is for errors.Is and errors.As. It does not leave the process.
	cause error
}

func failure(run uint64, err error) *failed {
	return &failed{Run: run, Reason: err.Error(), Ended: errors.Is(err, op.ErrEndOfSequence), cause: err}
}

func (f *failed) err() error {
	switch {
	case f.cause != nil:
		return f.cause
	case f.Ended:
		return op.ErrEndOfSequence
	default:
		return errors.New(f.Reason)
	}
}

// drained answers a drain.
type drained struct {
	Run uint64
	// Balance is the messages that the actor has sent to other actors, less those that it has received from them.
	Balance int
}
