package array_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestArrayOpsInferAllTheyCan(t *testing.T) {
	x := graph.Describe(tensor.Float32, -1, 4, 6)
	known := func(values ...int64) graph.Desc { return PartlyKnown(Tensors{Int64s(values...)}, -1, 0)[0] }
	computed := func(n int) graph.Desc { return graph.Describe(tensor.Int64, n) }
	for _, c := range []struct {
		op   op.Inferrer
		in   []graph.Desc
		want string
	}{
		{array.Reshape{CopyZeros: true}, []graph.Desc{x, known(0, -1)}, "[?,24]"},
		{array.Reshape{}, []graph.Desc{{}, computed(2)}, "[?,?]"},
		{array.Transpose{}, []graph.Desc{{}, computed(3)}, "[?,?,?]"},
		{array.MoveAxis{From: 1, To: -1}, []graph.Desc{x}, "[?,6,4]"},
		{array.Concat{}, []graph.Desc{x, {}, x, known(1)}, "[?,?,6]"},
		{array.Concat{}, []graph.Desc{computed(1), known(2, 3), known(0)}, "[3]"},
		{array.Slice{}, []graph.Desc{x, computed(1), computed(1), known(1)}, "[?,?,6]"},
		{array.StridedSlice{SliceMasks: array.SliceMasks{Ellipsis: 1, Shrink: 2}}, []graph.Desc{x, computed(2), computed(2), known(1, 1)}, "[?,4]"},
		{array.Split{N: 2}, []graph.Desc{x, known(2)}, "[?,4,3]"},
		{array.Pad{}, []graph.Desc{x, known(0, 1, 0, 0, 2, 0)}, "[?,7,6]"},
		{array.BroadcastTo{Mutual: true}, []graph.Desc{x, computed(4)}, "[?,?,4,6]"},
		{indexing.Gather{}, []graph.Desc{x, computed(5), known(-1)}, "[?,4,5]"},
	} {
		if got := c.op.Infer(c.in)[0]; !got.Ranked || got.Shape.String() != c.want {
			t.Errorf("%T of %v infers %s, want %s", c.op, c.in, got, c.want)
		}
	}
}
