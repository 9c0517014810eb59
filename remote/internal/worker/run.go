package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/remote/internal/parts"
	"github.com/gerun/gerun/remote/internal/wire"
	"github.com/gerun/gerun/tensor"
)

// mostRuns bounds those of one seat, beyond the few for each device that a driver keeps in flight.
const mostRuns = 256

// run is a seat's part in one run. Another worker's event may make it before the driver's message to begin has come.
type run struct {
	inbox *parts.Inbox
	ctx   context.Context
	fail  context.CancelCauseFunc
}

// runOf returns nil for a run that is over. The seat is locked and open.
func (s *seat) runOf(id uint64) (*run, error) {
	if r := s.runs[id]; r != nil || id <= s.begun {
		return r, nil
	}
	if len(s.runs) >= mostRuns+len(s.team) {
		return nil, errors.New("there are too many runs at once")
	}
	r := &run{inbox: parts.NewInbox(s.plan, s.id.Device)}
	r.ctx, r.fail = context.WithCancelCause(s.ctx)
	s.runs[id] = r
	return r, nil
}

func (s *seat) begin(m *wire.Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	o, id := s.opened, m.Begin.Run
	if o == nil || id <= s.begun {
		return errOutOfTurn
	}
	r, err := s.runOf(id)
	if err != nil {
		return err
	}
	s.begun = id
	s.visit.start(func() {
		answer, err := s.perform(o, r, m)
		r.fail(nil)
		s.mu.Lock()
		delete(s.runs, id)
		s.mu.Unlock()
		s.visit.reply(m.ID, answer, err)
	})
	return nil
}

func (s *seat) perform(o *opened, r *run, m *wire.Message) (*wire.Message, error) {
	answer, store, recorder := new(wire.Message), new(runenv.Store), new(parts.Recorder)
	if err := o.checkSizes(slices.AppendSeq(slices.Collect(maps.Values(m.Named)), maps.Values(m.Variables))); err != nil {
		return answer, err
	}
	if err := parts.Unpack(m, store); err != nil {
		return answer, err
	}
	request := actors.Request{Feeds: m.Named, State: (*actors.State)(store)}
	if m.Begin.Watch {
		request.Observer = recorder.Observer()
	}
	send := func(c plan.Crossing) error {
		to := s.visit.port.Partner()
		_, device := o.plan.EndsOf(c.Event)
		if device != plan.HostPart {
			to = o.team[device]
		}
		return to.Send(parts.EventMessage(wire.Seat{Team: s.id.Team, Device: device}, m.Begin.Run, c))
	}
	outputs, err := o.executor.Run(plan.WithExchange(r.ctx, plan.Exchange{Send: send, Arrivals: r.inbox.Arrivals}), request)
	if errors.Is(err, context.Canceled) && r.ctx.Err() != nil {
		err = context.Cause(r.ctx)
	}
	if answer.Values, answer.Records = outputs, recorder.Records; err == nil {
		o.state.Pack(answer, store, m.Variables)
	}
	return answer, err
}

// checkSizes holds the tensors that have come to the limit for those that are made here.
func (p *part) checkSizes(tensors []*tensor.Tensor) error {
	for _, t := range tensors {
		if t == nil {
			continue
		}
		err := p.limits.CheckTensor(t.Len(), t.DType().Size())
		if t.Len() == 0 {
			err = p.limits.CheckEmpty(t.Shape(), t.DType().Size())
		}
		if err != nil {
			return fmt.Errorf("%s is %w", t, err)
		}
	}
	return nil
}

// arrive takes an event from the driver or another worker. One that does not fit fails its run.
func (s *seat) arrive(m *wire.Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened == nil {
		return nil // it has just closed
	}
	r, err := s.runOf(m.Event.Run)
	if r == nil {
		return err
	}
	if err = s.checkSizes(m.Values); err == nil {
		err = r.inbox.Put(m)
	}
	if err != nil {
		r.fail(err)
	}
	return nil
}

func (s *seat) cancelRun(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.runs[id]; r != nil {
		r.fail(nil)
	}
}
