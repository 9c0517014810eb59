package builtin_test

import (
	"reflect"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/builtin"
	"github.com/gerun/gerun/tensor"
)

func TestAnOpIsReadAsItWasBuilt(t *testing.T) {
	for _, d := range []builtin.Description{
		builtin.Unary{Name: "LeakyRelu", Alpha: 0.2}, builtin.Binary{Name: "Less"}, builtin.Cast{To: tensor.Int8}, builtin.Select{},
		builtin.MatMul{TransposeB: true}, builtin.Conv{Strides: []int{2, 1}, Same: true, Groups: 3}, builtin.Softmax{Axis: -1, Log: true},
		builtin.LayerNorm{Axis: 2, Epsilon: 1e-5, RMS: true}, builtin.Reduce{Name: "Min", KeepDims: true}, builtin.Reshape{CopyZeros: true},
		builtin.Transpose{}, builtin.Concat{}, builtin.Slice{}, builtin.Gather{BatchDims: 1},
	} {
		if got := builtin.Describe(op.Must(builtin.New(d))); !reflect.DeepEqual(got, d) {
			t.Errorf("%#v was read as %#v", d, got)
		}
	}
}

func TestABuiltOpComputes(t *testing.T) {
	leaky := op.Must(builtin.New(builtin.Unary{Name: "LeakyRelu", Alpha: 0.5}))
	if y := op.Value[float32](op.Must(op.Eval(t.Context(), leaky, tensor.Scalar[float32](-4)))[0]); y != -2 {
		t.Errorf("got %v, want -2", y)
	}
}

func TestNothingIsGuessed(t *testing.T) {
	for _, o := range []graph.Op{nn.LayerNorm{Statistics: true}, graph.Identity{}} {
		if d := builtin.Describe(o); d != nil {
			t.Errorf("%#v was read as %#v", o, d)
		}
	}
	for _, d := range []builtin.Description{builtin.Unary{Name: "Add"}, builtin.Binary{}, builtin.Reduce{Name: "Median"}} {
		if _, err := builtin.New(d); err == nil {
			t.Errorf("%#v was built", d)
		}
	}
}
