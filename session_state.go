package gerun

import (
	"fmt"
	"maps"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

// Variables returns a copy of each variable that has a value, by its node's name.
func (s *Session) Variables() map[string]*tensor.Tensor {
	s.turn <- struct{}{}
	defer s.endTurn()
	variables := state.Variables(s.store())
	maps.Copy(variables, s.program.start.Constants)
	return copiesOf(variables)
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

// Carried returns a copy of the tensors that the next run will be given, by their inputs' names. It is empty before the
// first step. To go on from there in another session, or another process, add them to its next feeds.
func (s *Session) Carried() Feeds {
	s.turn <- struct{}{}
	defer s.endTurn()
	return copiesOf(s.carried)
}

func copiesOf(tensors Feeds) Feeds {
	copies := make(Feeds, len(tensors))
	for name, t := range tensors {
		copies[name] = t.Clone()
	}
	return copies
}

// Positions returns how many elements each of the model's iterators has given, by its name. It leaves out those that
// have reached the end of their data.
func (s *Session) Positions() map[string]int64 {
	s.turn <- struct{}{}
	defer s.endTurn()
	positions := state.Positions(s.store())
	delete(positions, batchIterator)
	return positions
}

// SetPositions has iterators go on from where another session's were. Call it before the first step. Each iterator reads and drops
// that many elements, so the rest are the same as in the other session unless the data is random and has no seed.
// It changes nothing if a name is not one of the model's iterators, or an iterator is already past its position.
func (s *Session) SetPositions(positions map[string]int64) error {
	s.turn <- struct{}{}
	defer s.endTurn()
	for name := range positions {
		if !s.program.iterators[name] {
			return fmt.Errorf("%w: the model has no iterator %q", ErrInput, name)
		}
	}
	if err := state.Seek(s.store(), positions); err != nil {
		return fmt.Errorf("%w: %w", ErrInput, err)
	}
	return nil
}

// Reset makes the session like a new one: its init nodes run again before the next step.
func (s *Session) Reset() {
	s.turn <- struct{}{}
	defer s.endTurn()
	state.CloseIterators(s.store())
	s.state, s.initialised, s.loaded, s.carried, s.lastFed = actors.State{}, 0, nil, nil, nil
	s.program.start.Seed(s.store())
}

// Clone returns a session that goes on from where this one is, with its own carried tensors, variables, tables, random
// generators and iterators. Both get the same elements of a dataset: one that only one of them has read stays in
// memory until the other has read it too, or is dropped. Clone fails for a dataset that reads a variable, and for a queue.
func (s *Session) Clone() (*Session, error) {
	s.turn <- struct{}{}
	defer s.endTurn()
	// No step writes to the loaded and carried tensors, so both sessions can hold them.
	clone := &Session{
		program: s.program, turn: make(chan struct{}, 1),
		initialised: s.initialised, loaded: maps.Clone(s.loaded), carried: maps.Clone(s.carried), lastFed: s.lastFed,
	}
	if err := state.Copy(clone.store(), s.store()); err != nil {
		return nil, fmt.Errorf("cannot clone the session: %w", err)
	}
	return clone, nil
}
