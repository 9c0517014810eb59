package gerun_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
)

// expectMetrics checks series, each written as its name and its labels' values, and returns how many there are in all.
func expectMetrics(t *testing.T, registry *prometheus.Registry, want map[string]float64) int {
	t.Helper()
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			name := family.GetName()
			for _, label := range m.GetLabel() {
				name += " " + label.GetValue()
			}
			got[name] = m.GetCounter().GetValue() + m.GetGauge().GetValue() + m.GetHistogram().GetSampleSum()
		}
	}
	for name, value := range want {
		if have, found := got[name]; !found || have != value {
			t.Errorf("want %s at %v, among %v", name, value, got)
		}
	}
	return len(got)
}

// oneSecond passes its input on after that time.
type oneSecond struct{}

func (oneSecond) Spec() graph.Spec { return graph.Spec{Name: "OneSecond", Inputs: 1, Outputs: 1} }

func (oneSecond) Run(c *op.Call) error {
	time.Sleep(time.Second)
	c.Set(0, c.In(0))
	return nil
}

func TestMetricsTellWhatRunsDid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		device, _ := streams.NewDevice(streams.DeviceSpec{Cores: 1, NoSpin: true, ConcurrentRuns: 2, QueuedRuns: -1, CopyEngines: 2, LinkLatencySeconds: 1})
		registry := prometheus.NewPedanticRegistry()
		program := compile(t, []gt.Def{sum[0], gt.N("y", oneSecond{}, "x")}, gerun.On(device), gerun.Metrics(registry, "p"))
		feeds := gerun.Feeds{"x": number(1)}
		for range 2 {
			go func() { _, _ = program.Run(t.Context(), feeds) }()
		}
		time.Sleep(1500 * time.Millisecond) // one has the core, and the other's start is in its mailbox
		expectMetrics(t, registry, map[string]float64{"gerun_mailbox_depth p compute/0": 1, "gerun_device_runs p running": 2})
		if _, err := program.Run(t.Context(), feeds); !errors.Is(err, gerun.ErrBusy) {
			t.Errorf("got %v, want ErrBusy", err)
		}
		time.Sleep(time.Minute)
		_, _ = program.Run(t.Context(), nil)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, _ = program.Run(ctx, feeds)
		expectMetrics(t, registry, map[string]float64{
			"gerun_runs_total ok p": 2, "gerun_runs_total busy p": 1, "gerun_runs_total bad_input p": 1, "gerun_runs_total timeout p": 1,
			"gerun_runs_total error p": 0, "gerun_steps_total p": 2, "gerun_run_duration_seconds p": 3 + 4, "gerun_copied_bytes_total p": 4 * 8,
			"gerun_stream_busy_seconds_total p compute/0": 2, "gerun_mailbox_depth p compute/0": 0, "gerun_device_memory_bytes p in_use": 0,
		})
		if problems, err := testutil.GatherAndLint(registry); len(problems) > 0 || err != nil {
			t.Errorf("the metrics break conventions: %v, %v", problems, err)
		}
	})
}

func TestProgramsShareARegistryAndLeaveNothingInIt(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	open := func(name string) *gerun.Program {
		program := compile(t, sum, gerun.Metrics(prometheus.WrapRegistererWithPrefix("my_", registry), name))
		first(t)(program.Run(t.Context(), gerun.Feeds{"x": number(1), "total": number(2)}))
		return program
	}
	old, other, reloaded := open("a"), open("b"), open("a")
	old.Close()
	old.Close()
	expectMetrics(t, registry, map[string]float64{"my_gerun_steps_total a": 2, "my_gerun_steps_total b": 1})
	reloaded.Close()
	other.Close()
	open("a").Close()
	for _, wrong := range [][]gerun.Option{{gerun.Metrics(registry, "c"), gerun.Outputs("none")}, {gerun.Metrics(registry, "\xff")}} {
		if _, err := gerun.FromGraph(gt.Build(t, sum...)).Compile(t.Context(), wrong...); err == nil {
			t.Error("compiling with a wrong name succeeded")
		}
	}
	if left := expectMetrics(t, registry, nil); left != 0 {
		t.Errorf("%d series are left", left)
	}
}
