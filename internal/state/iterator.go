package state

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// Iterator is a session's place in a dataset.
type Iterator struct {
	name   string
	handle *tensor.Tensor

	mu      sync.Mutex
	dataset *Dataset
	cursor  cursor
	waiting []fetched // fetched ahead or put back, in the order to hand them out
	place
}

type fetched struct {
	element Element
	err     error
}

// NewIterator returns an iterator that has no dataset yet, and that no store holds.
func NewIterator(name string) *Iterator {
	it := &Iterator{name: name}
	it.handle = Handle(it)
	return it
}

// IteratorNamed returns the store's iterator of that name.
func IteratorNamed(store *runenv.Store, name string) (*Iterator, error) {
	return runenv.Shared(store, name, func() *Iterator { return NewIterator(name) })
}

// Name is the name that the iterator has in its store.
func (it *Iterator) Name() string { return it.name }

// Handle returns the tensor that stands for the iterator.
func (it *Iterator) Handle() *tensor.Tensor { return it.handle }

// Start puts the iterator at the beginning of a dataset, and discards what it had fetched. A position that is still to be sought stays.
func (it *Iterator) Start(d *Dataset) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if it.cursor != nil {
		it.cursor.close()
	}
	it.dataset, it.cursor, it.waiting = d, d.start(), nil
	it.taken, it.ended = 0, false
}

// CloseIterators closes the files that a store's iterators have open. They must not be used again.
func CloseIterators(store *runenv.Store) {
	for _, it := range runenv.All[Iterator](store) {
		if it.Started() {
			it.cursor.close()
		}
	}
}

// Started reports whether the iterator has a dataset.
func (it *Iterator) Started() bool {
	it.mu.Lock()
	defer it.mu.Unlock()
	return it.cursor != nil
}

// Next consumes an element. Its error is ErrEnd when there are no more.
// If staged, the element goes into the step's journal, from where Settle can put it back.
func (it *Iterator) Next(env *runenv.Env, staged bool) (Element, error) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if it.cursor == nil {
		return nil, fmt.Errorf("iterator %q is not initialised: run its initialiser first, as with --init", it.name)
	}
	next := it.take(env)
	if staged && next.err == nil {
		runenv.Single[journal](env.Store).record(entry{it, it.cursor, next.element})
	}
	return next.element, next.err
}

// FetchAhead has the next element, or its error, wait in the iterator. It does nothing where
// fetching early could change the element.
func (it *Iterator) FetchAhead(env *runenv.Env) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if it.cursor == nil || len(it.waiting) > 0 || it.dataset.readsVariable {
		return
	}
	if element, err := it.cursor.next(env); !interrupted(err) && !errors.Is(err, ErrEnd) {
		it.waiting = append(it.waiting, fetched{element, err})
	}
}

// Ahead returns the element that waits to be consumed next, or nil.
func (it *Iterator) Ahead() Element {
	it.mu.Lock()
	defer it.mu.Unlock()
	if len(it.waiting) == 0 {
		return nil
	}
	return it.waiting[0].element
}

// journal lists the elements that the running step has consumed.
type journal struct {
	mu      sync.Mutex
	entries []entry
}

type entry struct {
	iterator *Iterator
	from     cursor
	element  Element
}

func (j *journal) record(e entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, e)
}

// Settle closes a step, once all its kernels have returned. If the step met the end of
// any sequence, the staged elements that it took go back to their iterators.
func Settle(store *runenv.Store, ended bool) {
	j := runenv.Single[journal](store)
	if ended {
		for _, e := range slices.Backward(j.entries) {
			e.putBack()
		}
	}
	clear(j.entries)
	j.entries = j.entries[:0]
}

func (e entry) putBack() {
	it := e.iterator
	it.mu.Lock()
	defer it.mu.Unlock()
	if it.cursor == e.from {
		it.waiting = slices.Insert(it.waiting, 0, fetched{element: e.element})
		it.taken--
	}
}
