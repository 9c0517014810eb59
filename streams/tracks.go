package streams

import (
	"maps"

	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/plan"
)

// track is one lane's part of one frame.
type track struct {
	lane   *lane
	places []*place
	at     map[int]*place // by position
	// end comes after all the places. It has only waits.
	end place
	// clock is that of the latest place.
	clock clock
}

type trackID struct {
	frame *analysis.Frame
	lane  *lane
}

// place is a lane's part in one step. Only a loop or a group of merges has places on several lanes.
type place struct {
	step
	track          *track
	position       int // in the frame's order
	waits, signals []guardedTask
	clock          clock
}

// guardedTask runs only under its guard, or with none, always.
type guardedTask struct {
	plan.Task
	guard *analysis.Guard
}

// clock has, for each other lane, the position before which that is known to have done all its steps. It is never changed once shared.
type clock map[*lane]int

// after returns what is known once a signal from a place has come.
func (c clock) after(from *place) clock {
	later := clock{}
	maps.Copy(later, c)
	for l, done := range from.clock {
		later[l] = max(later[l], done)
	}
	later[from.track.lane] = max(later[from.track.lane], from.position+1)
	return later
}

func (p *planner) track(frame *analysis.Frame, l *lane) *track {
	id := trackID{frame, l}
	if p.tracks[id] == nil {
		t := &track{lane: l, at: map[int]*place{}}
		t.end.track, p.tracks[id] = t, t
	}
	return p.tracks[id]
}

// place returns a lane's place in u's step. Places must first be asked for in the order of the steps.
// A lane that gets a place in a loop gets one for the loop, too.
func (p *planner) place(u *analysis.Unit, l *lane) *place {
	t, position := p.track(u.Frame, l), p.positions[u.ID]
	if t.at[position] == nil {
		if loop := u.Frame.Unit; loop != nil && len(t.places) == 0 && l != p.laneOf(loop) {
			p.addGuest(loop, l)
		}
		t.at[position] = &place{step: p.orders[u.Frame][position], track: t, position: position}
		t.places = append(t.places, t.at[position])
	}
	return t.at[position]
}
