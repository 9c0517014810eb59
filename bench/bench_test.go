package bench

import (
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// pause passes its input on after some milliseconds of synctest's clock.
type pause struct{ milliseconds func() int64 }

func (pause) Spec() graph.Spec { return graph.Spec{Name: "Pause", Inputs: 1, Outputs: 1} }

func (o pause) Run(c *op.Call) error {
	time.Sleep(time.Duration(o.milliseconds()) * time.Millisecond)
	c.Set(0, c.In(0))
	return nil
}

func input(name string, dtype tensor.DType, shape ...int) gt.Def {
	return gt.N(name, graph.Input{Name: name, Desc: graph.Describe(dtype, shape...)})
}

func compile(t *testing.T, defs ...gt.Def) *gerun.Program {
	t.Helper()
	device, _ := streams.NewDevice(streams.DeviceSpec{Cores: 2, NoSpin: true})
	program, err := gerun.FromGraph(gt.Build(t, defs...)).Compile(t.Context(), gerun.On(device), gerun.Outputs("y"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Close)
	return program
}

func measure(t *testing.T, milliseconds func() int64, options Options) (result *Result, err error) {
	synctest.Test(t, func(t *testing.T) {
		program := compile(t, input("x", tensor.Float32, -1, 3), gt.N("y", pause{milliseconds}, "x"))
		x, _ := tensor.New(tensor.Float32, 1, 3)
		result, err = Run(t.Context(), program, gerun.Feeds{"x": x}, options)
	})
	return result, err
}

func ten() int64 { return 10 }

func TestLatenciesLeaveOutTheWarmUp(t *testing.T) {
	var run atomic.Int64
	r, err := measure(t, func() int64 { return run.Add(1) }, Options{Warmup: 10, Runs: 100})
	if err != nil {
		t.Fatal(err)
	}
	if want := (Latency{P50: 60, P90: 100, P99: 109, Mean: 60.5, Min: 11, Max: 110}); r.Latency != want || len(r.Latencies) != 100 {
		t.Errorf("got %+v of %d runs, want %+v", r.Latency, len(r.Latencies), want)
	}
	if want := []float64{20, 40, 60, 80, 100}; !slices.Equal(r.Rounds, want) {
		t.Errorf("the rounds are %v, want %v", r.Rounds, want)
	}
}

func TestSessionsShareTheRunsAndTheDuration(t *testing.T) {
	for _, c := range []struct {
		options    Options
		runs       int
		throughput float64
	}{
		{Options{}, 100, 100},
		{Options{Concurrency: 2}, 200, 200},
		{Options{Concurrency: 2, Runs: 3}, 3, 150},
		{Options{Concurrency: 2, Runs: 1}, 1, 100},
		{Options{Duration: time.Nanosecond, Runs: 9}, 1, 100},
	} {
		if r, err := measure(t, ten, c.options); err != nil || r.Runs != c.runs || r.Throughput != c.throughput {
			t.Errorf("%+v gave %+v, %v", c, r, err)
		}
	}
}

func TestAProfileGivesEachNodeItsTime(t *testing.T) {
	r, err := measure(t, ten, Options{Runs: 4, Profile: true})
	if err != nil {
		t.Fatal(err)
	}
	node, byOp := r.Profile.Nodes[0], r.Profile.Ops[0]
	if node.Name != "y" || node.Milliseconds != 10 || node.Calls != 1 || node.Share != 1 || byOp.Op != "Pause" || byOp.Milliseconds != 10 || r.Runs != 4 {
		t.Errorf("got %+v", r.Profile)
	}
}

func TestALongSampleStaysSmallAndEven(t *testing.T) {
	s := sample{most: 4}
	for i := range time.Duration(30) {
		s.add(i)
	}
	if !slices.Equal(s.kept, []time.Duration{0, 8, 16, 24}) || s.runs != 30 || s.longest != 29 {
		t.Errorf("got %+v", s)
	}
}
