package gerun

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/streams"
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
// yielded. So it may wait for as long as it likes or reuse its tensors, and a break loses nothing.
// An error from the source or from a step is yielded in that batch's place. The caller may go on after it,
// unless the context has ended or the program is closed.
func (s *Session) Map(ctx context.Context, whole Feeds, batches iter.Seq2[Feeds, error], options ...RunOption) iter.Seq2[Results, error] {
	return func(yield func(Results, error) bool) {
		whole, later := whole, s.program.withoutCarried(whole)
		for batch, err := range batches {
			var results Results
			if err == nil {
				results, err = s.runBatch(ctx, whole, batch, options)
			}
			if err == nil {
				whole = later
			}
			if !yield(results, err) || err != nil && (ctx.Err() != nil || errors.Is(err, ErrClosed)) {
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

// stageFor returns the plan for a step. If some of its feeds are a batch, it puts those into the session's iterator.
func (s *Session) stageFor(feeds, batch Feeds) (*stage, error) {
	main := s.program.main
	if len(batch) == 0 {
		return main, nil
	}
	var inputs []int
	var element state.Element
	for i, input := range main.plan.Inputs {
		if batch[input.Name] != nil {
			inputs, element = append(inputs, i), append(element, feeds[input.Name])
		}
	}
	if len(inputs) == 0 {
		return main, nil
	}
	iterator, err := state.IteratorNamed(s.store(), batchIterator)
	if err != nil {
		return nil, err
	}
	iterator.Start(state.Of(element))
	return s.program.iterating.stage(s.program, inputs)
}

// iteratingStages holds a variant of the main plan for each set of inputs that has come in batches.
type iteratingStages struct {
	mu     sync.Mutex
	stages map[string]*stage
	closed bool
}

func (c *iteratingStages) stage(p *Program, inputs []int) (*stage, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, ErrClosed
	}
	key := fmt.Sprint(inputs)
	if c.stages[key] == nil {
		derived := &streams.Plan{Executable: plan.RefTo(plan.Of(p.main.plan.Executable).Iterating(batchIterator, inputs))}
		executor, err := actors.New(derived, p.device, p.main.options)
		if err != nil {
			return nil, err
		}
		if c.stages == nil {
			c.stages = map[string]*stage{}
		}
		c.stages[key] = &stage{executor: executor}
	}
	return c.stages[key], nil
}

func (c *iteratingStages) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	for _, s := range c.stages {
		s.executor.Close()
	}
}
