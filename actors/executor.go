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
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// ErrInput matches the errors for feeds and output buffers that do not fit the plan.
var ErrInput = errors.New("bad input")

// State is what the runs of one session share: variables, iterators and tables. The zero value is empty.
// It serves one run at a time.
type State machine.Store

// Executor runs one plan on a device, for any number of goroutines at once.
type Executor struct {
	plan   *streams.Plan
	device *device.Device
	cores  *device.Cores
	limits limit.Limits
	files  machine.Files
	system *actor.ActorSystem

	mu      sync.Mutex
	idle    []*cast
	closed  bool
	running sync.WaitGroup
	closing sync.Once
}

// Options are the settings of an executor. The zero value is the default.
type Options struct {
	// Limits is a passes.Limits.
	Limits limit.Limits
	// Files is what the plan may read. By default that is nothing.
	Files machine.Files
}

// New returns an executor, which must be closed.
func New(plan *streams.Plan, on *streams.Device, options Options) (*Executor, error) {
	e := &Executor{plan: plan, device: (*device.Device)(on), limits: options.Limits.OrDefault(), files: options.Files}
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
func (e *Executor) Run(ctx context.Context, request Request) ([]*tensor.Tensor, error) {
	feeds, err := e.checkFeeds(request.Feeds)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c, err := e.hire()
	if err != nil {
		return nil, err
	}
	defer e.retire(c)
	env := &machine.Env{Context: ctx, Cores: e.cores, Store: (*machine.Store)(request.State), Limits: e.limits, Files: e.files}
	if env.Store == nil {
		env.Store = new(machine.Store)
	}
	outputs, err := c.perform(env, feeds, request.Observer)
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

// hire takes a set of actors for one run.
func (e *Executor) hire() (*cast, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, fmt.Errorf("the program is %w", device.ErrClosed)
	}
	e.running.Add(1)
	e.device.BeginRun()
	if last := len(e.idle) - 1; last >= 0 {
		c := e.idle[last]
		e.idle = e.idle[:last]
		return c, nil
	}
	return e.newCast(), nil
}

func (e *Executor) retire(c *cast) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = append(e.idle, c)
	e.device.EndRun()
	e.running.Done()
}

// Close waits for the runs under way, and stops the actors. Later runs fail.
func (e *Executor) Close() {
	e.closing.Do(func() {
		e.mu.Lock()
		e.closed = true
		e.mu.Unlock()
		e.running.Wait()
		for _, c := range e.idle {
			c.dismiss()
		}
		e.idle = nil
		e.system.Shutdown()
		e.device.Detach()
	})
}
