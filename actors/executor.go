// Package actors runs a plan. Each stream, MemcpyAsync, StreamMerge and EndOfSequence is a Proto.Actor actor,
// and they exchange tensors in messages.
package actors

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/limit"
	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/internal/metrics"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// ErrInput matches the errors for feeds and output buffers that do not fit the plan.
var ErrInput = errors.New("bad input")

var errClosed = fmt.Errorf("the program is %w", device.ErrClosed)

// State is what the runs of one session share: variables, iterators and tables. The zero value is empty.
// It serves one run at a time.
type State machine.Store

// Executor runs one plan on a device, for any number of goroutines at once.
type Executor struct {
	plan   *streams.Plan
	device *device.Device
	cores  *device.Cores
	link   *device.Link   // may be nil
	meter  *metrics.Meter // may be nil
	limits limit.Limits
	files  machine.Files
	open   machine.OpenFiles
	system *actor.ActorSystem
	// courier, if set, carries all messages. Tests delay them with it.
	courier func(to *actor.PID, message any)

	mu      sync.Mutex
	idle    []*cast
	closed  chan struct{}
	running sync.WaitGroup
	closing sync.Once
}

// Options are the settings of an executor. The zero value is the default.
type Options struct {
	Limits passes.Limits
	// Files is what the plan may read. By default that is nothing.
	Files machine.Files
	// Meter is for package gerun to set; see its Metrics.
	Meter *metrics.Meter
}

// New returns an executor, which must be closed.
func New(plan *streams.Plan, on *streams.Device, options Options) (*Executor, error) {
	e := &Executor{plan: plan, device: (*device.Device)(on), limits: limit.Limits(options.Limits).OrDefault(), files: options.Files}
	e.link, e.meter, e.closed = e.device.Link(), options.Meter, make(chan struct{})
	var err error
	if e.cores, err = e.device.Attach(); err != nil {
		return nil, err
	}
	e.system = actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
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
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := e.enter(); err != nil {
		return nil, err
	}
	defer e.running.Done()
	// A run that finds the memory taken by others starts again, alone. One that cannot be repeated is alone from the start.
	claim := device.Claim{Alone: e.plan.Changes && e.device.Memory().Capacity > 0, Closed: e.closed}
	results, shared, err := e.takeTurn(ctx, claim, feeds, &request)
	if shared && err != nil && memory.Exhausted(err) {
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
	c := e.hire()
	defer e.retire(c)
	env := &machine.Env{Context: ctx, Cores: e.cores, Store: (*machine.Store)(request.State), Limits: e.limits, Files: e.files, Open: &e.open}
	if env.Store == nil {
		env.Store = new(machine.Store)
	}
	c.env, c.observer = env, request.Observer
	if e.link == nil {
		outputs, err = c.perform(feeds)
	} else {
		outputs, err = c.performOverLink(feeds)
	}
	if e.plan.Ends {
		state.Settle(env.Store, errors.Is(err, op.ErrEndOfSequence))
	}
	defer c.releaseAll(outputs)
	if err != nil {
		return nil, err
	}
	return e.copyOut(outputs, request.Into)
}

func (e *Executor) checkFeeds(given map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	feeds := make([]*tensor.Tensor, len(e.plan.Inputs))
	for i, input := range e.plan.Inputs {
		switch t := given[input.Name]; {
		case t == nil && input.Optional:
		case t == nil:
			return nil, fmt.Errorf("%w: %q needs a value, of %s", ErrInput, input.Name, input.Desc)
		case !input.Desc.Admits(t):
			return nil, fmt.Errorf("%w: %q must be %s, but is %s", ErrInput, input.Name, input.Desc, t)
		default:
			feeds[i] = memory.Borrow(t)
		}
	}
	return feeds, nil
}

// copyOut moves the outputs from the device's memory to the caller's.
func (e *Executor) copyOut(outputs []*tensor.Tensor, into map[string]*tensor.Tensor) ([]*tensor.Tensor, error) {
	results := make([]*tensor.Tensor, len(outputs))
	for i, t := range outputs {
		name := e.plan.Outputs[i].Name
		switch buffer := into[name]; {
		case t.DType() == tensor.Opaque:
			return nil, fmt.Errorf("output %q is not a plain tensor, but a list, a handle or the like", name)
		case buffer == nil:
			results[i] = t.Clone()
		case buffer.DType() != t.DType() || !buffer.Shape().Equal(t.Shape()):
			return nil, fmt.Errorf("%w: output %q is %s, but its buffer is %s", ErrInput, name, t, buffer)
		default:
			results[i] = buffer
			_ = tensor.Copy(buffer, t) // cannot fail with one type and shape
		}
	}
	return results, nil
}

func (c *cast) releaseAll(tensors []*tensor.Tensor) {
	for _, t := range tensors {
		if t != nil {
			c.memory.Release(t)
		}
	}
	c.memory.Flush()
}

func (e *Executor) newCache() *memory.Cache { return memory.NewCache(e.device.Memory(), e.limits) }

// enter counts a run that Close must wait for.
func (e *Executor) enter() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	select {
	case <-e.closed:
		return errClosed
	default:
		e.running.Add(1)
		return nil
	}
}

// hire takes a set of actors for one run. There are never more sets than the device admits runs.
func (e *Executor) hire() *cast {
	e.mu.Lock()
	defer e.mu.Unlock()
	if last := len(e.idle) - 1; last >= 0 {
		c := e.idle[last]
		e.idle = e.idle[:last]
		return c
	}
	return e.newCast()
}

func (e *Executor) retire(c *cast) {
	c.env, c.observer = nil, Observer{}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = append(e.idle, c)
}

// Close cancels the runs under way, waits for them to end, and stops the actors. Queued runs fail, and so do later ones.
func (e *Executor) Close() {
	e.closing.Do(func() {
		e.mu.Lock()
		close(e.closed)
		e.mu.Unlock()
		e.running.Wait()
		for _, c := range e.idle {
			c.dismiss()
		}
		e.idle = nil
		e.open.Close()
		e.system.Shutdown()
		e.device.Detach()
	})
}
