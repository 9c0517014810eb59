package models

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/serve/internal/status"
	"github.com/gerun/gerun/tensor"
)

// SequenceStep says where a request stands in a sequence.
type SequenceStep struct {
	ID         string
	Start, End bool
}

// sequences are sessions that last from one request to the next. Each keeps the model that it began with, through any reload.
type sequences struct {
	most int
	idle time.Duration

	lock sync.Mutex
	open map[sequenceKey]*sequence
}

type sequenceKey struct{ model, id string }

type sequence struct {
	model    *Model
	session  *gerun.Session
	lastUsed time.Time
}

func newSequences(config Config) *sequences {
	return &sequences{most: config.MostSequences, idle: config.SequenceIdle, open: map[sequenceKey]*sequence{}}
}

// Step runs a request of a sequence, which starts on the given model. It returns the model that ran, which the caller releases.
func (s *sequences) Step(ctx context.Context, m *Model, step SequenceStep, feeds gerun.Feeds) (*Model, []*tensor.Tensor, error) {
	k := sequenceKey{m.Name, step.ID}
	current, err := s.enter(k, m, step.Start)
	if err != nil {
		return nil, nil, err
	}
	results, err := current.session.Run(ctx, feeds)
	// A step that fails may be sent again, so only a start is undone by it.
	if step.End && err == nil || step.Start && err != nil {
		s.end(k, current)
	}
	if err != nil {
		current.model.Release()
		return nil, nil, err
	}
	return current.model, Tensors(results), nil
}

func (s *sequences) enter(k sequenceKey, m *Model, starts bool) (*sequence, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	current := s.open[k]
	switch {
	case current == nil && !starts:
		return nil, status.Invalid("sequence %s has not started, or has been idle for over %s: set sequence_start", k.id, s.idle)
	case current == nil && len(s.open) >= s.most:
		return nil, status.Errorf(http.StatusTooManyRequests, "%d sequences are open, which is the limit", s.most)
	case starts:
		if current != nil {
			go current.model.Release() // which may wait for the model to close
		}
		m.users.Add(1)
		current = &sequence{model: m, session: m.Program.NewSession()}
		s.open[k] = current
	}
	current.lastUsed = time.Now()
	current.model.users.Add(1)
	return current, nil
}

func (s *sequences) end(k sequenceKey, ending *sequence) {
	s.endWhere(func(other sequenceKey, open *sequence) bool { return other == k && open == ending })
}

// EndIdle ends the sequences that no request has used for too long.
func (s *sequences) EndIdle() {
	oldest := time.Now().Add(-s.idle)
	s.endWhere(func(_ sequenceKey, open *sequence) bool { return open.lastUsed.Before(oldest) })
}

func (s *sequences) endAll() { s.endWhere(func(sequenceKey, *sequence) bool { return true }) }

func (s *sequences) endWhere(ends func(sequenceKey, *sequence) bool) {
	var ended []*sequence
	s.lock.Lock()
	for k, open := range s.open {
		if ends(k, open) {
			ended = append(ended, open)
			delete(s.open, k)
		}
	}
	s.lock.Unlock()
	for _, open := range ended {
		open.model.Release()
	}
}
