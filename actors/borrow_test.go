package actors_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/ops/classic"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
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

func TestAKernelThatNoticesADeadlineIsNotBlamed(t *testing.T) {
	const branches = 1 << 12
	chain := classic.Forest{Roots: make([]classic.TreeLink, 1<<20), Leaves: make([][]classic.TreeVote, 1), Targets: 1}
	for next := range classic.TreeLink(branches) {
		chain.Nodes = append(chain.Nodes, classic.TreeNode{Next: [2]classic.TreeLink{next + 1, next + 1}})
	}
	chain.Nodes[branches-1].Next = [2]classic.TreeLink{^0, ^0}
	row := op.Must(tensor.New(tensor.Float32, 1, 1))
	r := newRig(t, 1, only("y"), gt.N("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, 1, 1)}), gt.N("y", chain, "x"))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := r.Run(ctx, actors.Request{Feeds: map[string]*tensor.Tensor{"x": row}})
	if _, blamed := errors.AsType[*graph.NodeError](err); blamed || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want only the deadline", err)
	}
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
