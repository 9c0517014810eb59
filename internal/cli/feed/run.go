package feed

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/gerun/gerun"
)

// Mapper runs a model on each batch, as Session.Map does, and yields one result or error for each, in order.
// It may read the batches on another goroutine, ahead of its results, and is called again from within its own loop.
type Mapper func(ctx context.Context, batches iter.Seq2[gerun.Feeds, error]) iter.Seq2[gerun.Results, error]

// Outcome is a batch and its results.
type Outcome struct {
	*Batch
	Results gerun.Results
}

// Run yields the outcome of each batch, in order. The caller may go on after a *RowError.
func (b *Batcher) Run(ctx context.Context, model Mapper, batches iter.Seq2[*Batch, error]) iter.Seq2[Outcome, error] {
	return func(yield func(Outcome, error) bool) {
		for outcome, err := range pairUp(ctx, model, batches) {
			_, nodeFailed := errors.AsType[*gerun.NodeError](err)
			if !nodeFailed || outcome.Batch == nil || ctx.Err() != nil {
				if !yield(outcome, err) {
					return
				}
				continue
			}
			for outcome, err := range b.findBadRows(ctx, model, outcome.Batch, err) {
				if !yield(outcome, err) {
					return
				}
			}
		}
	}
}

// findBadRows says where in the source a failed batch is. If it has several records, it runs them again one by one.
func (b *Batcher) findBadRows(ctx context.Context, model Mapper, batch *Batch, failure error) iter.Seq2[Outcome, error] {
	switch len(batch.records) {
	case 0:
		failure = fmt.Errorf("rows %d to %d: %w", batch.End-batch.Rows, batch.End-1, failure)
	case 1:
		failure = batch.records[0].fault(failure)
	default:
		return b.Run(ctx, model, b.oneByOne(batch.records))
	}
	return func(yield func(Outcome, error) bool) { yield(Outcome{}, failure) }
}

func (b *Batcher) oneByOne(records []record) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		for i := range records {
			if !yield(b.join(records[i : i+1])) {
				return
			}
		}
	}
}

// pairUp gives each of the model's results the batch that it is for. An error from the source has none.
func pairUp(ctx context.Context, model Mapper, batches iter.Seq2[*Batch, error]) iter.Seq2[Outcome, error] {
	return func(yield func(Outcome, error) bool) {
		var inFlight batchQueue
		feeds := func(yield func(gerun.Feeds, error) bool) {
			for batch, err := range batches {
				var feeds gerun.Feeds
				if err == nil {
					feeds = batch.Feeds
				}
				inFlight.push(batch)
				if !yield(feeds, err) {
					return
				}
			}
		}
		for results, err := range model(ctx, feeds) {
			if !yield(Outcome{inFlight.pop(), results}, err) {
				return
			}
		}
	}
}

// batchQueue holds the batches that the model has taken and not yet answered.
type batchQueue struct {
	mu      sync.Mutex
	batches []*Batch
}

func (q *batchQueue) push(batch *Batch) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.batches = append(q.batches, batch)
}

// pop returns nil if the model has failed without taking a batch.
func (q *batchQueue) pop() *Batch {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.batches) == 0 {
		return nil
	}
	first := q.batches[0]
	q.batches[0], q.batches = nil, q.batches[1:]
	return first
}
