package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/remote/internal/parts"
	"github.com/gerun/gerun/remote/internal/wire"
	"github.com/gerun/gerun/tensor"
)

// run is one run of a stage on one team.
type run struct {
	*stage
	actors.Request
	team    *team
	id      uint64
	store   *runenv.Store
	inbox   *parts.Inbox
	answers []*wire.Message // by device
	records parts.Recorder  // of the host's part
}

// Run implements backend.Runner.
func (s *stage) Run(ctx context.Context, request actors.Request) ([]*tensor.Tensor, error) {
	s.running.RLock()
	defer s.running.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	outputs, err := s.run(ctx, request)
	if err != nil && s.ctx.Err() != nil {
		return nil, device.ErrClosed
	}
	return outputs, err
}

func (s *stage) run(ctx context.Context, request actors.Request) (_ []*tensor.Tensor, err error) {
	for _, input := range s.plan.Inputs {
		err = cmp.Or(err, input.Check(request.Feeds[input.Name]))
	}
	if err := cmp.Or(s.ctx.Err(), err, s.plan.CheckBuffers(request.Into), ctx.Err()); err != nil {
		return nil, err
	}
	r := &run{stage: s, Request: request, store: cmp.Or((*runenv.Store)(request.State), new(runenv.Store)), inbox: parts.NewInbox(s.plan, plan.HostPart)}
	if r.team, err = s.acquire(ctx); err != nil {
		return nil, err
	}
	err = r.perform(ctx)
	s.release(r.team)
	if err = cmp.Or(r.report(), err); err == nil {
		err = r.keepState()
	}
	if err != nil {
		return nil, err
	}
	return r.outputs()
}

// perform runs all parts. The first to fail ends the others.
func (r *run) perform(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer func() { r.fleet.arrival.Delete(r.id) }()
	questions, err := r.begin(func(m *wire.Message) {
		if err := r.inbox.Put(m); err != nil {
			fail(err)
		}
	})
	if err != nil {
		return err
	}
	group, running := errgroup.WithContext(ctx)
	r.answers = make([]*wire.Message, len(questions))
	for device, q := range questions {
		group.Go(func() (err error) {
			if r.answers[device], err = q.await(running); r.answers[device] == nil {
				q.to.tell(&wire.Message{Seat: r.team.seat(device), Cancel: &r.id})
			}
			return err
		})
	}
	group.Go(func() error { return r.performHere(running) })
	if err = group.Wait(); errors.Is(err, context.Canceled) {
		return context.Cause(ctx)
	}
	return err
}

// begin sends each worker what it needs, or else nothing to any.
func (r *run) begin(arrive func(*wire.Message)) ([]*question, error) {
	r.team.beginning.Lock()
	defer r.team.beginning.Unlock()
	r.id = r.fleet.lastID.Add(1)
	var questions []*question
	for device, needs := range r.devices {
		m := &wire.Message{Seat: r.team.seat(device), Begin: &wire.Begin{Run: r.id, Watch: watches(r.Observer)}, Named: map[string]*tensor.Tensor{}}
		for _, name := range needs.inputs {
			if t := r.Feeds[name]; t != nil {
				m.Named[name] = t
			}
		}
		needs.state.Pack(m, r.store, nil)
		q, err := r.team.members[device].prepare(m)
		if err != nil {
			return nil, err
		}
		questions = append(questions, q)
	}
	r.fleet.arrival.Store(r.id, arrive)
	for _, q := range questions {
		q.send()
	}
	return questions, nil
}

// arrive takes a worker's event to its run, unless that is over.
func (f *Fleet) arrive(m *wire.Message) {
	if take, ok := f.arrival.Load(m.Event.Run); ok {
		take.(func(*wire.Message))(m)
	}
}

func (r *run) performHere(ctx context.Context) error {
	send := func(c plan.Crossing) error {
		_, device := r.plan.EndsOf(c.Event)
		to := r.team.members[device]
		encoded, err := wire.Encode(parts.EventMessage(r.team.seat(device), r.id, c))
		if err = cmp.Or(err, to.checkSize(encoded)); err == nil {
			to.port.Partner().SendEncoded(encoded)
		}
		return err
	}
	request := actors.Request{Feeds: r.Feeds, State: (*actors.State)(r.store)}
	if watches(r.Observer) {
		request.Observer = r.records.Observer()
	}
	_, err := r.host.Run(plan.WithExchange(ctx, plan.Exchange{Send: send, Arrivals: r.inbox.Arrivals}), request)
	return err
}

// keepState gives the session what the devices have changed. Each began with the state from before the step,
// which is wrong for one that should have seen another's change.
func (r *run) keepState() error {
	for device, answer := range r.answers {
		for name := range answer.Variables {
			for other, needs := range r.devices {
				if other != device && needs.state.Variables[name] && r.plan.Leads(device, other) {
					return fmt.Errorf("variable %q is changed on device %d and then used on device %d, which workers cannot do: cut the graph elsewhere", name, device, other)
				}
			}
		}
	}
	for _, answer := range r.answers {
		if err := parts.Unpack(answer, r.store); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) outputs() ([]*tensor.Tensor, error) {
	var outputs []*tensor.Tensor
	for _, answer := range r.answers {
		outputs = append(outputs, answer.Values...)
	}
	if len(outputs) != len(r.plan.Outputs) || slices.Contains(outputs, nil) {
		return nil, fmt.Errorf("the workers did not give all %d outputs", len(r.plan.Outputs))
	}
	for i, output := range r.plan.Outputs {
		if buffer := r.Into[output.Name]; buffer != nil {
			if err := plan.Fill(buffer, outputs[i], output.Name); err != nil {
				return nil, err
			}
			outputs[i] = buffer
		}
	}
	return outputs, nil
}
