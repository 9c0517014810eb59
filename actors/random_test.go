package actors_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// trap springs in one chosen run of a heavy op.
type trap struct {
	countdown atomic.Int32
	spring    func() error
}

func (t *trap) step() error {
	if t.countdown.Add(-1) == 0 {
		return t.spring()
	}
	return nil
}

func TestRandomGraphsGiveTheInterpretersResults(t *testing.T) {
	gt.Check(t, func(t *rapid.T) {
		a := &author{T: t, trap: &trap{}, racy: rapid.IntRange(0, 3).Draw(t, "racy") == 3, nodesLeft: 400}
		iterators := []string{"long", "short"}[:a.below(3)]
		original, outputs := a.draw(iterators)
		g := gt.Shuffled(original, rapid.Uint64().Draw(t, "order"))
		config := passes.Config{Outputs: outputs, Disabled: gt.SomeOf(t, "Simplify", "MergeCommonSubexpressions", "SinkTransposes", "FuseLinear")}
		defer func() {
			if t.Failed() {
				t.Logf("outputs %q, before the passes:\n%s\nafter them:\n%s", config.Outputs, original, g)
			}
		}()
		if err := passes.Run(t.Context(), g, config); err != nil {
			t.Fatal(err)
		}
		reference := original
		if a.racy { // the passes choose an order, which scheduling must not change
			reference, outputs = g.Clone(), nil
		}
		executor := a.executorFor(g)
		a.disturb(executor)

		oracle, session := startingState(t), startingState(t)
		for step := range 4 {
			feeds := interp.Feeds{"x": rows(step, 1, width), "y": rows(a.below(9), 1, width)}
			fed, before := show(feeds["x"], feeds["y"]), variables(oracle)
			want, wantErr := interp.Run(oracle, reference, feeds, outputs...)
			got, err := runPromptly(t.Context(), executor, feeds, session)
			switch {
			case errors.Is(wantErr, op.ErrEndOfSequence) && errors.Is(err, op.ErrEndOfSequence):
				// What a get-next node itself waits for cannot be held back.
				if !a.usesEndless && variables(session) != before {
					t.Fatalf("the step that met the end changed the variables from %s to %s", before, variables(session))
				}
				return
			case err != nil || wantErr != nil:
				t.Fatalf("step %d: got the error %v, and from the interpreter %v", step, err, wantErr)
			case show(got...) != show(want...):
				t.Fatalf("step %d: got %s, want %s", step, show(got...), show(want...))
			case variables(session) != variables(oracle):
				t.Fatalf("step %d: the variables are %s, want %s", step, variables(session), variables(oracle))
			case show(feeds["x"], feeds["y"]) != fed:
				t.Fatalf("step %d wrote to its feeds", step)
			}
		}
	})
}

// executorFor plans g for a random device with a poisoned pool, which must get all its buffers back.
func (a *author) executorFor(g *graph.Graph) *actors.Executor {
	streamCount := 5 - a.below(5)
	if a.below(2) == 1 { // far more edges between streams than the scheduler would make
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(a.T, "pins"), 0))
		for _, n := range g.Nodes() {
			if n.Stream == "" && random.IntN(2) == 0 {
				n.Stream = analysis.PinLabel(random.IntN(streamCount))
			}
		}
	}
	on := op.Must(streams.NewDevice(streams.DeviceSpec{Cores: 1 + a.below(4), Streams: streamCount, Devices: 1 + a.below(5)/2, NoSpin: true}))
	(*device.Device)(on).Memory().Poison = true
	plan, err := streams.Build(context.Background(), g, on)
	if err != nil {
		a.Fatal(err)
	}
	executor, wait := op.Must(actors.New(plan, on)), func() {}
	if network := a.below(3); network > 0 {
		wait = executor.UseNetwork(rapid.Uint64().Draw(a.T, "delays"), network == 2)
	}
	a.Cleanup(func() {
		held := on.Memory().InUse
		wait()
		executor.Close()
		if held != 0 {
			a.Errorf("%d bytes never went back to the pool, in\n%s", held, plan)
		}
	})
	return executor
}

// disturb has a run fail, panic, exit its goroutine or be cancelled midway, which must leave no trace in later ones.
func (a *author) disturb(executor *actors.Executor) {
	ctx, cancel := context.WithCancel(a.Context())
	defer cancel()
	a.trap.spring = []func() error{
		func() error { return errors.New("trapped") },
		func() error { panic("trapped") },
		func() error { cancel(); return nil },
		func() error { runtime.Goexit(); return nil },
	}[a.below(4)]
	a.trap.countdown.Store(int32(a.below(5)))
	defer a.trap.countdown.Store(0)
	_, err := runPromptly(ctx, executor, interp.Feeds{"x": rows(5, 1, width), "y": rows(6, 1, width)}, startingState(a.T))
	if err != nil && !errors.Is(err, context.Canceled) && !strings.Contains(err.Error(), "trapped") && !strings.Contains(err.Error(), "Goexit") {
		a.Fatalf("a disturbed run gave %v", err)
	}
}

// runPromptly turns a deadlock into an error.
func runPromptly(ctx context.Context, e *actors.Executor, feeds interp.Feeds, session *runenv.Env) ([]*tensor.Tensor, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	return e.Run(ctx, actors.Request{Feeds: feeds, State: (*actors.State)(session.Store)})
}

// startingState sets the variables and starts the iterators of a new session.
func startingState(t *rapid.T) *runenv.Env {
	s := &scope{author: &author{}, graph: graph.New()}
	slicesOf := func(count int) graph.Port {
		return s.do(dataset.Dataset{Kind: dataset.SliceDataset}, s.constant(rows(count, count, 1, width)))
	}
	for name, source := range map[string]graph.Port{
		"short": slicesOf(2), "long": slicesOf(3),
		"endless": s.do(dataset.Dataset{Kind: dataset.RepeatDataset}, slicesOf(7), s.constant(tensor.Scalar[int64](-1))),
	} {
		s.node(dataset.StartIterator{}, s.do(dataset.Iterator{Name: name}), source)
	}
	for i, declaration := range stateOps[:endlessIterator] {
		s.node(variable.AssignVariable{}, s.do(declaration), s.constant(rows(i, 1, width)))
	}
	env := runenv.NewEnv(t.Context())
	op.Must(interp.Run(env, s.graph, nil))
	return env
}

func variables(env *runenv.Env) string {
	all := state.Variables(env.Store)
	return show(all["resource"], all["ref"])
}

func show(tensors ...*tensor.Tensor) (text string) {
	for _, t := range tensors {
		text += fmt.Sprint(t.Shape(), op.Values[int32](t), " ")
	}
	return text
}
