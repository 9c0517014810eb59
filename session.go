package gerun

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

// Session is a program with what lasts from one run to the next: variables, iterators and carried tensors.
// It is cheap, holds no actors while idle, and needs no closing. Runs from several goroutines take turns.
type Session struct {
	program     *Program
	turn        chan struct{} // holds a value during a run
	state       actors.State
	initialised int // init nodes that have run
	loaded      Feeds
	carried     Feeds
}

// NewSession returns a session that has not yet run the program's init nodes.
func (p *Program) NewSession() *Session {
	s := &Session{program: p, turn: make(chan struct{}, 1)}
	p.start.Seed(s.store())
	return s
}

// Run runs one step, after the init nodes if it is the first. If an iterator's data has ended,
// the step changes nothing and the error is ErrEndOfSequence.
func (s *Session) Run(ctx context.Context, feeds Feeds, options ...RunOption) (Results, error) {
	if s.program.meter == nil {
		return s.run(ctx, feeds, options)
	}
	began := time.Now()
	results, err := s.run(ctx, feeds, options)
	s.program.count(began, err)
	return results, err
}

func (s *Session) run(ctx context.Context, feeds Feeds, options []RunOption) (Results, error) {
	settings := newRunSettings(options)
	for _, begin := range settings.begin {
		begin()
	}
	if err := s.takeTurn(ctx); err != nil {
		return Results{}, err
	}
	defer s.endTurn()
	feeds, err := s.gather(feeds)
	if err != nil {
		return Results{}, err
	}
	if err := s.initialise(ctx, feeds); err != nil {
		return Results{}, err
	}
	main, err := s.stageFor(ctx, feeds, settings.batch)
	if err != nil {
		return Results{}, err
	}
	outputs, err := main.executor.Run(ctx, actors.Request{Feeds: feeds, State: &s.state, Into: settings.into, Observer: settings.observer})
	for _, finish := range settings.finish {
		err = errors.Join(err, finish())
	}
	if err != nil {
		return Results{}, err
	}
	return s.keepCarried(outputs), nil
}

// Steps runs step after step with the same feeds, until an iterator's data ends, a step fails,
// or the caller breaks. A break loses no element. A feed for a carried input serves the first step only.
func (s *Session) Steps(ctx context.Context, feeds Feeds, options ...RunOption) iter.Seq2[Results, error] {
	return func(yield func(Results, error) bool) {
		later := s.program.withoutCarried(feeds)
		for feeds := feeds; ; feeds = later {
			results, err := s.Run(ctx, feeds, options...)
			if errors.Is(err, ErrEndOfSequence) || !yield(results, err) || err != nil {
				return
			}
		}
	}
}

// Initialise runs the init nodes now, if they have not run, instead of before the first step.
func (s *Session) Initialise(ctx context.Context, feeds Feeds) error {
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	defer s.endTurn()
	feeds, err := s.gather(feeds)
	if err != nil {
		return err
	}
	return s.initialise(ctx, feeds)
}

// Variables returns a copy of each variable that has a value, by its node's name.
func (s *Session) Variables() map[string]*tensor.Tensor {
	s.turn <- struct{}{}
	defer s.endTurn()
	variables := state.Variables(s.store())
	maps.Copy(variables, s.program.start.Constants)
	for name, t := range variables {
		variables[name] = t.Clone()
	}
	return variables
}

// SetVariables gives variables copies of the values. Init nodes that have yet to run do not undo this.
// It changes nothing if a name is not one of the model's variables, or a value does not fit.
func (s *Session) SetVariables(values map[string]*tensor.Tensor) error {
	copies := Feeds{}
	for name, t := range values {
		switch desc, known := s.program.variables[name]; {
		case !known:
			return fmt.Errorf("%w: the model has no variable %q", ErrInput, name)
		case s.program.start.Constants[name] != nil:
			return fmt.Errorf("%w: variable %q is compiled in as a constant; to set it, compile with Settable", ErrInput, name)
		case t == nil || !desc.Admits(t):
			return fmt.Errorf("%w: variable %q must be %s, but is given %s", ErrInput, name, desc, t)
		}
		copies[name] = t.Clone()
	}
	s.turn <- struct{}{}
	defer s.endTurn()
	if s.initialised < len(s.program.init) {
		if s.loaded == nil {
			s.loaded = Feeds{}
		}
		maps.Copy(s.loaded, copies)
	}
	return s.assign(copies)
}

func (s *Session) assign(values Feeds) error {
	for name, t := range values {
		if err := state.SetVariable(s.store(), name, t); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) store() *runenv.Store { return (*runenv.Store)(&s.state) }

func (s *Session) takeTurn(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Session) endTurn() { <-s.turn }

// gather adds the carried tensors to a run's feeds.
func (s *Session) gather(given Feeds) (Feeds, error) {
	feeds, err := s.program.resolve(given)
	if err != nil {
		return nil, err
	}
	return feeds, s.feedCarried(feeds)
}

func (s *Session) initialise(ctx context.Context, feeds Feeds) error {
	for _, stage := range s.program.init[s.initialised:] {
		_, err := stage.executor.Run(ctx, actors.Request{Feeds: feeds, State: &s.state})
		if errors.Is(err, ErrEndOfSequence) {
			return errors.New("init: an iterator's data ended before the first step")
		}
		if err == nil {
			err = s.assign(s.loaded)
		}
		if err != nil {
			return fmt.Errorf("init: %w", err)
		}
		s.initialised++
	}
	s.loaded = nil
	return nil
}
