package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gerun/gerun/internal/backend"
)

const (
	// returnPatiences is how many times the patience a run waits, when every worker is lost, for one to come back.
	returnPatiences = 6
	// mostFalseStarts is how many teams in a row may be lost before they are ready, as when compiling uses up their memory.
	mostFalseStarts = 5
)

// roster is a stage's teams. The fleet's lock guards it.
type roster struct {
	// turn is held by the run that has waited longest for a team.
	turn  chan struct{}
	teams []*team
	// refusals are why some workers cannot take the plan.
	refusals    map[*member]error
	falseStarts int
	lastLoss    error
}

// acquire waits until a team has room for a run.
func (s *stage) acquire(ctx context.Context) (*team, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for f := s.fleet; ; {
		f.mu.Lock()
		t, err := s.choose()
		changed := f.changed
		f.mu.Unlock()
		if t != nil || err != nil {
			return t, err
		}
		select {
		case <-changed:
		case <-time.After(f.Patience):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *stage) release(t *team) {
	s.fleet.mu.Lock()
	defer s.fleet.mu.Unlock()
	t.load--
	s.fleet.announce()
}

// choose returns the team with the fewest runs, or nil if none has room yet.
func (s *stage) choose() (chosen *team, err error) {
	s.formTeams()
	for _, t := range s.teams {
		// One run more than it has devices, so that the next batch is there when one is done.
		if t.ready && !s.relieved(t) && t.load <= len(t.members) && (chosen == nil || t.load < chosen.load) {
			chosen = t
		}
	}
	if chosen != nil {
		chosen.load++
		return chosen, nil
	}
	return nil, s.hopeless()
}

// hopeless says why there is no use in waiting for a team.
func (s *stage) hopeless() error {
	f := s.fleet
	switch live, wait := f.live(), returnPatiences*f.Patience; {
	case slices.ContainsFunc(s.teams, func(t *team) bool { return t.ready }):
	case s.falseStarts >= mostFalseStarts:
		s.falseStarts = 0
		return fmt.Errorf("workers keep being lost before they have compiled the model: %s", s.lastLoss.Error())
	case len(s.teams) > 0:
	case len(live) > 0:
		return s.refusals[live[0]]
	case time.Since(f.emptySince) > wait:
		return fmt.Errorf("every worker is lost, and none has come back within %s: %w", wait, errors.Join(f.failures()...))
	}
	return nil
}

// formTeams drops the teams that have lost a member, and makes new ones of the workers that are free.
func (s *stage) formTeams() {
	s.teams = slices.DeleteFunc(s.teams, func(t *team) bool {
		over := t.failed || slices.ContainsFunc(t.members, func(m *member) bool { return !m.alive() }) || s.relieved(t) && t.load == 0
		if over {
			t.disband()
		}
		return over
	})
	var free []*member
	for _, m := range s.fleet.live() {
		taken := slices.ContainsFunc(s.teams, func(t *team) bool { return !t.makeshift && slices.Contains(t.members, m) })
		if m.alive() && !taken && s.refusals[m] == nil {
			free = append(free, m)
		}
	}
	size := len(s.devices)
	for ; len(free) >= size; free = free[size:] {
		s.addTeam(&team{members: free[:size]})
	}
	if len(s.teams) == 0 && len(free) > 0 {
		s.fleet.Log.Warn(fmt.Sprintf("%d devices share %d of the workers, until there are enough again", size, len(free)))
		t := &team{makeshift: true}
		for device := range size {
			t.members = append(t.members, free[device*len(free)/size])
		}
		s.addTeam(t)
	}
}

// relieved reports whether t is makeshift, and a proper team can take over.
func (s *stage) relieved(t *team) bool {
	return t.makeshift && slices.ContainsFunc(s.teams, func(other *team) bool { return other.ready && !other.makeshift })
}

func (s *stage) addTeam(t *team) {
	t.id = s.fleet.lastID.Add(1)
	t.ctx, t.cancel = context.WithCancel(s.ctx)
	s.teams = append(s.teams, t)
	go func() {
		culprit, err := s.open(t)
		s.fleet.mu.Lock()
		defer s.fleet.mu.Unlock()
		defer s.fleet.announce()
		switch t.ready, t.failed = err == nil, err != nil; {
		case err == nil:
			s.falseStarts = 0
		case errors.Is(err, backend.ErrLost):
			s.falseStarts, s.lastLoss = s.falseStarts+1, err
		case t.ctx.Err() == nil:
			s.refusals[culprit] = fmt.Errorf("worker %s: %w", culprit.address, err)
			if slices.ContainsFunc(s.fleet.live(), func(m *member) bool { return s.refusals[m] == nil }) {
				s.fleet.Log.Warn("going on without " + s.refusals[culprit].Error())
			}
		}
		if t.ctx.Err() != nil {
			t.disband() // again, for the seats that it has made since
		}
	}()
}
