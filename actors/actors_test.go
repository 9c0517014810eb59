package actors_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// Importing ants starts the goroutines of its default pool, which are not ours to stop.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

// hook passes its input on after calling a function. It claims to be costly, so that it gets a stream when one is free.
type hook struct{ call func(*op.Call) error }

func (hook) Spec() graph.Spec {
	return graph.Spec{Name: "Hook", Inputs: 1, Outputs: 1, Effect: graph.Stateful}
}
func (hook) Cost(_, _ []graph.Desc) float64 { return 1e9 }
func (o hook) Run(c *op.Call) error {
	c.Set(0, c.In(0))
	return o.call(c)
}

func doing(f func()) hook {
	return hook{func(*op.Call) error {
		f()
		return nil
	}}
}

var (
	x      = gt.Input("x", tensor.Int64)
	add    = elementwise.Binary{Fn: elementwise.Add}
	negate = elementwise.Unary{Fn: elementwise.Neg}
)

// rig is an executor with a session's state.
type rig struct {
	*actors.Executor
	t      testing.TB
	device *streams.Device
	state  actors.State
}

func newRig(t testing.TB, cores int, config passes.Config, defs ...gt.Def) *rig {
	t.Helper()
	return newRigOn(t, streams.DeviceSpec{Cores: cores}, config, defs...)
}

func newRigOn(t testing.TB, spec streams.DeviceSpec, config passes.Config, defs ...gt.Def) *rig {
	t.Helper()
	g := gt.Build(t, defs...)
	if err := passes.Run(t.Context(), g, config); err != nil {
		t.Fatal(err)
	}
	device, _ := streams.NewDevice(spec)
	plan, err := streams.Build(t.Context(), g, device)
	if err != nil {
		t.Fatal(err)
	}
	executor, err := actors.New(plan, device)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if held := device.Memory().InUse; held != 0 {
			t.Errorf("%d bytes never went back to the pool", held)
		}
		executor.Close()
	})
	return &rig{Executor: executor, t: t, device: device}
}

func only(output string) passes.Config { return passes.Config{Outputs: []string{output}} }

func feed(value int64) actors.Request {
	return actors.Request{Feeds: map[string]*tensor.Tensor{"x": tensor.Scalar(value)}}
}

// step runs once in the rig's session, and returns the first output.
func (r *rig) step(ctx context.Context, value int64) (int64, error) {
	request := feed(value)
	request.State = &r.state
	outputs, err := r.Run(ctx, request)
	if err != nil || len(outputs) == 0 {
		return 0, err
	}
	return op.Value[int64](outputs[0]), nil
}

func (r *rig) expect(value, want int64) {
	r.t.Helper()
	if got, err := r.step(r.t.Context(), value); got != want || err != nil {
		r.t.Fatalf("given %d, got %d and error %v, want %d", value, got, err, want)
	}
}

func TestIndependentStreamsAreInFlightAtOnce(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	meet := doing(func() {
		both.Done()
		both.Wait() // for ever, unless the other stream is in its kernel too
	})
	newRig(t, 2, only("y"), x, gt.N("a", meet, "x"), gt.N("b", meet, "x"), gt.N("y", add, "a", "b")).expect(4, 8)
}

// branches gives then(x) if x is below 10, and else -x.
func branches(then hook) []gt.Def {
	return []gt.Def{
		x, gt.Const[int64]("ten", 10), gt.N("p", elementwise.Binary{Fn: elementwise.Less}, "x", "ten"), gt.N("s", graph.Switch{}, "x", "p"),
		gt.N("then", then, "s:1"), gt.N("else", negate, "s"), gt.N("y", graph.Merge{}, "else", "then"),
	}
}

func TestAnUntakenBranchRunsNothing(t *testing.T) {
	var calls int
	r := newRig(t, 2, only("y"), branches(doing(func() { calls++ }))...)
	request := feed(11)
	var ran []string
	request.Observer.Task = func(record actors.TaskRecord) {
		ran = append(ran, record.Node.Name)
	}
	if _, err := r.Run(t.Context(), request); err != nil || calls != 0 || slices.Contains(ran, "then") || !slices.Contains(ran, "else") {
		t.Errorf("the branch's kernel ran %d times, among the tasks %v; error %v", calls, ran, err)
	}
	if r.expect(3, 3); calls != 1 {
		t.Errorf("the taken branch ran %d times", calls)
	}
}

func TestADeadOutputIsAnErrorAndADeadTargetIsNot(t *testing.T) {
	_, err := newRig(t, 1, only("else"), branches(doing(func() {}))...).step(t.Context(), 3)
	gt.ExpectError(t, err, `"else"`, "not taken")
	newRig(t, 1, passes.Config{Outputs: []string{"y"}, Targets: []string{"else"}}, branches(doing(func() {}))...).expect(3, 3)
}

// countTo counts from zero to x, with body in each turn.
func countTo(body graph.Op) []gt.Def {
	return []gt.Def{
		x, gt.Const[int64]("zero", 0), gt.Const[int64]("one", 1),
		gt.N("first", graph.Enter{Frame: "f"}, "zero"), gt.N("last", graph.Enter{Frame: "f", Invariant: true}, "x"),
		gt.N("i", graph.Merge{}, "first", "next"), gt.N("more", elementwise.Binary{Fn: elementwise.Less}, "i", "last"), gt.N("s", graph.Switch{}, "i", "more"),
		gt.N("body", body, "s:1"), gt.N("plus", add, "body", "one"), gt.N("next", graph.NextIteration{}, "plus"), gt.N("y", graph.Exit{}, "s"),
	}
}

func TestALoopsMemoryDoesNotGrowWithItsTurns(t *testing.T) {
	r := newRig(t, 1, only("y"), countTo(graph.Identity{})...)
	r.expect(0, 0)
	r.expect(10, 10)
	short := r.device.Memory().Peak
	if r.expect(20_000, 20_000); r.device.Memory().Peak != short {
		t.Errorf("the peak grew from %d to %d bytes", short, r.device.Memory().Peak)
	}
}

func TestAnEndlessLoopSharesItsCoreAndCanBeCancelled(t *testing.T) {
	looping := make(chan struct{})
	r := newRig(t, 1, only("y"), countTo(doing(sync.OnceFunc(func() { close(looping) })))...)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := r.Run(ctx, feed(1<<62))
		ended <- err
	}()
	<-looping
	r.expect(5, 5) // only if the loop gives the one core back
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
	r.expect(7, 7)
}

func TestAFailureEndsItsOwnRunAlone(t *testing.T) {
	broken := errors.New("broken")
	picky := hook{func(c *op.Call) error {
		switch op.Value[int64](c.In(0)) {
		case -1:
			return broken
		case -2:
			panic("worse")
		}
		return nil
	}}
	r := newRig(t, 2, only("y"), x, gt.N("minus", negate, "x"), gt.N("picky", picky, "minus"), gt.N("other", doing(func() {}), "minus"),
		gt.N("y", add, "picky", "other"))
	var runs sync.WaitGroup
	for i := range int64(60) {
		runs.Go(func() {
			outputs, err := r.Run(t.Context(), feed(i%4))
			switch failed, _ := errors.AsType[*graph.NodeError](err); i % 4 {
			case 1:
				if !errors.Is(err, broken) || failed.Error() != `node "picky" (Hook): broken: minus is int64[]` {
					t.Errorf("got the error %v", err)
				}
			case 2:
				gt.ExpectError(t, err, `"picky"`, "panicked: worse")
			default:
				if err != nil || op.Value[int64](outputs[0]) != -2*(i%4) {
					t.Errorf("run %d gave %v, %v", i, outputs, err)
				}
			}
		})
	}
	runs.Wait()
}

func TestCloseWaitsForKernelsAndRefusesNewRuns(t *testing.T) {
	entered, proceed := make(chan struct{}), make(chan struct{})
	var finished atomic.Bool
	r := newRig(t, 1, only("y"), x, gt.N("y", doing(func() {
		close(entered)
		<-proceed
		finished.Store(true)
	}), "x"))
	go func() { _, _ = r.Run(t.Context(), feed(1)) }()
	<-entered
	go close(proceed)
	if r.Close(); !finished.Load() {
		t.Error("Close returned during a run")
	}
	_, err := r.step(t.Context(), 1)
	gt.ExpectError(t, err, "closed")
}

func BenchmarkLoopTurn(b *testing.B) {
	r := newRig(b, 1, only("y"), countTo(graph.Identity{})...)
	b.ReportAllocs()
	b.ResetTimer()
	r.expect(int64(b.N), int64(b.N))
}

// BenchmarkHop times a whole run of one stream, and of two that exchange an event.
func BenchmarkHop(b *testing.B) {
	for _, cores := range []int{1, 2} {
		b.Run(fmt.Sprint("streams=", cores), func(b *testing.B) {
			r := newRig(b, cores, only("y"), x, gt.N("a", doing(func() {}), "x"), gt.N("b", doing(func() {}), "x"), gt.N("y", add, "a", "b"))
			b.ReportAllocs()
			for b.Loop() {
				r.expect(1, 2)
			}
		})
	}
}
