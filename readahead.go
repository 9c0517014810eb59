package gerun

import (
	"context"
	"iter"
)

// ReadAhead has Map read its source on a goroutine of its own, at most that many batches ahead of the step that is
// running, so that reading overlaps computing. Other runs ignore it.
//
// The source may still reuse its tensors, since each batch is copied. When the caller breaks or the context ends, the
// batches that were read ahead are lost. Map then returns without waiting for the source, whose next yield returns false.
func ReadAhead(batches int) RunOption { return func(s *runSettings) { s.readAhead = batches } }

// readBatch is one yield of a source, or its panic.
type readBatch struct {
	feeds Feeds
	err   error
	panic any
}

func readAhead(ctx context.Context, source iter.Seq2[Feeds, error], depth int) iter.Seq2[Feeds, error] {
	return func(yield func(Feeds, error) bool) {
		// The reader holds one more batch while it waits for room.
		ready, abandoned := make(chan readBatch, depth-1), make(chan struct{})
		defer close(abandoned)
		go readInto(ready, source, abandoned)
		for {
			select {
			case batch, more := <-ready:
				if batch.panic != nil {
					panic(batch.panic)
				}
				if !more || !yield(batch.feeds, batch.err) {
					return
				}
			case <-ctx.Done():
				yield(nil, ctx.Err())
				return
			}
		}
	}
}

func readInto(ready chan<- readBatch, source iter.Seq2[Feeds, error], abandoned <-chan struct{}) {
	defer close(ready)
	offer := func(batch readBatch) bool {
		select {
		case <-abandoned: // first, since the queue may have room too
			return false
		default:
		}
		select {
		case ready <- batch:
			return true
		case <-abandoned:
			return false
		}
	}
	defer func() {
		if cause := recover(); cause != nil {
			offer(readBatch{panic: cause})
		}
	}()
	for feeds, err := range source {
		copies := make(Feeds, len(feeds))
		for name, t := range feeds {
			if t != nil {
				t = t.Clone()
			}
			copies[name] = t
		}
		if !offer(readBatch{feeds: copies, err: err}) {
			return
		}
	}
}
