package gerun

import (
	"context"
	"sync"
)

// Shutdown closes the program without cancelling anything. New runs fail with ErrClosed, and those that have been called,
// even if they still wait in a queue, go on to their end. If ctx ends first, Shutdown cancels them as Close does, and returns its error.
func (p *Program) Shutdown(ctx context.Context) error {
	defer p.Close()
	drained := p.calls.refuse()
	select {
	case <-drained:
	case <-ctx.Done():
	}
	select {
	case <-drained:
		return nil
	default:
		return ctx.Err()
	}
}

// calls counts the runs that a shutdown waits for.
type calls struct {
	mu      sync.Mutex
	active  int
	drained chan struct{} // nil until the shutdown
}

func (c *calls) enter() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drained != nil {
		return ErrClosed
	}
	c.active++
	return nil
}

func (c *calls) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.active--
	if c.active == 0 && c.drained != nil {
		close(c.drained)
	}
}

// refuse turns later calls away. Its channel is closed once no call is active.
func (c *calls) refuse() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drained == nil {
		c.drained = make(chan struct{})
		if c.active == 0 {
			close(c.drained)
		}
	}
	return c.drained
}
