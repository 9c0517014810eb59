package actors_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
)

// A loop of gerun's own ops runs on its caller's goroutine.
func TestARunOnABorrowedCoreSharesItAndCanBeEnded(t *testing.T) {
	r := newRig(t, 1, only("y"), countTo(graph.Identity{})...)
	endless := func(ctx context.Context) <-chan error {
		ended := make(chan error)
		go func() {
			_, err := r.Run(ctx, feed(1<<62))
			ended <- err
		}()
		for r.device.Memory().InUse == 0 {
			runtime.Gosched()
		}
		return ended
	}
	brief, release := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer release()
	if _, err := r.Run(brief, feed(1<<62)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	ended := endless(ctx)
	r.expect(5, 5) // only if the loop gives the one core back
	cancel()
	expectEnding(t, ended, context.Canceled)

	ended = endless(context.Background())
	r.Close()
	expectEnding(t, ended, device.ErrClosed)
}

// quitter is a user's op that claims to be pure.
type quitter struct{}

func (quitter) Spec() graph.Spec { return graph.Spec{Name: "Quitter", Inputs: 1, Outputs: 1} }

func (quitter) Run(*op.Call) error {
	runtime.Goexit()
	return nil
}

func TestAUsersOpNeverRunsOnTheCallersGoroutine(t *testing.T) {
	_, err := newRig(t, 1, only("y"), x, gt.N("y", quitter{}, "x")).step(t.Context(), 1)
	gt.ExpectError(t, err, `node "y"`, "Goexit")
}
