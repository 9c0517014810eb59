package state

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/runner/runenv"
)

// place is how far an iterator has come in its dataset.
type place struct {
	// taken counts the elements given or dropped, with those that failed.
	taken int64
	// sought is the count to reach, by dropping elements, before the next is given.
	sought int64
	ended  bool
}

// Positions returns the count of each iterator that is in the middle of its data.
func Positions(store *runenv.Store) map[string]int64 {
	positions := map[string]int64{}
	for name, it := range runenv.All[Iterator](store) {
		if position := max(it.taken, it.sought); position > 0 && !it.ended {
			positions[name] = position
		}
	}
	return positions
}

// Seek moves iterators forward, between two steps. They need not have started.
func Seek(store *runenv.Store, positions map[string]int64) error {
	targets := map[*Iterator]int64{}
	for name, position := range positions {
		it, err := IteratorNamed(store, name)
		if err != nil {
			return err
		}
		if position < it.taken {
			return fmt.Errorf("iterator %q is at element %d, and cannot go back to %d", name, it.taken, position)
		}
		targets[it] = position
	}
	for it, position := range targets {
		it.sought = position
	}
	return nil
}

// take consumes the element that is due.
func (it *Iterator) take(env *runenv.Env) fetched {
	for {
		var next fetched
		if len(it.waiting) > 0 {
			next = it.waiting[0]
			it.waiting = slices.Delete(it.waiting, 0, 1)
		} else {
			next.element, next.err = it.cursor.next(env)
		}
		it.ended = errors.Is(next.err, ErrEnd)
		if it.ended && it.taken < it.sought {
			next.err = fmt.Errorf("iterator %q cannot go on from element %d: its data has only %d", it.name, it.sought, it.taken)
			it.sought = 0
		}
		if it.ended || interrupted(next.err) {
			return next
		}
		it.taken++
		if it.taken > it.sought {
			it.sought = 0
			return next
		}
	}
}
