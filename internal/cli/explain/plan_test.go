package explain

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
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
