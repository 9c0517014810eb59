package parts

import (
	"fmt"
	"sync"

	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/remote/internal/wire"
)

// Inbox holds the events that other processes send to one part of one run.
type Inbox struct {
	// Arrivals has room for them all.
	Arrivals chan plan.Crossing

	mu       sync.Mutex
	expected map[int]*plan.Event
}

// NewInbox returns an empty inbox.
func NewInbox(p *plan.Plan, part int) *Inbox {
	in := &Inbox{expected: map[int]*plan.Event{}}
	for i := range p.Events {
		if from, to := p.EndsOf(i); from != part && to == part {
			in.expected[i] = &p.Events[i]
		}
	}
	in.Arrivals = make(chan plan.Crossing, len(in.expected))
	return in
}

// Put takes a message with an Event. It refuses what the plan does not foresee, since kernels rely on the plan.
func (in *Inbox) Put(m *wire.Message) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	e := in.expected[m.Event.Index]
	if e == nil || len(m.Values) != 1 {
		return fmt.Errorf("event %d is not expected", m.Event.Index)
	}
	if t := m.Values[0]; t != nil && !e.Desc.Admits(t) {
		return fmt.Errorf("%q must be %s, but came as %s", e.Name, e.Desc, t)
	}
	delete(in.expected, m.Event.Index)
	in.Arrivals <- plan.Crossing{Event: m.Event.Index, Tensor: m.Values[0]}
	return nil
}

// EventMessage is what Put takes.
func EventMessage(to wire.Seat, run uint64, c plan.Crossing) *wire.Message {
	m := &wire.Message{Seat: to, Event: &wire.Event{Run: run, Index: c.Event}}
	m.Values = append(m.Values, c.Tensor)
	return m
}
