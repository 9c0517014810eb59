package gerun_test

import (
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func compileValues(t *testing.T, name string, options ...gerun.Option) *gerun.Program {
	t.Helper()
	return compileTraining(t, op.Must(gerun.Load("testdata/reference/"+name+".onnx")), options...)
}

func TestAMapIsFedAsKeysAndValues(t *testing.T) {
	program := compileValues(t, "map")
	feeds := gerun.Feeds{"x/keys": opstest.Strings("c", "unknown", "a"), "x/values": opstest.Float32s(1, 2, 3)}
	opstest.Equal(t, op.Must(program.Run(t.Context(), feeds)).At(0), opstest.F32([]int{1, 3}, 3, 0, 1))
	feeds["x/values"] = opstest.Float32s(1, 2)
	if _, err := program.Run(t.Context(), feeds); err == nil {
		t.Error("three keys and two values made a map")
	}
}

func TestASequenceOutputHasItems(t *testing.T) {
	x := opstest.Float32s(1, 2, 3)
	items, ok := gerun.Items(op.Must(compileValues(t, "sequence").Run(t.Context(), gerun.Feeds{"x": x})).At(0))
	if _, plain := gerun.Items(x); plain || !ok || len(items) != 2 {
		t.Fatalf("got %v and %v, and %v for a plain tensor", items, ok, plain)
	}
	opstest.Equal(t, items[0], opstest.Float32s(1, 2))
	opstest.Equal(t, items[1], opstest.Float32s(3))
}

func TestFedValuesAreNotReadPast(t *testing.T) {
	half := func(v float32) *tensor.Tensor { return opstest.ConvertedTo(tensor.Float16, tensor.Scalar(v)) }
	for name, c := range map[string]struct {
		value *tensor.Tensor
		want  float32
	}{"going": {tensor.Scalar(false), 9}, "turns": {tensor.Scalar[int64](1), 18}, "square": {half(5), 40}, "x": {half(1), 8}} {
		t.Run(name, func(t *testing.T) {
			results := op.Must(compileValues(t, "fed", gerun.Inputs(name)).Run(t.Context(), gerun.Feeds{name: c.value}))
			opstest.Equal(t, results.At(0), half(c.want))
		})
	}
}
