package state

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"github.com/gerun/gerun/internal/runner/runenv"
)

// Shuffle keeps a buffer of size elements, or of all if size is negative, and hands out a random one each time.
// Without reshuffle, every reading has the same order.
func (d *Dataset) Shuffle(size int, seed Seed, reshuffle bool) (*Dataset, error) {
	if size == 0 {
		return nil, fmt.Errorf("the shuffle buffer's size must be positive, got %d", size)
	}
	if size < 0 {
		size = math.MaxInt
	}
	orders := NewGenerator(seed)
	only := orders.Draw()
	return d.transform(func(input cursor) step {
		order := only
		if reshuffle {
			order = orders.Draw()
		}
		random := rand.New(rand.NewPCG(order[0], order[1]))
		buffer := elementBuffer{name: "a shuffle buffer"}
		return func(env *runenv.Env) (Element, error) {
			if err := buffer.fill(env, input, size); err != nil && (!errors.Is(err, ErrEnd) || len(buffer.elements) == 0) {
				return nil, err
			}
			return buffer.take(random.IntN(len(buffer.elements))), nil
		}
	}), nil
}

// Cache keeps the elements in memory, once one reading has reached the end.
func (d *Dataset) Cache() *Dataset {
	var complete atomic.Pointer[Dataset]
	filling := d.transform(func(input cursor) step {
		seen, whole := elementBuffer{name: "a cache"}, true
		return func(env *runenv.Env) (Element, error) {
			element, err := input.next(env)
			if err == nil {
				if err := seen.add(env, element); err != nil {
					whole = false
					return nil, err
				}
			} else if errors.Is(err, ErrEnd) && whole {
				complete.CompareAndSwap(nil, Of(seen.elements...))
			}
			return element, err
		}
	})
	return derive(func() cursor {
		if cached := complete.Load(); cached != nil {
			return cached.open()
		}
		return filling.open()
	}, d)
}
