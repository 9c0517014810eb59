package bench

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// labour claims some operations, and gives a new tensor like its first input. Its tag keeps it from being merged with another.
type labour struct {
	flops  float64
	tag    string
	effect graph.Effect
}

func (o labour) Spec() graph.Spec {
	return graph.Spec{Name: "Labour", Inputs: 1, Optional: graph.Many, Outputs: 1, Effect: o.effect}
}
func (o labour) Cost(_, _ []graph.Desc) float64   { return o.flops }
func (labour) Infer(in []graph.Desc) []graph.Desc { return []graph.Desc{in[0].Like()} }

func (labour) Run(c *op.Call) error {
	c.Set(0, c.In(0).Clone())
	return nil
}

const tensorBytes = 1000

var simulatedFeeds = gerun.Feeds{"x": tensor.Vector(make([]uint8, tensorBytes)...)}

// towers has chains of kernels side by side, and one more kernel, of no work, that joins them.
func towers(count, height int, flops float64) []gt.Def {
	defs := []gt.Def{input("x", tensor.Uint8, tensorBytes)}
	var tops []string
	for tower := range count {
		below := "x"
		for level := range height {
			name := "t" + strconv.Itoa(tower) + "/" + strconv.Itoa(level)
			defs, below = append(defs, gt.N(name, labour{flops: flops, tag: name}, below)), name
		}
		tops = append(tops, below)
	}
	return append(defs, gt.N("y", labour{}, tops...))
}

func compiler(t *testing.T, defs []gt.Def) func(*streams.Device) (*gerun.Program, error) {
	return func(on *streams.Device) (*gerun.Program, error) {
		return gerun.FromGraph(gt.Build(t, defs...)).Compile(t.Context(), gerun.On(on), gerun.Outputs("y"))
	}
}

func simulated(t *testing.T, spec streams.DeviceSpec, defs []gt.Def, options SimulateOptions) *Simulation {
	t.Helper()
	on, err := streams.NewDevice(spec)
	if err != nil {
		t.Fatal(err)
	}
	program, err := compiler(t, defs)(on)
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	s, err := Simulate(t.Context(), program, simulatedFeeds, options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func expectNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 0.005*want {
		t.Errorf("%s is %g, want %g", what, got, want)
	}
}

func TestSimulatedTimes(t *testing.T) {
	type spec = streams.DeviceSpec
	for name, c := range map[string]struct {
		spec                       spec
		defs                       []gt.Def
		latency, path, bound, rate float64
	}{
		"arithmetic":                    {spec{UnitFLOPsPerSecond: 1e12}, towers(1, 4, 1e9), 4, 4, 4, 250},
		"large kernels fill every unit": {spec{ComputeUnits: 4, UnitFLOPsPerSecond: 1e12}, towers(1, 4, 1e9), 1, 1, 1, 1000},
		"a small kernel fills one":      {spec{ComputeUnits: 4, UnitFLOPsPerSecond: 1e6, Streams: 1}, towers(1, 4, 1000), 4, 4, 4, 250},
		"traffic, if it is longer":      {spec{UnitFLOPsPerSecond: 1e12, MemoryBytesPerSecond: 1e6}, towers(1, 4, 1e9), 10, 10, 10, 100},
		"launches on one stream":        {spec{ComputeUnits: 4, LaunchSeconds: 1e-3, Streams: 1}, towers(4, 5, 1e9), 21, 6, 6, 1000. / 21},
		"launches side by side":         {spec{ComputeUnits: 4, LaunchSeconds: 1e-3}, towers(4, 5, 1e9), 6, 6, 6, 1000. / 6},
		"an event before the join":      {spec{ComputeUnits: 2, LaunchSeconds: 1e-3, EventSeconds: 5e-4}, towers(2, 5, 1e9), 6.5, 6, 6, 1000. / 6},
		"streams share units":           {spec{ComputeUnits: 4, UnitFLOPsPerSecond: 1e12, LaunchSeconds: 1e-7}, towers(4, 4, 1e9), 4, 1, 4, 250},
		"streams share bandwidth":       {spec{ComputeUnits: 2, MemoryBytesPerSecond: 1e6, LaunchSeconds: 1e-7}, towers(2, 4, 1000), 19, 11, 19, 1000. / 19},
		// Nothing can hide the first launches or the join's, and the bound knows it.
		"launches at the ends":        {spec{ComputeUnits: 2, UnitFLOPsPerSecond: 1e12, LaunchSeconds: 1e-3}, towers(2, 1, 1e10), 12, 7, 12, 100},
		"a pipeline over two devices": {spec{UnitFLOPsPerSecond: 1e12, Devices: 2, PeerBytesPerSecond: 1e6}, towers(1, 4, 1e9), 5, 4, 4, 500},
		"a slow link between them":    {spec{UnitFLOPsPerSecond: 1e12, Devices: 2, PeerLatencySeconds: 2.5e-3}, towers(1, 4, 1e9), 6.5, 4, 4, 400},
		// The link would take hours if the real run waited for it.
		"the host link": {spec{UnitFLOPsPerSecond: 1e6, LinkBytesPerSecond: 1}, towers(1, 3, 1e9), 5e6, 5e6, 5e6, 1. / 3000},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulated(t, c.spec, c.defs, SimulateOptions{})
			expectNear(t, "the latency", s.Latency, c.latency)
			expectNear(t, "the critical path", s.CriticalPath, c.path)
			expectNear(t, "the lower bound", s.LowerBound, c.bound)
			expectNear(t, "the rate", s.StepsPerSecond, c.rate)
		})
	}
}

func TestUseAndMemoryOfAChain(t *testing.T) {
	var trace strings.Builder
	spec := streams.DeviceSpec{UnitFLOPsPerSecond: 1e12, LinkBytesPerSecond: 1e6}
	s := simulated(t, spec, towers(1, 6, 1e9), SimulateOptions{Runs: 2, Profile: true, Trace: &trace})
	expectNear(t, "the stream's use", s.Streams[0].Alone, 6./8)
	expectNear(t, "the stream's use in a pipeline", s.Streams[0].Pipelined, 1)
	expectNear(t, "the link's use", s.Links[0].Alone, 2./8)
	expectNear(t, "the units' use", s.Devices[0].Alone, 6./8)
	expectNear(t, "the kernels' time", s.Profile.Ops[0].Milliseconds, 6)
	if s.PeakMemory != 2*tensorBytes || s.Links[0].Bytes != 2*tensorBytes || s.FLOPs != 6e9 {
		t.Errorf("got %+v", s)
	}
	if want := `"name":"t0/2","cat":"compute","ph":"X","ts":3000,"dur":1000,`; !strings.Contains(trace.String(), want) {
		t.Errorf("the trace lacks %s:\n%s", want, &trace)
	}
}

func TestStepsWithEffectsDoNotOverlap(t *testing.T) {
	defs := []gt.Def{input("x", tensor.Uint8, tensorBytes), gt.N("y", labour{flops: 1e9, effect: graph.SideEffect}, "x")}
	s := simulated(t, streams.DeviceSpec{UnitFLOPsPerSecond: 1e12, LinkBytesPerSecond: 1e6}, defs, SimulateOptions{Concurrency: 8})
	expectNear(t, "the rate", s.StepsPerSecond, 1000./3)
}

func TestStepsThatCarryATensorDoNotOverlap(t *testing.T) {
	on, _ := streams.NewDevice(streams.DeviceSpec{UnitFLOPsPerSecond: 1e12, Devices: 2})
	program, err := gerun.FromGraph(gt.Build(t, towers(1, 4, 1e9)...)).Compile(t.Context(), gerun.On(on), gerun.Outputs("y"), gerun.Carry("y", "x"))
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	s, err := Simulate(t.Context(), program, nil, SimulateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	expectNear(t, "the rate", s.StepsPerSecond, 250)
}

func TestAStepOfConstantsTakesNoTime(t *testing.T) {
	defs := []gt.Def{input("x", tensor.Uint8, tensorBytes), gt.Const("y", int32(1))}
	if s := simulated(t, streams.DeviceSpec{LaunchSeconds: 1}, defs, SimulateOptions{}); s.Latency != 0 || s.StepsPerSecond != 0 {
		t.Errorf("got %+v", s)
	}
}

func TestASimulationIsTheSameOnAnyCores(t *testing.T) {
	var first *Simulation
	for run := range 12 {
		spec := streams.DeviceSpec{
			Cores: 1 + run%4, NoSpin: true, ComputeUnits: 5, UnitFLOPsPerSecond: 3e9, MemoryBytesPerSecond: 1.7e7, LaunchSeconds: 1e-4, EventSeconds: 3e-6,
		}
		s := simulated(t, spec, towers(7, 3, 9e5), SimulateOptions{Profile: true})
		if first == nil {
			first = s
		}
		if !reflect.DeepEqual(s, first) || len(s.Streams) < 2 {
			t.Fatalf("got %+v, and before that %+v", s, first)
		}
	}
}

func TestSweepCompilesForEachCount(t *testing.T) {
	spec := streams.DeviceSpec{ComputeUnits: 4, LaunchSeconds: 1e-3}
	sweep, err := SweepStreams(t.Context(), spec, []int{1, 4}, compiler(t, towers(4, 5, 1e9)), simulatedFeeds, SimulateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	expectNear(t, "one stream's latency", sweep[0].Latency, 21)
	expectNear(t, "four streams' latency", sweep[1].Latency, 6)
}

func TestNodesOfOneNameInTwoBranchesAreProfiledApart(t *testing.T) {
	branch := func(flops float64) *graph.Function {
		return graph.NewFunction("branch", gt.Build(t,
			gt.N("in", graph.Arg{}), gt.N("work", labour{flops: flops}, "in"), gt.N("out", graph.Retval{}, "work")))
	}
	s := simulated(t, streams.DeviceSpec{UnitFLOPsPerSecond: 1e12}, []gt.Def{
		input("x", tensor.Uint8, tensorBytes), gt.N("first", graph.Call{Body: branch(2e9)}, "x"),
		gt.N("second", graph.Call{Body: branch(1e9)}, "first"), gt.N("y", labour{}, "second"),
	}, SimulateOptions{Profile: true})
	var rows []string
	for _, c := range s.Profile.Nodes {
		rows = append(rows, c.Name+" in "+c.Within)
	}
	if want := []string{"work in first", "work in second", "y in "}; !reflect.DeepEqual(rows, want) {
		t.Errorf("got %q, want %q", rows, want)
	}
}
