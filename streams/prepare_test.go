package streams_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// packer is an op that absorbs its second input, and counts how often it does.
type packer struct {
	work
	variant int
	packed  *int
}

func (o packer) Prepare([]graph.Desc) (op.Kernel, []int) {
	*o.packed++
	return o.work, []int{1}
}

// packings plans a chain of layers that all read one weight, and returns how often that was packed.
func packings(t *testing.T, weightBytes, layers, variants int) (packed int) {
	t.Helper()
	defs, value := []gt.Def{x, gt.N("first", light, "x"), gt.N("w", graph.Const{Value: op.Must(tensor.New(tensor.Uint8, weightBytes))})}, "first"
	for i := range layers {
		defs, value = append(defs, gt.N(fmt.Sprint("n", i), packer{light, i % variants, &packed}, value, "w")), fmt.Sprint("n", i)
	}
	build(t, 1, append(defs, gt.N("y", light, value))...)
	return packed
}

func TestAWeightIsPackedOnceForEachWayInWhichItIsUsed(t *testing.T) {
	if packed := packings(t, 8, 30, 3); packed != 3 {
		t.Errorf("it was packed %d times, want 3", packed)
	}
}

func TestPackingStopsWhenItsBudgetIsSpent(t *testing.T) {
	if packed := packings(t, 16<<20, 100, 100); packed != 16+4 {
		t.Errorf("it was packed %d times, want 256 MiB and four more", packed)
	}
}

func TestBuildEndsWithItsContext(t *testing.T) {
	g := gt.Build(t, x, gt.N("y", light, "x"))
	op.Check(passes.Run(t.Context(), g, passes.Config{}))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := streams.Build(ctx, g, op.Must(streams.NewDevice(streams.DeviceSpec{}))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}

func TestAGraphCanBePlannedAgainWithoutItsWeights(t *testing.T) {
	packed := 0
	g := gt.Build(t, x, gt.N("w", graph.Const{Value: tensor.Vector[int64](41, 42)}), gt.N("y", packer{light, 0, &packed}, "x", "w"))
	op.Check(passes.Run(t.Context(), g, passes.Config{}))
	for range 2 {
		op.Must(streams.Build(t.Context(), g, op.Must(streams.NewDevice(streams.DeviceSpec{}))))
	}
	if packed != 1 || strings.Contains(g.String(), "42") {
		t.Errorf("the weight was packed %d times, and left\n%s", packed, g)
	}
}
