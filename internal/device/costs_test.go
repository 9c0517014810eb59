package device

import (
	"math"
	"testing"
)

func TestKernelTakesItsLaunchAndTheLongerOfArithmeticAndTraffic(t *testing.T) {
	costs := Costs{Units: 4, UnitFLOPs: 1e9, MemoryBytes: 1e8, Launch: 0.5}
	for _, c := range []struct{ flops, bytes, want float64 }{
		{8e9, 1e8, 2.5},
		{8e9, 3e8, 3.5},
		{1000, 0, 0.500001},          // fills one unit
		{2 * FLOPsToFill, 0, 0.5004}, // fills two
		{0, 0, 0.5},
	} {
		if got := costs.Kernel(c.flops, c.bytes); math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%g FLOPs and %g bytes take %g s, want %g", c.flops, c.bytes, got, c.want)
		}
	}
}

func TestAbsentCostsAreZeroExceptToThePlanner(t *testing.T) {
	spec := Spec{Cores: 3, ComputeUnits: 1}
	if c := spec.Costs(); c.Kernel(1e9, 1e9) != 0 || c.Peer.Seconds(1e9) != 0 {
		t.Errorf("%+v takes time", c)
	}
	if c := spec.PlanningCosts(); c.Kernel(1e9, 0) <= 0 || c.Units != 3 {
		t.Errorf("the planner got %+v", c)
	}
	spec.LaunchSeconds = 1
	if spec.PlanningCosts() != spec.Costs() {
		t.Error("the planner did not get the described costs")
	}
}
