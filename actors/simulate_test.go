package actors_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/simulate"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
)

func TestRandomGraphsSimulateAlikeHoweverTheyInterleave(t *testing.T) {
	gt.Check(t, func(t *rapid.T) {
		a := &author{T: t, trap: &trap{}, nodesLeft: 60}
		g, outputs := a.draw([]string{"long", "short"}[:a.below(3)])
		if err := passes.Run(t.Context(), g, passes.Config{Outputs: outputs}); err != nil {
			t.Fatal(err)
		}
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "pins"), 0))
		for _, n := range g.Nodes() {
			if n.Stream == "" && random.IntN(2) == 0 {
				n.Stream = analysis.PinLabel(random.IntN(3))
			}
		}
		on := op.Must(streams.NewDevice(streams.DeviceSpec{
			Cores: 3, NoSpin: true, Streams: 3, ComputeUnits: 1 + a.below(4), Devices: 1 + a.below(3),
			UnitFLOPsPerSecond: 1e10, MemoryBytesPerSecond: 1e4, LaunchSeconds: 1e-3 * float64(a.below(3)), EventSeconds: 1e-3 * float64(a.below(2)),
			PeerLatencySeconds: 2e-3, LinkBytesPerSecond: 1e4 * float64(a.below(2)),
		}))
		plan := op.Must(streams.Build(t.Context(), g, on))
		if first, second := simulateOnce(t, plan, on, 0), simulateOnce(t, plan, on, 1+random.Uint64()); first != second {
			t.Fatalf("got\n%s\nand then\n%s\nfor\n%s", first, second, plan)
		}
	})
}

// simulateOnce checks the bounds of a simulation, and returns all its figures. A seed other than zero delays the real messages.
func simulateOnce(t *rapid.T, plan *streams.Plan, on *streams.Device, seed uint64) string {
	executor, spec := op.Must(actors.New(plan, on)), device.Spec(on.Spec())
	defer executor.Close()
	if seed != 0 {
		defer executor.UseNetwork(seed, false)()
	}
	recorder := simulate.Recorder{Device: spec, Plan: plan}
	request := actors.Request{Feeds: interp.Feeds{"x": rows(1, 1, width), "y": rows(2, 1, width)}, State: (*actors.State)(startingState(t).Store)}
	err := recorder.Record(device.WithoutDelays(t.Context()), func(ctx context.Context, observer actors.Observer) error {
		request.Observer = observer
		_, err := executor.Run(ctx, request)
		return err
	})
	if errors.Is(err, op.ErrEndOfSequence) {
		return "ended"
	}
	if err != nil {
		t.Fatal(err)
	}
	step := recorder.Steps[0]
	alone, peaks, err := step.Alone(t.Context(), spec, actors.Observer{})
	if err != nil {
		t.Fatalf("%v, for\n%s", err, plan)
	}
	bound := step.LowerBound(spec)
	if step.CriticalPath > bound || bound > alone.Seconds*(1+1e-9) {
		t.Fatalf("the critical path is %g, the bound %g and the latency %g, for\n%s", step.CriticalPath, bound, alone.Seconds, plan)
	}
	return fmt.Sprint(alone, peaks, step.CriticalPath, bound)
}
