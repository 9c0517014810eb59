// Package actors runs a plan. Each stream, MemcpyAsync, StreamMerge and EndOfSequence is a Proto.Actor actor,
// and they exchange tensors in messages.
package actors

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// State is what the runs of one session share: variables, iterators and tables. The zero value is empty.
// It serves one run at a time.
type State runenv.Store

// Executor runs one plan on a device, for any number of goroutines at once.
type Executor struct {
	plan      *plan.Plan
	outline   *streams.Plan
	laneNames []string
	device    *device.Device
	cores     *device.Cores
	system    *actor.ActorSystem
	link      *device.Link // may be nil
	settings  plan.Setup
	open      runenv.OpenFiles
	read      []bool // by input: whether a task reads it
	partial   bool   // some streams run in other processes
	// transport, if set, carries all messages between lanes, as a network would.
	transport func(from, to int, message any, deliver func(any))

	mu         sync.Mutex
	sets, idle []*actorSet
	closed     chan struct{}
	running    sync.WaitGroup
	closing    sync.Once
}

// Option is a setting of an executor.
type Option func(*plan.Setup)

// WithLimits sets the limits on what a run's kernels may ask for.
func WithLimits(limits passes.Limits) Option {
	return func(s *plan.Setup) { s.Limits = limit.Limits(limits) }
}

// New returns an executor, which must be closed. The plan's ops may read no file.
func New(p *streams.Plan, on *streams.Device, options ...Option) (*Executor, error) {
	executable := plan.Of(p.Executable)
	if executable == nil {
		return nil, errors.New("only a plan from streams.Build can run")
	}
	e := &Executor{
		plan: executable, outline: p, laneNames: executable.LaneNames(), device: (*device.Device)(on), link: (*device.Device)(on).Link(),
		read: executable.ReadInputs(), partial: slices.ContainsFunc(executable.Streams, func(s *plan.Stream) bool { return s.Far }),
		closed: make(chan struct{}),
	}
	for _, option := range options {
		option(&e.settings)
	}
	e.settings.Limits, e.link = e.settings.Limits.OrDefault(), cmp.Or(e.settings.Link, e.link)
	cores, system, err := e.device.Attach()
	if err != nil {
		return nil, err
	}
	e.cores, e.system = cores, system
	return e, nil
}

// Request is one run.
type Request struct {
	// Feeds go by the names of the plan's inputs; others are ignored. They are never written, or read after Run returns.
	Feeds map[string]*tensor.Tensor
	// State is nil for a run that starts with none and keeps none.
	State *State
	// Into has, by name, tensors of the right type and shape for outputs to be written to.
	Into     map[string]*tensor.Tensor
	Observer Observer
}

// Run runs the plan once, and returns its outputs in order. The error is op.ErrEndOfSequence if an iterator's data has ended.
// It first waits in the device's queue, if the device has no room.
func (e *Executor) Run(ctx context.Context, request Request) ([]*tensor.Tensor, error) {
	feeds, err := e.checkFeeds(request.Feeds)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(e.plan.CheckBuffers(request.Into), ctx.Err()); err != nil {
		return nil, err
	}
	if err := e.enter(); err != nil {
		return nil, err
	}
	defer e.running.Done()
	// A run that finds the memory taken by others starts again, alone. One that cannot be repeated is alone from the start
	// where memory is said to be short.
	claim := device.Claim{Alone: e.plan.Changes && e.device.Memory().Capacity > 0, Closed: e.closed}
	results, shared, err := e.takeTurn(ctx, claim, feeds, &request)
	if shared && err != nil && !e.plan.Changes && !e.partial && memory.Exhausted(err) {
		claim.Alone, claim.Again = true, true
		results, _, err = e.takeTurn(ctx, claim, feeds, &request)
	}
	return results, err
}

// takeTurn runs the plan when the device has room, and reports whether other runs were on it too.
func (e *Executor) takeTurn(ctx context.Context, claim device.Claim, feeds []*tensor.Tensor, request *Request) (results []*tensor.Tensor, shared bool, err error) {
	turn, err := e.device.BeginRun(ctx, claim)
	if err != nil {
		return nil, false, err
	}
	defer func() { shared = e.device.EndRun(turn) }()
	results, err = e.execute(ctx, feeds, request)
	return results, false, err
}

func (e *Executor) execute(ctx context.Context, feeds []*tensor.Tensor, request *Request) (outputs []*tensor.Tensor, err error) {
	run := e.newRunContext(ctx, request.State)
	defer run.close()
	env, cancel := &run.env, run.cancel
	set := e.acquire(cancel)
	defer e.putBack(set)
	set.env, set.observer = env, request.Observer.guarded(cancel)
	if e.partial {
		set.exchange = plan.ExchangeOf(ctx)
	}
	if e.link == nil {
		outputs, err = set.host.perform(feeds)
	} else {
		outputs, err = set.host.performOverLink(feeds)
	}
	if e.plan.Ends {
		state.Settle(env.Store, errors.Is(err, op.ErrEndOfSequence))
	}
	defer set.host.release(outputs)
	if cause := run.reason(); errors.Is(cause, errObserver) || errors.Is(cause, device.ErrClosed) && errors.Is(err, context.Canceled) {
		return nil, cause
	}
	if err != nil {
		return nil, err
	}
	return e.copyOut(outputs, request.Into)
}

func (e *Executor) newCache() *memory.Cache {
	return memory.NewCache(e.device.Memory(), e.settings.Limits)
}

// enter counts a run that Close must wait for.
func (e *Executor) enter() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.isClosed() {
		return device.ErrClosed
	}
	e.running.Add(1)
	return nil
}

// acquire takes a set of actors for one run, which Close will cancel. There are never more sets than the device admits runs.
func (e *Executor) acquire(cancel context.CancelCauseFunc) (set *actorSet) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if last := len(e.idle) - 1; last >= 0 {
		set, e.idle = e.idle[last], e.idle[:last]
	} else {
		set = e.newActorSet()
		e.sets = append(e.sets, set)
	}
	set.cancel = cancel
	if e.isClosed() {
		cancel(device.ErrClosed)
	}
	return set
}

func (e *Executor) putBack(set *actorSet) {
	e.mu.Lock()
	defer e.mu.Unlock()
	set.env, set.cancel, set.observer, set.exchange = nil, nil, Observer{}, plan.Exchange{}
	e.idle = append(e.idle, set)
}

func (e *Executor) isClosed() bool {
	select {
	case <-e.closed:
		return true
	default:
		return false
	}
}

// Close cancels the runs under way, waits for them to end, and stops the actors. Queued runs fail, and so do later ones.
func (e *Executor) Close() {
	e.closing.Do(func() {
		e.mu.Lock()
		close(e.closed)
		for _, set := range e.sets {
			if set.cancel != nil {
				set.cancel(device.ErrClosed)
			}
		}
		e.mu.Unlock()
		e.running.Wait()
		for _, set := range e.sets {
			set.stopActors()
		}
		e.sets, e.idle = nil, nil
		e.open.Close()
		e.device.Detach()
	})
}
