package explain

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

func TestAChainHoldsTwoTensorsAtOnce(t *testing.T) {
	sine := elementwise.Unary{Fn: elementwise.Sin}
	g := gt.Build(t, gt.N("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, 100)}),
		gt.N("a", sine, "x"), gt.N("b", sine, "a"), gt.N("c", sine, "b"), gt.N("d", sine, "c"))
	var log Log
	if err := passes.Run(t.Context(), g, passes.Config{Observe: log.Observe}); err != nil {
		t.Fatal(err)
	}
	device, _ := streams.NewDevice(streams.DeviceSpec{})
	plan, err := streams.Build(t.Context(), g, device)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := log.DescribePlan(plan).Memory, (Memory{PeakBytes: 2 * 100 * 4}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTasksDependOnEachOtherAcrossDevices(t *testing.T) {
	g := gt.Build(t, gt.N("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, 100, 100)}),
		gt.N("a", linear.MatMul{}, "x", "x"), gt.N("b", linear.MatMul{}, "a", "a"))
	var log Log
	if err := passes.Run(t.Context(), g, passes.Config{Observe: log.Observe}); err != nil {
		t.Fatal(err)
	}
	device, _ := streams.NewDevice(streams.DeviceSpec{Devices: 2})
	plan, err := streams.Build(t.Context(), g, device)
	if err != nil {
		t.Fatal(err)
	}
	tasks := log.DescribePlan(plan).Tasks
	var chain []string
	at := slices.IndexFunc(tasks, func(task Task) bool { return task.Name == "b" })
	for ; len(tasks[at].DependsOn) == 1; at = tasks[at].DependsOn[0] {
		chain = append(chain, fmt.Sprint(tasks[at].Kernel, " ", tasks[at].FLOPs, " ", tasks[at].Bytes, " ", tasks[at].Sized))
	}
	want := []string{"MatMul 2e+06 120000 true", "MemcpyAsync 0 40000 true", "MatMul 2e+06 120000 true"}
	if !slices.Equal(chain, want) || tasks[at].Name != "x" {
		t.Errorf("got %q back to %q, want %q back to x", chain, tasks[at].Name, want)
	}
}
