package passes_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/interp"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/internal/testing/seed"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

func TestRandomNetworksGiveTheSameResultsOnceOptimised(t *testing.T) {
	gt.Check(t, func(t *rapid.T) {
		n := &network{T: t, graph: graph.New(), feeds: interp.Feeds{}, random: seed.Rand()}
		outputs := n.draw()
		g := gt.Shuffled(n.graph, rapid.Uint64().Draw(t, "order"))
		defer func() {
			if t.Failed() {
				t.Logf("feeds %v, outputs %q, before the passes:\n%s\nafter them:\n%s", n.feeds, outputs, n.graph, g)
			}
		}()
		want, err := interp.Run(t.Context(), n.graph, n.feeds, outputs...)
		if err != nil {
			t.Fatal(err)
		}
		disabled := gt.SomeOf(t, "Simplify", "MergeCommonSubexpressions", "SinkTransposes", "FuseActivations", "FuseLayerNorms", "FuseLinear")
		if err := passes.Run(t.Context(), g, passes.Config{Outputs: outputs, Disabled: disabled}); err != nil {
			t.Fatal(err)
		}
		on := op.Must(streams.NewDevice(streams.DeviceSpec{Cores: 1 + n.below(3), NoSpin: true}))
		(*device.Device)(on).Memory().Poison = true
		plan := op.Must(streams.Build(t.Context(), g, on))
		executor := op.Must(actors.New(plan, on))
		defer executor.Close()
		got, err := executor.Run(t.Context(), actors.Request{Feeds: n.feeds})
		if held := on.Memory().InUse; err != nil || held != 0 {
			t.Fatalf("got the error %v, with %d bytes still held", err, held)
		}
		for i, name := range outputs {
			if desc := plan.Outputs[i].Desc; !desc.Admits(want[i]) {
				t.Fatalf("%s is %s, but was inferred to be %s", name, want[i], desc)
			}
			expectClose(t, name, got[i], want[i])
		}
	})
}

// expectClose allows for sums that are taken in another order.
func expectClose(t *rapid.T, name string, got, want *tensor.Tensor) {
	if !got.Shape().Equal(want.Shape()) {
		t.Fatalf("%s is %s, want %s", name, got, want)
	}
	tolerance := 1e-3 * (1 + largest(want))
	for i, w := range op.Values[float32](want) {
		if g := op.Values[float32](got)[i]; !(math.Abs(float64(g-w)) <= tolerance) {
			t.Fatalf("element %d of %s is %v, want %v", i, name, g, w)
		}
	}
}

func largest(t *tensor.Tensor) (most float64) {
	for _, v := range op.Values[float32](t) {
		most = max(most, math.Abs(float64(v)))
	}
	return most
}
