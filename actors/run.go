package actors

import (
	"errors"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// host is the caller's side of a set of actors. It starts each run, hears how it went, and cleans up after one that ends early.
type host struct {
	set *actorSet
	run uint64
	// mail has room for all that the actors can say before the host listens again: each fails, finishes and is drained.
	mail   chan any
	memory *memory.Cache
	// borrows says that the plan may run on the caller's goroutine.
	borrows bool
	// arrived counts the events from other processes, which no actor of the set has sent. See drained.
	arrived int
}

func newHost(s *actorSet) *host {
	return &host{set: s, mail: make(chan any, 3*s.hostLane()), memory: s.newCache(), borrows: suitsCaller(s.plan)}
}

// collect is the host's actor, which hands the messages to the caller's goroutine.
func (h *host) collect(ctx actor.Context) {
	if isMail(ctx.Message()) {
		h.mail <- ctx.Message()
	}
}

// perform runs the plan once, and returns the outputs with a reference each. When it returns, no actor is at work.
func (h *host) perform(feeds []*tensor.Tensor) (outputs []*tensor.Tensor, err error) {
	s := h.set
	h.run++
	var pending int
	if h.borrows && !s.observer.watches() {
		s.jobs.Borrow(func() { pending = h.begin(feeds) })
	} else {
		pending = h.begin(feeds)
	}
	fetching := s.fetchStreams()
	var cancelled <-chan struct{}
	if !h.borrows || len(h.mail) == 0 { // or else the one stream is ending, and there is nothing to stop
		cancelled = s.env.Done()
	}
	for pending > 0 {
		select {
		case message := <-h.mail:
			switch m := message.(type) {
			case *failed:
				err = h.endEarly(err, h.reasonFor(m))
			case *finished:
				pending--
				if m.Outputs != nil {
					outputs = m.Outputs
				}
				if s.plan.Streams[m.Stream].Kind == plan.FetchStream {
					fetching--
					if fetching == 0 && err == nil && s.link != nil {
						s.crossAhead()
					}
				}
			}
		case c := <-s.exchange.Arrivals:
			h.arrived++
			h.send(s.plan.Events[c.Event].To, &event{Run: h.run, Index: c.Event, Tensor: c.Tensor})
		case <-cancelled:
			err, cancelled = h.endEarly(err, s.env.Err()), nil
		}
	}
	if s.env.Stop.Load() { // the streams may have given up before the host heard of it
		err = h.endEarly(err, s.env.Err())
	}
	if err != nil {
		s.transfers.abandon()
		h.drain()
		s.jobs.Rejoin()
	}
	return outputs, err
}

// reasonFor does not blame a kernel that only noticed the end of the run's context before the host did.
func (h *host) reasonFor(failure *failed) error {
	err := failure.err()
	if ended := h.set.env.Err(); ended != nil && errors.Is(err, ended) {
		return ended
	}
	return err
}

func (s *actorSet) fetchStreams() (count int) {
	for _, stream := range s.plan.Streams {
		if stream.Kind == plan.FetchStream && !stream.Far {
			count++
		}
	}
	return count
}

// begin starts the light actors first. They then only wait, and do their work on a core, not on the host's goroutine.
// It returns how many streams it has started.
func (h *host) begin(feeds []*tensor.Tensor) (started int) {
	for _, light := range []bool{true, false} {
		for i, stream := range h.set.plan.Streams {
			if !stream.Far && light == (stream.Kind == plan.CopyStream || stream.Kind == plan.EndStream) {
				h.send(i, &start{Run: h.run, Feeds: feeds})
				started++
			}
		}
	}
	return started
}

func (h *host) send(to int, message any) { h.set.send(h.set.hostLane(), to, message) }

// endEarly stops the streams, and returns the run's error: the first, unless that was only the end of the data.
func (h *host) endEarly(earlier, cause error) error {
	s := h.set
	if earlier != nil && !errors.Is(earlier, op.ErrEndOfSequence) {
		return earlier
	}
	// At the end of the data kernels run on, since another iterator may be in the middle of an element, which it must not lose.
	// Otherwise they end, and the streams need no core to give up on.
	if !errors.Is(cause, op.ErrEndOfSequence) {
		s.cancel(nil)
		s.jobs.Withdraw()
	}
	for i := range s.plan.Streams {
		h.send(i, &stop{Run: h.run})
	}
	return cause
}

// drain returns once every message of a run that ended early has arrived, and its tensors have been released.
// A drained actor sends no more, so that is when the actors have received as many as they sent,
// and the events that arrived from other processes.
func (h *host) drain() {
	for {
		actors, underWay := h.set.hostLane(), h.arrived
		for i := range actors {
			h.send(i, &drain{Run: h.run})
		}
		for actors > 0 {
			if answer, ok := (<-h.mail).(*drained); ok {
				actors, underWay = actors-1, underWay+answer.Balance
			}
		}
		if underWay == 0 {
			return
		}
	}
}

func (h *host) release(tensors []*tensor.Tensor) {
	for _, t := range tensors {
		if t != nil {
			h.memory.Release(t)
		}
	}
	h.memory.Flush()
}
