package actors

import (
	"context"
	"slices"
	"sync"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

// The transfers over a host link that takes time. No plan has them, but an observer sees them as tasks.
var (
	feedsIn    = transferTask("feeds", "HostToDevice")
	elementIn  = transferTask("element", "HostToDevice")
	aheadIn    = transferTask("next element", "HostToDevice")
	resultsOut = transferTask("results", "DeviceToHost")
)

func transferTask(name, op string) *plan.Task {
	return &plan.Task{Kind: plan.Copy, Token: plan.NoSlot, Node: plan.NodeFor(name, op)}
}

// transfers are those that a run's MemcpyAsync actors have under way, each on a goroutine that holds no core.
type transfers struct {
	ctx     context.Context
	cancel  context.CancelFunc
	pending sync.WaitGroup
}

// abandon returns when none is left.
func (t *transfers) abandon() {
	if t.cancel != nil {
		t.cancel()
		t.pending.Wait()
		t.ctx, t.cancel = nil, nil
	}
}

func sizeOf(tensors ...*tensor.Tensor) (bytes int64) {
	for _, t := range tensors {
		if t != nil {
			bytes += memory.Size(t)
		}
	}
	return bytes
}

// cross takes the time that the host link needs for some bytes.
func (c *cast) cross(ctx context.Context, task *plan.Task, lane int, bytes int64) error {
	if bytes == 0 {
		return nil
	}
	began, err := c.link.Cross(ctx, bytes)
	if err != nil {
		return err
	}
	c.settings.Meter.CountCopy(bytes)
	if c.observer.Task != nil {
		record := c.newRecord(lane, task, began)
		record.Copied = bytes
		c.observer.Task(record)
	}
	return nil
}

// performOverLink is perform between the transfer of the feeds and that of the results.
func (c *cast) performOverLink(feeds []*tensor.Tensor) ([]*tensor.Tensor, error) {
	if err := c.cross(c.env, feedsIn, c.copierLane(), sizeOf(feeds...)); err != nil {
		return nil, err
	}
	c.transfers.ctx, c.transfers.cancel = context.WithCancel(c.env.Context)
	defer c.transfers.abandon()
	outputs, err := c.perform(feeds)
	if err == nil {
		err = c.cross(c.env, resultsOut, c.copierLane(), sizeOf(outputs...))
	}
	return outputs, err
}

// crossAhead brings over the elements that were fetched for the next step, while this one computes.
func (c *cast) crossAhead() error {
	var elements []state.Element
	for _, iterator := range runenv.All[state.Iterator](c.env.Store) {
		if element := iterator.Ahead(); len(element) > 0 {
			elements = append(elements, element)
		}
	}
	var bytes int64
	landed := landedIn(c.env.Store)
	for _, element := range elements {
		if !landed.take(element) {
			bytes += sizeOf(element...)
		}
	}
	if err := c.cross(c.env, aheadIn, c.copierLane(), bytes); err != nil {
		return err
	}
	landed.set(elements)
	return nil
}

// landed is a session's elements that have crossed the link before their step.
type landed struct {
	mu       sync.Mutex
	elements []state.Element
}

func landedIn(store *runenv.Store) *landed {
	l, _ := runenv.Shared(store, "\x00landed", func() *landed { return new(landed) }) // no node can have taken that name
	return l
}

func (l *landed) set(elements []state.Element) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.elements = elements
}

// take reports whether the element has landed, and forgets it. A stream has it under other headers, so addresses tell.
func (l *landed) take(element state.Element) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.IndexFunc(l.elements, func(other state.Element) bool {
		return slices.EqualFunc(element, other, func(a, b *tensor.Tensor) bool { return memory.First[uint8](a) == memory.First[uint8](b) })
	})
	if at >= 0 {
		l.elements = slices.Delete(l.elements, at, at+1)
	}
	return at >= 0
}
