package gerun

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/internal/runner/runenv"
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
	lastFed     Feeds // see noteFed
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

func (s *Session) run(ctx context.Context, given Feeds, options []RunOption) (Results, error) {
	settings := newRunSettings(options)
	for _, begin := range settings.begin {
		begin()
	}
	if err := s.beginRun(ctx); err != nil {
		return Results{}, err
	}
	defer s.endRun()
	feeds, err := s.gather(given)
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
	request := actors.Request{Feeds: feeds, State: &s.state, Into: settings.into, Observer: settings.observer}
	outputs, err := main.executor.Run(ctx, request)
	if errors.Is(err, backend.ErrLost) {
		outputs, err = s.runAgain(ctx, request, settings.batch, err)
	}
	for _, finish := range settings.finish {
		err = errors.Join(err, finish())
	}
	if err != nil {
		return Results{}, s.program.attributeToFeeds(err, given)
	}
	s.noteFed(given)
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
	if err := s.beginRun(ctx); err != nil {
		return err
	}
	defer s.endRun()
	feeds, err := s.gather(feeds)
	if err != nil {
		return err
	}
	return s.initialise(ctx, feeds)
}

func (s *Session) store() *runenv.Store { return (*runenv.Store)(&s.state) }

// beginRun waits for the session's turn, as a call that a shutdown lets finish.
func (s *Session) beginRun(ctx context.Context) error {
	if err := s.program.calls.enter(); err != nil {
		return err
	}
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		s.program.calls.leave()
		return ctx.Err()
	}
}

func (s *Session) endRun() {
	s.endTurn()
	s.program.calls.leave()
}

func (s *Session) endTurn() { <-s.turn }

// gather adds the carried tensors to a run's feeds.
func (s *Session) gather(given Feeds) (Feeds, error) {
	if len(s.program.carries) == 0 && s.program.isResolved(given) {
		return given, nil
	}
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
