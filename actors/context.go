package actors

import (
	"context"
	"sync"

	"github.com/gerun/gerun/internal/runner/runenv"
)

// runContext is the context of one run, which ends with the caller's or is cancelled. Unlike a standard one, it then sets the
// flag that kernels poll. So a run stops even while the caller's goroutine is busy with it.
type runContext struct {
	context.Context // the caller's
	env             runenv.Env
	unwatch         func() bool // may be nil

	mu         sync.Mutex
	err, cause error
	twin       context.Context
	cancelTwin context.CancelCauseFunc
}

func (e *Executor) newRunContext(caller context.Context, state *State) *runContext {
	if state == nil {
		state = new(State)
	}
	c := &runContext{Context: caller}
	c.env = runenv.Env{Context: c, Cores: e.cores, Store: (*runenv.Store)(state), Limits: e.settings.Limits, Files: e.settings.Files, Open: &e.open}
	if caller.Done() != nil {
		c.unwatch = context.AfterFunc(caller, c.follow)
	}
	return c
}

func (c *runContext) follow() { c.end(c.Context.Err(), context.Cause(c.Context)) }

func (c *runContext) cancel(cause error) { c.end(context.Canceled, cause) }

// close ends the context of a run that is over.
func (c *runContext) close() {
	if c.unwatch != nil {
		c.unwatch()
	}
	c.cancel(nil)
}

func (c *runContext) end(err, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return
	}
	c.err, c.cause = err, cause
	c.env.Stop.Store(true)
	if c.twin != nil {
		c.cancelTwin(cause)
	}
}

// standard returns a standard context that ends with this one. Most short runs never need it.
func (c *runContext) standard() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.twin == nil {
		c.twin, c.cancelTwin = context.WithCancelCause(c.Context)
		if c.err != nil {
			c.cancelTwin(c.cause)
		}
	}
	return c.twin
}

func (c *runContext) Done() <-chan struct{} { return c.standard().Done() }

// Value also lets package context find the twin, so that a context made from this one needs no goroutine.
func (c *runContext) Value(key any) any { return c.standard().Value(key) }

func (c *runContext) Err() error {
	if !c.env.Stop.Load() {
		if c.Context.Err() == nil {
			return nil
		}
		c.follow()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// reason is what the run was first cancelled with, if anything.
func (c *runContext) reason() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cause
}
