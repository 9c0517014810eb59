package actors_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner/runenv"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// split is a plan whose parts have an executor and a device each, as in several processes. They share the session.
type split struct {
	plan      *plan.Plan
	executors map[int]*actors.Executor
}

func (a *author) split(g *graph.Graph) *split {
	spec := streams.DeviceSpec{Cores: 1 + a.below(2), Streams: 1 + a.below(3), Devices: 1 + a.below(3), NoSpin: true}
	whole := op.Must(streams.Build(a.Context(), g, op.Must(streams.NewDevice(spec))))
	s := &split{plan: plan.Of(whole.Executable), executors: map[int]*actors.Executor{}}
	for part := plan.HostPart; part < spec.Devices; part++ {
		on := op.Must(streams.NewDevice(spec))
		(*device.Device)(on).Memory().Poison = true
		executor := op.Must(actors.New(&streams.Plan{Executable: plan.RefTo(s.plan.Only(part))}, on))
		s.executors[part] = executor
		a.Cleanup(func() {
			if held := on.Memory().InUse; held != 0 {
				a.Errorf("%d bytes of part %d never went back to the pool, in\n%s", held, part, whole)
			}
			executor.Close()
		})
	}
	return s
}

func (s *split) run(ctx context.Context, feeds interp.Feeds, session *runenv.Env) ([]*tensor.Tensor, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	arrivals, outputs := map[int]chan plan.Crossing{}, make([][]*tensor.Tensor, len(s.executors))
	for part := range s.executors {
		arrivals[part] = make(chan plan.Crossing, len(s.plan.Events))
	}
	send := func(c plan.Crossing) error {
		if c.Tensor != nil {
			c.Tensor = c.Tensor.Clone()
		}
		_, to := s.plan.EndsOf(c.Event)
		arrivals[to] <- c
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	for part, executor := range s.executors {
		group.Go(func() (err error) {
			ctx := plan.WithExchange(ctx, plan.Exchange{Send: send, Arrivals: arrivals[part]})
			outputs[part-plan.HostPart], err = executor.Run(ctx, actors.Request{Feeds: feeds, State: (*actors.State)(session.Store)})
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(outputs...), err
}

func TestThePartsOfARandomGraphGiveTheInterpretersResults(t *testing.T) {
	trapped := errors.New("trapped")
	gt.Check(t, func(t *rapid.T) {
		a := &author{T: t, trap: &trap{spring: func() error { return trapped }}, nodesLeft: 400}
		original, outputs := a.draw([]string{"long", "short"}[:a.below(3)])
		g := original.Clone()
		op.Check(passes.Run(t.Context(), g, passes.Config{Outputs: outputs}))
		parts := a.split(g)
		feeds := interp.Feeds{"x": rows(5, 1, width), "y": rows(a.below(9), 1, width)}

		a.trap.countdown.Store(int32(a.below(5)))
		if _, err := parts.run(t.Context(), feeds, startingState(t)); err != nil && !errors.Is(err, trapped) {
			t.Fatalf("a disturbed run gave %v", err)
		}
		a.trap.countdown.Store(0)

		oracle, session := startingState(t), startingState(t)
		for step := range 4 {
			want, wantErr := interp.Run(oracle, original, feeds, outputs...)
			got, err := parts.run(t.Context(), feeds, session)
			if errors.Is(wantErr, op.ErrEndOfSequence) && errors.Is(err, op.ErrEndOfSequence) {
				return
			}
			if err != nil || wantErr != nil || show(got...)+variables(session) != show(want...)+variables(oracle) {
				t.Fatalf("step %d: got %s%s and %v, want %s%s and %v, in\n%s", step, show(got...), variables(session), err, show(want...), variables(oracle), wantErr, parts.plan)
			}
		}
	})
}
