package actors_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// launch starts a run in a bubble, and returns when that has gone as far as it can.
func (r *rig) launch(ctx context.Context, value int64) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := r.Run(ctx, feed(value))
		ended <- err
	}()
	synctest.Wait()
	return ended
}

func expectEnding(t *testing.T, ended <-chan error, want error) {
	t.Helper()
	if err := <-ended; !errors.Is(err, want) {
		t.Errorf("a run ended with %v, want %v", err, want)
	}
}

// gated returns a rig whose runs wait until the gate is closed.
func gated(t *testing.T, spec streams.DeviceSpec) (r *rig, gate chan struct{}) {
	gate, spec.NoSpin = make(chan struct{}), true
	return newRigOn(t, spec, only("y"), x, gt.N("y", doing(func() { <-gate }), "x")), gate
}

func TestTheQueueIsBoundedAndCancellable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, gate := gated(t, streams.DeviceSpec{ConcurrentRuns: 1, QueuedRuns: 1})
		ctx, cancel := context.WithCancel(t.Context())
		running, queued := r.launch(t.Context(), 1), r.launch(ctx, 2)
		expectToTake(t, 0, func() { expectEnding(t, r.launch(t.Context(), 3), device.ErrBusy) })
		cancel()
		expectEnding(t, queued, context.Canceled)
		queued = r.launch(t.Context(), 4)
		close(gate)
		expectEnding(t, running, nil)
		expectEnding(t, queued, nil)
	})
}

func TestAQueueBehindEndlessRunsGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, gate := gated(t, streams.DeviceSpec{ConcurrentRuns: 1})
		endless := r.launch(t.Context(), 1)
		expectToTake(t, time.Minute, func() { expectEnding(t, r.launch(t.Context(), 2), device.ErrBusy) })
		close(gate)
		expectEnding(t, endless, nil)
	})
}

func TestCloseEndsQueuedRunsAndThoseUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, gate := gated(t, streams.DeviceSpec{ConcurrentRuns: 1})
		running, queued, closed := r.launch(t.Context(), 1), r.launch(t.Context(), 2), make(chan error)
		go func() {
			r.Close()
			close(closed)
		}()
		expectEnding(t, queued, device.ErrClosed)
		synctest.Wait()
		close(gate)
		expectEnding(t, running, device.ErrClosed)
		<-closed
	})
}

func TestFiveHundredSlowRunsAllGetTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRigOn(t, streams.DeviceSpec{Cores: 2, NoSpin: true}, only("y"), x, gt.N("y", doing(func() { time.Sleep(time.Second) }), "x"))
		var runs []<-chan error
		for i := range int64(500) {
			runs = append(runs, r.launch(t.Context(), i))
		}
		if running, queued := (*device.Device)(r.device).Runs(); running != 16 || queued != 484 {
			t.Errorf("%d runs are under way and %d queued, want 16 and 484", running, queued)
		}
		for _, ended := range runs {
			expectEnding(t, ended, nil)
		}
	})
}

// hog holds as many bytes as its input says, for a second.
type hog struct {
	effect graph.Effect
	calls  *atomic.Int32
}

func (o hog) Spec() graph.Spec {
	return graph.Spec{Name: "Hog", Inputs: 1, Outputs: 1, Effect: o.effect}
}

func (o hog) Run(c *op.Call) error {
	o.calls.Add(1)
	c.Output(0, tensor.Uint8, int(op.Value[int64](c.In(0))))
	time.Sleep(time.Second)
	return nil
}

func TestNeighboursDoNotPutARunPastTheMemoryLimit(t *testing.T) {
	// The second run loses to the first and starts again, unless it has effects. One too large fails at once when alone.
	for effect, want := range map[graph.Effect]int32{graph.Stateful: 4, graph.SideEffect: 3} {
		synctest.Test(t, func(t *testing.T) {
			o := hog{effect, new(atomic.Int32)}
			r := newRigOn(t, streams.DeviceSpec{Cores: 2, NoSpin: true, MemoryBytes: 1 << 20}, only("y"), x, gt.N("y", o, "x"))
			first, second := r.launch(t.Context(), 600_000), r.launch(t.Context(), 600_000)
			expectEnding(t, first, nil)
			expectEnding(t, second, nil)
			expectEnding(t, r.launch(t.Context(), 2<<20), limit.ErrExceeded)
			if calls := o.calls.Load(); calls != want {
				t.Errorf("the kernel was called %d times, want %d", calls, want)
			}
			fits, tooLarge := r.launch(t.Context(), 600_000), r.launch(t.Context(), 2<<20)
			expectEnding(t, fits, nil)
			expectEnding(t, tooLarge, limit.ErrExceeded)
		})
	}
}

func TestADeviceWithNoStatedCapacityStillRefusesMoreThanTheMachineHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := hog{graph.SideEffect, new(atomic.Int32)}
		r := newRigOn(t, streams.DeviceSpec{Cores: 2, NoSpin: true}, only("y"), x, gt.N("y", o, "x"))
		pool := (*device.Device)(r.device).Memory()
		if pool.Ceiling <= 0 {
			t.Fatalf("the ceiling is %d bytes", pool.Ceiling)
		}
		pool.Ceiling = 1 << 20
		first, second := r.launch(t.Context(), 600_000), r.launch(t.Context(), 600_000)
		expectEnding(t, first, nil)
		expectEnding(t, second, limit.ErrExceeded) // it has effects, so it cannot start again
	})
}
