package actors

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// cast is one set of actors for a plan. It serves one run at a time.
type cast struct {
	*Executor
	lanes          []*actor.PID // by stream
	copier, merger *actor.PID
	reports        chan report
	memory         *memory.Cache // the host's
	jobs           *device.Client
	fetchers       int // streams that read an iterator

	// What the host lends to the current run. It is set before the first message, and not changed until all have reported.
	run       uint64
	env       *runenv.Env
	cancel    context.CancelCauseFunc // of env
	observer  Observer
	transfers transfers
}

// onCores is the dispatcher of Stream actors.
type onCores struct{ *device.Client }

func (d onCores) Schedule(mailbox func()) { d.Submit(mailbox) }

// Throughput keeps Proto.Actor from yielding the thread between messages. Streams yield their core themselves.
func (onCores) Throughput() int { return math.MaxInt }

func (e *Executor) newCast() *cast {
	c := &cast{Executor: e, reports: make(chan report, len(e.plan.Streams)), memory: e.newCache(), jobs: e.cores.NewClient()}
	// The light actors run on the goroutine of whoever sends to them, which saves a trip through the queue.
	inline := actor.NewSynchronizedDispatcher(math.MaxInt)
	for i, s := range e.plan.Streams {
		switch l := c.newLane(i); s.Kind {
		case plan.CopyStream:
			c.lanes = append(c.lanes, c.spawn(i, &memcpyAsync{lane: l}, inline))
		case plan.EndStream:
			c.lanes = append(c.lanes, c.spawn(i, &endOfSequence{lane: l}, inline))
		case plan.FetchStream:
			c.fetchers++
			fallthrough
		default:
			c.lanes = append(c.lanes, c.spawn(i, newStream(l), onCores{c.jobs}))
		}
	}
	// These two answer a stream that is still in its own Receive, so the answer is queued and cannot come back to them.
	direct := actor.WithMailbox(newDirectMailbox)
	c.copier = c.spawn(c.copierLane(), &memcpyAsync{lane: lane{cast: c, index: c.copierLane(), memory: e.newCache()}}, inline, direct)
	c.merger = c.spawn(c.mergerLane(), &streamMerge{c}, inline, direct)
	return c
}

func (c *cast) spawn(lane int, a actor.Actor, dispatcher actor.Dispatcher, options ...actor.PropsOption) *actor.PID {
	options = append(options, actor.WithDispatcher(dispatcher))
	if c.settings.Meter != nil {
		m := metered{a, c.settings.Meter.Lane(c.laneNames[lane])}
		// Depth is counted by a queue, so this mailbox overrides any given.
		a, options = m, append(options, actor.WithMailbox(actor.Unbounded(m)))
	}
	return c.system.Root.Spawn(actor.PropsFromProducer(func() actor.Actor { return a }, options...))
}

func (c *cast) send(to *actor.PID, message any) {
	if c.courier != nil {
		c.courier(to, message)
	} else {
		c.system.Root.Send(to, message)
	}
}

// pass sends a group of merges from the lane that has it on to the next.
func (c *cast) pass(m *activation, from, to int) {
	m.From = from
	if c.observer.Sent != nil {
		c.recordLeg(c.observer.Sent, m, to)
	}
	switch to {
	case c.copierLane():
		c.send(c.copier, m)
	case c.mergerLane():
		c.send(c.merger, m)
	default:
		c.send(c.lanes[to], m)
	}
}

// endOf returns the EndOfSequence actor of a fetch stream.
func (c *cast) endOf(fetch int) *actor.PID {
	i := slices.IndexFunc(c.plan.Events, func(e plan.Event) bool {
		return e.From == fetch && c.plan.Streams[e.To].Kind == plan.EndStream
	})
	return c.lanes[c.plan.Events[i].To]
}

// perform runs the plan once, and returns the outputs with a reference each. When it returns, no actor is at work.
func (c *cast) perform(feeds []*tensor.Tensor) (outputs []*tensor.Tensor, err error) {
	c.run++
	env, fetching := c.env, c.fetchers
	c.begin(&start{Run: c.run, Feeds: feeds})
	cancelled := env.Done()
	for pending := len(c.lanes); pending > 0; {
		var failure error
		select {
		case r := <-c.reports:
			pending--
			if failure = r.Err; r.Outputs != nil {
				outputs = r.Outputs
			}
			if c.link != nil && c.plan.Streams[r.Stream].Kind == plan.FetchStream {
				if fetching--; fetching == 0 && failure == nil && err == nil {
					failure = c.crossAhead()
				}
			}
		case <-cancelled:
			failure, cancelled = env.Err(), nil
		}
		if failure != nil && (err == nil || errors.Is(err, op.ErrEndOfSequence)) {
			// At the end of the data, another iterator may be in the middle of an element, which it must not lose.
			if err = failure; !errors.Is(err, op.ErrEndOfSequence) {
				c.interrupt()
			}
			c.broadcast(&stop{Run: c.run})
		}
	}
	if err != nil {
		c.transfers.abandon()
		c.drain()
		c.jobs.Rejoin()
	}
	return outputs, err
}

// interrupt ends the run's kernels and lets no more begin. Its streams then need no core to give up on.
func (c *cast) interrupt() {
	c.env.Stop.Store(true)
	c.cancel(nil)
	c.jobs.Withdraw()
}

// drain returns once every message of a run that ended early has arrived, and its tensor has been released.
// No lane sends any more, so that is when they have received as many as they sent.
func (c *cast) drain() {
	for {
		c.broadcast(&drain{Run: c.run})
		underWay := 0
		for range c.lanes {
			underWay += (<-c.reports).Balance
		}
		if underWay == 0 {
			return
		}
	}
}

// begin starts the light actors first. They then only wait, and do their work on a core, not on the host's goroutine.
func (c *cast) begin(message *start) {
	for _, light := range []bool{true, false} {
		for i, s := range c.plan.Streams {
			if light == (s.Kind == plan.CopyStream || s.Kind == plan.EndStream) {
				c.send(c.lanes[i], message)
			}
		}
	}
}

func (c *cast) broadcast(message any) {
	for _, pid := range c.lanes {
		c.send(pid, message)
	}
}

// dismiss stops the actors of a cast that is not in use.
func (c *cast) dismiss() {
	c.jobs.Withdraw()
	for _, pid := range append(slices.Clone(c.lanes), c.copier, c.merger) {
		c.system.Root.Stop(pid)
	}
}
