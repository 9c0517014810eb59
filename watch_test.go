package gerun_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/tensor"
)

// doubling doubles x until it is ten or more.
func doubling(t *testing.T, options ...gerun.Option) *gerun.Program {
	t.Helper()
	cond := gt.Build(t, gt.N("v", graph.Arg{}), gt.Const[int64]("ten", 10),
		gt.N("less", elementwise.Binary{Fn: elementwise.Less}, "v", "ten"), gt.N("r", graph.Retval{}, "less"))
	body := gt.Build(t, gt.N("v", graph.Arg{}), gt.N("twice", elementwise.Binary{Fn: elementwise.Add}, "v", "v"), gt.N("r", graph.Retval{}, "twice"))
	loop := graph.While{Cond: graph.NewFunction("cond", cond), Body: graph.NewFunction("body", body)}
	program, err := gerun.FromGraph(gt.Build(t, gt.Input("x", tensor.Int64), gt.N("loop", loop, "x"))).Compile(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Close)
	return program
}

var three = gerun.Feeds{"x": tensor.Scalar(int64(3))}

func TestEachTurnOfALoopHasItsOwnValue(t *testing.T) {
	got := map[string]int64{}
	watch := gerun.WatchValues(func(v gerun.Value) { got[v.Name] = op.Value[int64](op.Must(v.Tensor.Convert(tensor.Int64))) })
	if _, err := doubling(t, gerun.KeepValues()).Run(t.Context(), three, watch); err != nil {
		t.Fatal(err)
	}
	want := map[string]int64{
		"x": 3, "loop/cond/less": 1, "loop/body/twice": 6, "loop/cond/less@1": 1, "loop/body/twice@1": 12, "loop/cond/less@2": 0, "loop": 12,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestATraceIsOneDocumentWhoseFlowsRunForward(t *testing.T) {
	var file, second bytes.Buffer
	program, trace := doubling(t), gerun.Trace(&file)
	for range 2 {
		if _, err := program.Run(t.Context(), three, trace, gerun.Trace(&second)); err != nil {
			t.Fatal(err)
		}
	}
	var document struct {
		TraceEvents []struct {
			Name, Ph string
			ID       int
			Ts       float64
		}
	}
	if err := json.Unmarshal(file.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	turns, ended, sent := 0, 0, map[int]float64{}
	for _, e := range document.TraceEvents {
		switch at, started := sent[e.ID]; {
		case e.Name == "twice":
			turns++
		case e.Ph == "s":
			sent[e.ID] = e.Ts
		case e.Ph == "f" && started && at <= e.Ts:
			ended++
		}
	}
	if turns != 2 || ended == 0 || ended != len(sent) {
		t.Errorf("%d turns, and %d of %d flows end after they start", turns, ended, len(sent))
	}
}

func TestPassesCanBeAddedLeftOutAndObserved(t *testing.T) {
	var seen []string
	doubling(t, gerun.DisablePasses("Simplify"),
		gerun.AddPasses(passes.Pass{Name: "Mine", Run: func(*graph.Graph, *passes.Config) error { return nil }}),
		gerun.ObservePasses(func(pass string, _ *graph.Graph, _ time.Duration) error {
			seen = append(seen, pass)
			return nil
		}))
	if seen[0] != "Import" || !slices.Contains(seen, "Mine") || slices.Contains(seen, "Simplify") {
		t.Errorf("saw the passes %v", seen)
	}
}

func TestAFixedShapeRefusesOthers(t *testing.T) {
	if _, err := doubling(t, gerun.InputShape("x", 1)).Run(t.Context(), three); !errors.Is(err, gerun.ErrInput) {
		t.Errorf("got %v for a scalar", err)
	}
}
