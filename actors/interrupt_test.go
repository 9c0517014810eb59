package actors_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
	"weak"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/device"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

func TestACancelledRunDoesNotWaitForTheKernelsOfOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, gate := gated(t, streams.DeviceSpec{Cores: 1})
		onTheCore := r.launch(t.Context(), 1)
		ctx, cancel := context.WithCancel(t.Context())
		behindIt := r.launch(ctx, 2)
		cancel()
		expectEnding(t, behindIt, context.Canceled) // while the only core is still taken
		close(gate)
		expectEnding(t, onTheCore, nil)
		first, second := r.launch(t.Context(), 3), r.launch(t.Context(), 4)
		expectEnding(t, first, nil)
		expectEnding(t, second, nil)
	})
}

// untilEnded is a kernel that returns only when its context ends.
var untilEnded = hook{func(c *op.Call) error {
	<-c.Context().Done()
	return c.Context().Err()
}}

func TestCloseEndsAKernelsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRigOn(t, streams.DeviceSpec{NoSpin: true}, only("y"), x, gt.N("y", untilEnded, "x"))
		run := r.launch(t.Context(), 1)
		r.Close()
		expectEnding(t, run, device.ErrClosed)
	})
}

func TestCloseEndsATransfer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRigOn(t, slowLink, only("y"), x, gt.N("y", negate, "x"))
		run := r.launch(t.Context(), 1)
		expectToTake(t, 0, r.Close)
		expectEnding(t, run, device.ErrClosed)
	})
}

func TestAFailureEndsTheContextOfTheRunsOtherKernels(t *testing.T) {
	broken := errors.New("broken")
	r := newRig(t, 2, only("y"), x, gt.N("a", untilEnded, "x"), gt.N("b", hook{func(*op.Call) error { return broken }}, "x"), gt.N("y", add, "a", "b"))
	if _, err := r.step(t.Context(), 1); !errors.Is(err, broken) {
		t.Errorf("got %v, want the first failure", err)
	}
}

func TestAPanicOrGoexitInAnyActorFailsItsRunAlone(t *testing.T) {
	r := newRig(t, 1, only("y"), branches(doing(func() {}))...)
	for cause, crash := range map[string]func(){"observer panicked: odd": func() { panic("odd") }, "Goexit": runtime.Goexit} {
		for lane := range 3 { // the stream, the copy engine and the merger
			onEvent := func(e actors.EventRecord) {
				if e.To == lane {
					crash()
				}
			}
			onTask := func(record actors.TaskRecord) { onEvent(actors.EventRecord{To: record.Lane}) }
			for _, observer := range []actors.Observer{{Task: onTask}, {Sent: onEvent}, {Received: onEvent}} {
				request := feed(3)
				request.Observer = observer
				_, err := r.Run(t.Context(), request)
				gt.ExpectError(t, err, cause)
				r.expect(3, 3)
			}
		}
	}
}

func TestAKernelsGoexitNamesItsNodeAndCostsNoCore(t *testing.T) {
	exitIn := func(c *op.Call) error {
		if chunk := int(op.Value[int64](c.In(0))); chunk >= 0 {
			c.Alloc(tensor.Float32, 100)
			c.Parallel(8, 1_000_000, func(lo, hi int) {
				if lo <= chunk && chunk < hi {
					runtime.Goexit()
				}
			})
		}
		return nil
	}
	for cores := 1; cores <= 2; cores++ {
		r := newRig(t, cores, only("y"), x, gt.N("y", hook{exitIn}, "x"))
		for chunk := range int64(8) {
			_, err := r.step(t.Context(), chunk)
			gt.ExpectError(t, err, `node "y"`, "Goexit")
			r.expect(-1, -1)
		}
	}
}

func TestABufferThatCannotFitIsRefusedBeforeTheRun(t *testing.T) {
	r := newRig(t, 1, only("x"), x)
	for name, buffer := range map[string]*tensor.Tensor{"z": tensor.Scalar[int64](0), "x": tensor.Scalar[float32](0)} {
		request := feed(1)
		request.Into = map[string]*tensor.Tensor{name: buffer}
		request.Observer.Task = func(actors.TaskRecord) { t.Error("a task ran") }
		if _, err := r.Run(t.Context(), request); !errors.Is(err, actors.ErrInput) {
			t.Errorf("a %s buffer for %q gave %v", buffer, name, err)
		}
	}
}

func TestAnIdleExecutorHoldsNothingOfItsLastCaller(t *testing.T) {
	r := newRig(t, 1, only("y"), x, gt.N("y", negate, "x"))
	value, session := new([64]int64), new(actors.State)
	heldValue, heldSession := weak.Make(value), weak.Make(session)
	op.Must(r.Run(t.Context(), actors.Request{Feeds: map[string]*tensor.Tensor{"x": op.Must(tensor.Wrap(value[:1]))}, State: session}))
	for range 1000 { // the stream lets go just after it has reported
		if runtime.GC(); heldValue.Value() == nil && heldSession.Value() == nil {
			return
		}
	}
	t.Error("the feed or the session is still reachable")
}
