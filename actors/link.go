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
		if t != nil && !memory.HasRoom(t) { // a session's cache stays on the device
			bytes += memory.Size(t)
		}
	}
	return bytes
}

// cross takes the time that the host link needs for some bytes.
func (s *actorSet) cross(ctx context.Context, task *plan.Task, lane int, bytes int64) error {
	if bytes == 0 {
		return nil
	}
	began, err := s.link.Cross(ctx, bytes)
	if err != nil {
		return err
	}
	s.settings.Meter.CountCopy(bytes)
	if s.observer.Task != nil {
		record := s.newRecord(lane, task, began)
		record.Copied = bytes
		s.observer.Task(record)
	}
	return nil
}

// performOverLink is perform between the transfer of the feeds and that of the results.
func (h *host) performOverLink(feeds []*tensor.Tensor) ([]*tensor.Tensor, error) {
	s := h.set
	var bytes int64
	for i, t := range feeds {
		if s.read[i] { // a batch crosses as an iterator's element instead
			bytes += sizeOf(t)
		}
	}
	if err := s.cross(s.env, feedsIn, s.copierLane(), bytes); err != nil {
		return nil, err
	}
	s.transfers.ctx, s.transfers.cancel = context.WithCancel(s.env.Context)
	defer s.transfers.abandon()
	outputs, err := h.perform(feeds)
	if err != nil {
		return outputs, err
	}
	s.transfers.pending.Wait()
	return outputs, s.cross(s.env, resultsOut, s.copierLane(), sizeOf(outputs...))
}

// crossElement starts the transfer of an iterator's element, at the end of which its lane gets the message.
func (s *actorSet) crossElement(lane int, bytes int64, message *crossed) {
	ctx, pending := s.transfers.ctx, &s.transfers.pending
	pending.Go(func() {
		if s.cross(ctx, elementIn, lane, bytes) != nil {
			return // the run is ending, and a stop is on its way
		}
		pending.Add(1)
		s.jobs.Submit(func() {
			defer pending.Done()
			s.send(lane, lane, message)
		})
	})
}

// crossAhead starts the transfer of the elements that were fetched for the next step, while this one computes.
func (s *actorSet) crossAhead() {
	var elements []state.Element
	for _, iterator := range runenv.All[state.Iterator](s.env.Store) {
		if element := iterator.Ahead(); len(element) > 0 {
			elements = append(elements, element)
		}
	}
	var bytes int64
	ctx, landed := s.transfers.ctx, landedIn(s.env.Store)
	for _, element := range elements {
		if !landed.take(element) {
			bytes += sizeOf(element...)
		}
	}
	s.transfers.pending.Go(func() {
		if s.cross(ctx, aheadIn, s.copierLane(), bytes) == nil {
			landed.set(elements)
		}
	})
}

// landed is a session's elements that have crossed the link before their step.
type landed struct {
	mu       sync.Mutex
	elements []state.Element
}

func landedIn(store *runenv.Store) *landed { return runenv.Single[landed](store) }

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
