package state

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gerun/gerun/internal/runner/runenv"
)

// Copy gives an empty store the state of another, between two of its steps.
func Copy(to, from *runenv.Store) error {
	for name, value := range Variables(from) {
		if err := SetVariable(to, name, value); err != nil {
			return err
		}
	}
	for name, object := range from.Named() {
		var err error
		switch o := object.(type) {
		case *Variable:
		case *Table:
			err = o.CopyTo(to)
		case *Generator:
			source := *o.source
			_, err = runenv.Shared(to, name, func() *Generator { return &Generator{source: &source} })
		case *Iterator:
			err = o.copyTo(to)
		default:
			err = fmt.Errorf("%q is state of a kind that cannot be copied", name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (it *Iterator) copyTo(store *runenv.Store) error {
	other, err := IteratorNamed(store, it.name)
	if err != nil {
		return err
	}
	other.place = it.place
	if it.cursor == nil {
		return nil
	}
	if it.dataset.readsVariable {
		return fmt.Errorf("the dataset of iterator %q reads a variable", it.name)
	}
	it.cursor, other.cursor = tee(it.cursor)
	other.dataset, other.waiting = it.dataset, slices.Clone(it.waiting)
	return nil
}

// teeCursor is one of several cursors that give the elements of one reading. Those that some have passed form a
// list, whose start is collected as the slowest moves on.
type teeCursor struct {
	*sharedReading
	at *teeLink // nil once closed
}

type sharedReading struct {
	mu      sync.Mutex
	source  cursor
	readers int
}

type teeLink struct {
	fetched
	next *teeLink // nil until the element is fetched
}

// tee returns two cursors to use in place of c.
func tee(c cursor) (first, second cursor) {
	t, shared := c.(*teeCursor)
	if !shared {
		t = &teeCursor{&sharedReading{source: c, readers: 1}, new(teeLink)}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.readers++
	return t, &teeCursor{t.sharedReading, t.at}
}

func (t *teeCursor) next(env *runenv.Env) (Element, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	link := t.at
	if link == nil {
		return nil, ErrEnd
	}
	if link.next == nil {
		element, err := t.source.next(env)
		if interrupted(err) {
			return nil, err
		}
		link.fetched, link.next = fetched{element, err}, new(teeLink)
	}
	t.at = link.next
	return link.element, link.err
}

func (t *teeCursor) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.at == nil {
		return
	}
	t.at = nil
	t.readers--
	if t.readers == 0 {
		t.source.close()
	}
}
