// Package ahead reads a sequence, or works on it, ahead of its consumer.
package ahead

import (
	"context"
	"iter"
	"sync"
)

// item is one yield of a source, or its panic.
type item[T any] struct {
	value T
	err   error
	panic any
}

// Read reads a source on a goroutine of its own, at most depth items before the one that the consumer has.
// When the consumer breaks or the context ends, it returns without waiting for the source, whose next yield returns false.
// A panic in the source comes out in the consumer.
func Read[T any](ctx context.Context, source iter.Seq2[T, error], depth int) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		// The reader holds one more item while it waits for room.
		ready, abandoned := make(chan item[T], depth-1), make(chan struct{})
		defer close(abandoned)
		go readInto(ready, source, abandoned)
		for {
			select {
			case next, more := <-ready:
				if next.panic != nil {
					panic(next.panic)
				}
				if !more || !yield(next.value, next.err) {
					return
				}
			case <-ctx.Done():
				var none T
				yield(none, ctx.Err())
				return
			}
		}
	}
}

func readInto[T any](ready chan<- item[T], source iter.Seq2[T, error], abandoned <-chan struct{}) {
	defer close(ready)
	offer := func(next item[T]) bool {
		select {
		case <-abandoned: // first, since the queue may have room too
			return false
		default:
		}
		select {
		case ready <- next:
			return true
		case <-abandoned:
			return false
		}
	}
	defer func() {
		if cause := recover(); cause != nil {
			offer(item[T]{panic: cause})
		}
	}()
	for value, err := range source {
		if !offer(item[T]{value: value, err: err}) {
			return
		}
	}
}

// Map is Read that also calls work for each item, for up to depth+1 at once, and yields the results in the source's order.
// An error from the source is yielded in its place. Work that is under way at the end is cancelled, and waited for.
func Map[In, Out any](ctx context.Context, source iter.Seq2[In, error], depth int, work func(context.Context, In) (Out, error)) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var working sync.RWMutex // unlike a WaitGroup, it may be entered while it is waited for
		defer func() {
			cancel()
			working.Lock()
			defer working.Unlock()
		}()
		start := func(in In) <-chan item[Out] {
			done := make(chan item[Out], 1)
			go func() {
				working.RLock()
				defer working.RUnlock()
				result := item[Out]{err: ctx.Err()}
				if result.err == nil {
					result.value, result.err = work(ctx, in)
				}
				done <- result
			}()
			return done
		}
		started := func(yield func(<-chan item[Out], error) bool) {
			for in, err := range source {
				var done <-chan item[Out]
				if err == nil {
					done = start(in)
				}
				if !yield(done, err) {
					return
				}
			}
		}
		for done, err := range Read(ctx, started, depth) {
			result := item[Out]{err: err}
			if err == nil {
				result = <-done
			}
			if !yield(result.value, result.err) {
				return
			}
		}
	}
}
