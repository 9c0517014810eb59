package actors_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gerun/gerun/actors"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
)

// These tests run on synctest's clock, which moves only when all goroutines are blocked. So cores must not spin.

// slowLink takes three seconds for an int64.
var slowLink = streams.DeviceSpec{Cores: 2, NoSpin: true, LinkBytesPerSecond: 4, LinkLatencySeconds: 1}

func expectToTake(t *testing.T, want time.Duration, work func()) {
	t.Helper()
	began := time.Now()
	if work(); time.Since(began) != want {
		t.Errorf("it took %s, want %s", time.Since(began), want)
	}
}

func TestFeedsAndResultsShareTheCopyEngines(t *testing.T) {
	for engines, want := range map[int]time.Duration{1: 12 * time.Second, 2: 6 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			spec := slowLink
			spec.CopyEngines = engines
			r := newRigOn(t, spec, only("y"), x, gt.N("y", negate, "x"))
			expectToTake(t, want, func() {
				other := r.launch(t.Context(), 1)
				r.expect(2, -2)
				expectEnding(t, other, nil)
			})
			var transfers []string
			for _, record := range r.watch(feed(1)).tasks {
				if record.Copied == 8 && record.End.Sub(record.Start) == 3*time.Second {
					transfers = append(transfers, record.Node.Op)
				}
			}
			if !slices.Equal(transfers, []string{"HostToDevice", "DeviceToHost"}) {
				t.Errorf("the observer saw the transfers %q", transfers)
			}
		})
	}
}

func TestTheDefaultLinkTakesNoTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRigOn(t, streams.DeviceSpec{NoSpin: true}, only("y"), x, gt.N("y", negate, "x"))
		expectToTake(t, 0, func() { r.expect(2, -2) })
	})
}

func TestTheNextElementCrossesWhileAStepComputes(t *testing.T) {
	const element, result = 3 * time.Second, 3 * time.Second
	for _, compute := range []time.Duration{time.Second, 10 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			r := newRigOn(t, slowLink, only("y"), append(reader("next", "it"), gt.N("y", doing(func() { time.Sleep(compute) }), "next"))...)
			r.restart("it", 3, unwatched)
			expectToTake(t, element+max(compute, element)+result, func() { r.expect(0, 0) })
			expectToTake(t, max(compute, element)+result, func() { r.expect(0, 1) })
			expectToTake(t, compute+result, func() { r.expect(0, 2) })
			r.expectEnd()
		})
	}
}

func TestATransferHoldsNoCoreAndCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spec := slowLink
		spec.Cores = 1
		r := newRigOn(t, spec, passes.Config{Targets: []string{"y"}}, append(reader("next", "it"), gt.N("y", negate, "next"))...)
		r.restart("it", 9, unwatched)
		ctx, cancel := context.WithCancel(t.Context())
		var run sync.WaitGroup
		run.Go(func() {
			if _, err := r.step(ctx, 0); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want the cancellation", err)
			}
		})
		synctest.Wait()
		expectToTake(t, 0, func() {
			// With no iterator of its own this run fails, but only a core can find that out.
			_, err := r.Run(t.Context(), actors.Request{})
			gt.ExpectError(t, err, "not initialised")
			cancel()
			run.Wait()
		})
		// The engine is free again, for this step's element and the next one's.
		expectToTake(t, 6*time.Second, func() { r.expect(0, 0) })
	})
}
