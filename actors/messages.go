package actors

import "github.com/gerun/gerun/tensor"

// Messages are plain data, and each carries the id of its run. A tensor in a message comes with one
// reference, which the receiver then holds. A nil tensor is dead. Only the order from one sender to one receiver is relied on.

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

// activation takes the inputs of a group of merges from a stream, through the MemcpyAsync actor
// if they need it, to the StreamMerge actor, and then takes the results back.
type activation struct {
	Run          uint64
	Stream, Task int
	// From is the lane that sent it last.
	From   int
	Inputs []*tensor.Tensor
	// Chosen has, for each merge, the index among its inputs of the live one, or -1.
	Chosen []int
	// Err is set if a copy failed.
	Err error
}

// resume continues a stream that gave its core back in a long loop.
type resume struct{ Run uint64 }

// crossed tells a MemcpyAsync actor that its element has come over the host link.
type crossed struct{ Run uint64 }

// endOfData tells the EndOfSequence actor that its iterator has no more elements.
type endOfData struct{ Run uint64 }

// stop makes an actor give up its part in a run.
type stop struct{ Run uint64 }

// drain follows a run that ended early. An actor that answers it holds no more buffers.
type drain struct{ Run uint64 }

// report is what the owner of each stream tells the host: once when its part ends, and once for a drain.
type report struct {
	Run     uint64
	Stream  int
	Outputs []*tensor.Tensor
	Err     error
	// Balance answers a drain: the messages that the lane has sent to other lanes, less those that it has received.
	Balance int
}
