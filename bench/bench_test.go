package bench

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/graphtest"
	"github.com/gerun/gerun/internal/ops"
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
	if node.Name != "y" || node.Time != 10 || node.Calls != 1 || node.Share != 1 || byOp.Op != "Pause" || byOp.Time != 10 || r.Runs != 4 {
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

// The file stands for the baselines that users keep: never change it.
func TestAVersion1BaselineIsComparedOrRefused(t *testing.T) {
	file, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	against := func(old, replacement string) (*Result, error) {
		text := strings.Replace(strings.Replace(string(file), old, replacement, 1), "Example CPU (amd64)", cpuName(), 1)
		baseline, err := ReadResult(strings.NewReader("\uFEFF" + text))
		if err != nil {
			return nil, err
		}
		return measure(t, ten, Options{Baseline: baseline})
	}
	if r, err := against("", ""); err != nil || *r.Baseline != (Comparison{Before: 8, After: 10, Change: 0.25}) {
		t.Errorf("got %+v, %v", r, err)
	}
	for _, c := range [][3]string{
		{`"version":1`, `"version":2`, "version 2"},
		{`"version":1,`, "", `no "version"`},
		{"Example", "Other", "cpu was"},
		{`"threads":2`, `"threads":4`, "threads was"},
		{"[1,3]", "[8,3]", `input "x" was "float32[8,3]"`},
		{`"link_latency_seconds":0`, `"link_latency_seconds":1`, "link was"},
		{"[8,7,90,8,7]", "[]", "round_medians_ms"},
	} {
		_, err := against(c[0], c[1])
		gt.ExpectError(t, err, c[2])
	}
}

func TestMadeUpInputsFitTheModel(t *testing.T) {
	program := compile(t, input("x", tensor.Float16, -1, -1, 3), gt.N("y", ops.Unary{Fn: ops.Neg}, "x"))
	feeds, warnings, err := MakeInputs(program, nil, nil, gerun.Limits{})
	if err != nil || feeds["x"].String() != "float16[1,1,3]" || len(warnings) != 1 {
		t.Errorf("got %v, %q, %v", feeds, warnings, err)
	}
	feeds, warnings, err = MakeInputs(program, nil, map[string]tensor.Shape{"x": {2, 5, 3}}, gerun.Limits{})
	if err != nil || feeds["x"].String() != "float16[2,5,3]" || len(warnings) != 0 {
		t.Errorf("got %v, %q, %v", feeds, warnings, err)
	}
	for _, c := range []struct {
		name  string
		shape tensor.Shape
		want  error
	}{{"x", tensor.Shape{1, 1, 4}, gerun.ErrInput}, {"z", tensor.Shape{1}, gerun.ErrInput}, {"x", tensor.Shape{1 << 15, 1 << 14, 3}, gerun.ErrLimit}} {
		if _, _, err := MakeInputs(program, nil, map[string]tensor.Shape{c.name: c.shape}, gerun.Limits{}); !errors.Is(err, c.want) {
			t.Errorf("%v gave %v", c, err)
		}
	}
}

func TestInputsOfUnknownRankAreAllNamed(t *testing.T) {
	program := compile(t, gt.N("a", graph.Input{Name: "a"}), gt.N("b", graph.Input{Name: "b"}), gt.N("y", ops.Binary{Fn: ops.Add}, "a", "b"))
	_, _, err := MakeInputs(program, nil, nil, gerun.Limits{})
	gt.ExpectError(t, err, `"a"`, `"b"`, "--shape")
}

func TestOnlyMadeUpValuesThatSteerAreWarnedOf(t *testing.T) {
	program := compile(t, input("n", tensor.Int64), input("x", tensor.Float32, -1), gt.Const[int64]("ten", 10),
		gt.N("p", ops.Binary{Fn: ops.Less}, "n", "ten"), gt.N("s", graph.Switch{}, "x", "p"),
		gt.N("then", ops.Unary{Fn: ops.Neg}, "s:1"), gt.N("y", graph.Merge{}, "s", "then"))
	if _, warnings, err := MakeInputs(program, nil, nil, gerun.Limits{}); len(warnings) != 1 || !strings.Contains(warnings[0], `"n" steer`) {
		t.Errorf("got %q, %v", warnings, err)
	}
	if _, warnings, err := MakeInputs(program, gerun.Feeds{"n": tensor.Scalar[int64](3)}, nil, gerun.Limits{}); len(warnings) > 0 || err != nil {
		t.Errorf("got %q, %v", warnings, err)
	}
}
