package state

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/runner/runenv"
)

// QueueOrder says which element leaves a queue next.
type QueueOrder uint8

// The orders.
const (
	OldestFirst QueueOrder = iota
	LowestFirst            // by the first component, an int64 scalar
	AtRandom
)

// QueueKind is what is fixed about a queue.
type QueueKind struct {
	Components []graph.Desc
	Order      QueueOrder
	Capacity   int  // negative for no bound
	Reserve    int  // how many elements must stay while the queue is open
	Padded     bool // elements that leave together may differ in shape
	Seed       Seed
}

// Queue holds elements from one step to another. A session's steps never overlap, so nothing could end a wait:
// what would block is an error.
type Queue struct {
	kind     QueueKind
	mu       sync.Mutex
	elements []Element
	bytes    int64
	closed   bool
	random   *rand.Rand
}

// QueueNamed returns the store's queue of that name.
func QueueNamed(store *runenv.Store, name string, kind QueueKind) (*Queue, error) {
	return runenv.Shared(store, name, func() *Queue {
		seed := kind.Seed
		if seed == (Seed{}) {
			seed = Seed{rand.Uint64(), rand.Uint64()}
		}
		return &Queue{kind: kind, random: rand.New(rand.NewPCG(seed[0], seed[1]))}
	})
}

// Kind is what the queue was made with.
func (q *Queue) Kind() QueueKind { return q.kind }

// Put adds all the elements, which must be permanent, or none.
func (q *Queue) Put(limits limit.Limits, elements ...Element) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return errors.New("the queue is closed")
	}
	if q.kind.Capacity >= 0 && len(q.elements)+len(elements) > q.kind.Capacity {
		return fmt.Errorf("the queue holds %d of at most %d elements, so adding %d would wait for ever", len(q.elements), q.kind.Capacity, len(elements))
	}
	bytes := q.bytes
	for _, element := range elements {
		if !slices.EqualFunc(q.kind.Components, element, graph.Desc.Admits) {
			return fmt.Errorf("the queue holds %v, not %v", q.kind.Components, element)
		}
		bytes += ElementSize(element)
	}
	if err := limits.CheckTotal(bytes, "queued elements"); err != nil {
		return fmt.Errorf("the queue is %w", err)
	}
	q.elements, q.bytes = append(q.elements, elements...), bytes
	if q.kind.Order == LowestFirst {
		slices.SortStableFunc(q.elements, func(a, b Element) int { return cmp.Compare(memory.As[int64](a[0])[0], memory.As[int64](b[0])[0]) })
	}
	return nil
}

// Take removes count elements, or with orFewer the last ones of a closed queue. A closed queue that has too few gives ErrEnd.
func (q *Queue) Take(count int, orFewer bool) ([]Element, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch held := len(q.elements); {
	case count < 0:
		return nil, fmt.Errorf("cannot take %d elements", count)
	case !q.closed && count > max(held-q.kind.Reserve, 0):
		return nil, fmt.Errorf("the queue has %d elements to give, so taking %d would wait for ever: run an op that fills it first", max(held-q.kind.Reserve, 0), count)
	case count > held && (held == 0 || !orFewer):
		return nil, ErrEnd
	}
	taken := make([]Element, min(count, len(q.elements)))
	for i := range taken {
		next := 0
		if q.kind.Order == AtRandom {
			next = q.random.IntN(len(q.elements))
		}
		taken[i] = q.elements[next]
		q.elements[next] = q.elements[0]
		q.elements[0] = nil
		q.elements, q.bytes = q.elements[1:], q.bytes-ElementSize(taken[i])
	}
	return taken, nil
}

// Close refuses any more elements.
func (q *Queue) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
}

// Status returns the number of elements, and whether the queue is closed.
func (q *Queue) Status() (length int, closed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.elements), q.closed
}
