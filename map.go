package gerun

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/gerun/gerun/internal/base/ahead"
	"github.com/gerun/gerun/internal/state"
)

// batchIterator names the iterator through which Map feeds a session. TensorFlow allows no node such a name.
const batchIterator = "(batches)"

// Map is [Session.Map] in a session of its own, with no inputs but those in the batches.
func (p *Program) Map(ctx context.Context, batches iter.Seq2[Feeds, error], options ...RunOption) iter.Seq2[Results, error] {
	return func(yield func(Results, error) bool) { p.NewSession().Map(ctx, nil, batches, options...)(yield) }
}

// Map runs a step for each batch, and yields its results. A batch reaches the device through an iterator and a MemcpyAsync.
// The inputs in whole are the same for every step, and are not copied. A carried one serves the first step only.
//
// The source runs on the caller's goroutine, and is asked for a batch only once the results of the one before are
// yielded. So it may wait for as long as it likes or reuse its tensors, and a break loses nothing. [ReadAhead] changes that.
// So does a device from package remote, where Map reads ahead, and runs batches side by side if they share no state.
// An error from the source or from a step is yielded in that batch's place. The caller may go on after it,
// unless the context has ended or the program is closed.
func (s *Session) Map(ctx context.Context, whole Feeds, batches iter.Seq2[Feeds, error], options ...RunOption) iter.Seq2[Results, error] {
	return func(yield func(Results, error) bool) {
		var steps iter.Seq2[Results, error]
		settings := newRunSettings(options)
		switch width := s.program.width(settings); {
		case width > 1:
			steps = s.mapSideBySide(ctx, whole, batches, width, options)
		case settings.readAhead > 0:
			steps = s.mapInTurn(ctx, whole, ahead.Read(ctx, copied(batches), settings.readAhead), options)
		default:
			steps = s.mapInTurn(ctx, whole, batches, options)
		}
		for results, err := range steps {
			if !yield(results, err) || err != nil && (ctx.Err() != nil || errors.Is(err, ErrClosed)) {
				return
			}
		}
	}
}

func (s *Session) mapInTurn(ctx context.Context, whole Feeds, batches iter.Seq2[Feeds, error], options []RunOption) iter.Seq2[Results, error] {
	return func(yield func(Results, error) bool) {
		later := s.program.withoutCarried(whole)
		for batch, err := range batches {
			var results Results
			if err == nil {
				results, err = s.runBatch(ctx, whole, batch, options)
			}
			if err == nil {
				whole = later
			}
			if !yield(results, err) {
				return
			}
		}
	}
}

func (s *Session) runBatch(ctx context.Context, whole, batch Feeds, options []RunOption) (Results, error) {
	resolved, err := s.program.resolve(batch)
	if err != nil {
		return Results{}, err
	}
	feeds := maps.Clone(resolved)
	for name, t := range whole {
		if feeds[name] != nil {
			return Results{}, fmt.Errorf("%w: %q is fed both whole and in a batch", ErrInput, name)
		}
		feeds[name] = t
	}
	return s.Run(ctx, feeds, append(slices.Clip(options), func(r *runSettings) { r.batch = resolved })...)
}

// stageFor returns the stage for a step. If some of its feeds are a batch, it puts those into the session's iterator.
func (s *Session) stageFor(ctx context.Context, feeds, batch Feeds) (*stage, error) {
	var batched []string
	var element state.Element
	for _, input := range s.program.main.plan.Inputs {
		if batch[input.Name] != nil {
			batched, element = append(batched, input.Name), append(element, feeds[input.Name])
		}
	}
	if len(batched) > 0 {
		iterator, err := state.IteratorNamed(s.store(), batchIterator)
		if err != nil {
			return nil, err
		}
		iterator.Start(state.Of(element))
	}
	return s.program.stageFor(ctx, feeds, batched)
}
