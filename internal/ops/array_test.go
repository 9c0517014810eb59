package ops_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Helpers for the tests of the ops that move elements.

func indexList(values ...int64) *tensor.Tensor { return tensor.Vector(values...) }
func indexOf(value int64) *tensor.Tensor       { return tensor.Scalar(value) }

// offsets returns a float32 tensor whose elements count from zero.
func offsets(dims ...int) *tensor.Tensor {
	values := make([]float32, tensor.Shape(dims).Len())
	for i := range values {
		values[i] = float32(i)
	}
	return f32(dims, values...)
}

func gives(name string, o op.Op, in list, want ...*tensor.Tensor) opstest.Case {
	return opstest.Case{Name: name, Op: o, In: in, Want: want}
}

func refuses(name string, o op.Op, in list, err string) opstest.Case {
	return opstest.Case{Name: name, Op: o, In: in, Err: err}
}

// runArrayCases runs a table. It then spoils each input in turn: the op must either refuse, or give what Infer says.
func runArrayCases(t *testing.T, cases ...opstest.Case) {
	t.Helper()
	opstest.Run(t, cases)
	for _, c := range cases {
		for i, input := range c.In {
			for _, spoilt := range spoiltVersions(input) {
				inputs := slices.Clone(c.In)
				inputs[i] = spoilt
				checkSound(t, c.Op, inputs)
			}
		}
	}
}

func spoiltVersions(x *tensor.Tensor) list {
	if x == op.Absent || x.Len() > 100 {
		return nil
	}
	versions := list{x, tensor.Scalar("a"), tensor.Scalar(true), op.Must(x.Reshape(x.Len())), op.Must(x.Reshape(append(shape{1}, x.Shape()...)...))}
	shapes := []shape{{}, {0}, {3}}
	for axis := range x.Shape() {
		for _, dim := range []int{0, 1, 7} {
			shapes = append(shapes, slices.Replace(slices.Clone(x.Shape()), axis, axis+1, dim))
		}
	}
	for _, dims := range shapes {
		versions = append(versions, op.Must(tensor.New(x.DType(), dims...)))
	}
	for i := 0; i < x.Len() && x.DType() == tensor.Int64; i++ {
		for _, value := range []int64{math.MinInt64, -9, -2, -1, 0, 1, 2, 9, 1 << 50, math.MaxInt64} {
			changed := x.Clone()
			op.Values[int64](changed)[i] = value
			versions = append(versions, changed)
		}
	}
	return versions
}

func checkSound(t *testing.T, o op.Op, inputs list) {
	t.Helper()
	outputs, err := op.Eval(t.Context(), o, inputs...)
	var shown []string
	for _, input := range inputs {
		shown = append(shown, input.String()+input.Sample(8))
	}
	if err != nil && strings.Contains(err.Error(), "panicked") {
		t.Errorf("%T%+[1]v of %s: %v", o, shown, err)
	}
	for hidden := -1; hidden < len(inputs); hidden++ {
		for level := range 3 {
			descs := partlyKnown(inputs, hidden, level)
			for i, d := range o.(op.Inferrer).Infer(descs) {
				if err == nil && (!d.Admits(outputs[i]) || d.Value != nil && !slices.Equal(d.Value.Bytes(), outputs[i].Bytes())) {
					t.Errorf("%T%+[1]v of %s gives %s, but from %v it infers %s", o, shown, outputs[i], descs, d)
					return
				}
			}
		}
	}
}

// partlyKnown describes the inputs as constants, but for one that loses its value, then its dimensions, then everything.
func partlyKnown(inputs list, hidden, level int) []graph.Desc {
	descs := make([]graph.Desc, len(inputs))
	for i, input := range inputs {
		switch {
		case i != hidden || input == op.Absent:
			descs[i] = graph.Describe(input.DType(), input.Shape()...)
			descs[i].Value = input
		case level == 0:
			descs[i] = graph.Describe(input.DType(), input.Shape()...)
		case level == 1:
			descs[i] = graph.Describe(input.DType(), slices.Repeat(shape{-1}, input.Rank())...)
		}
	}
	return descs
}

func TestArrayOpsInferAllTheyCan(t *testing.T) {
	x := graph.Describe(tensor.Float32, -1, 4, 6)
	known := func(values ...int64) graph.Desc { return partlyKnown(list{indexList(values...)}, -1, 0)[0] }
	computed := func(n int) graph.Desc { return graph.Describe(tensor.Int64, n) }
	for _, c := range []struct {
		op   op.Inferrer
		in   []graph.Desc
		want string
	}{
		{ops.Reshape{CopyZeros: true}, []graph.Desc{x, known(0, -1)}, "[?,24]"},
		{ops.Reshape{}, []graph.Desc{{}, computed(2)}, "[?,?]"},
		{ops.Transpose{}, []graph.Desc{{}, computed(3)}, "[?,?,?]"},
		{ops.MoveAxis{From: 1, To: -1}, []graph.Desc{x}, "[?,6,4]"},
		{ops.Concat{}, []graph.Desc{x, {}, x, known(1)}, "[?,?,6]"},
		{ops.Concat{}, []graph.Desc{computed(1), known(2, 3), known(0)}, "[3]"},
		{ops.Slice{}, []graph.Desc{x, computed(1), computed(1), known(1)}, "[?,?,6]"},
		{ops.StridedSlice{SliceMasks: ops.SliceMasks{Ellipsis: 1, Shrink: 2}}, []graph.Desc{x, computed(2), computed(2), known(1, 1)}, "[?,4]"},
		{ops.Split{N: 2}, []graph.Desc{x, known(2)}, "[?,4,3]"},
		{ops.Pad{}, []graph.Desc{x, known(0, 1, 0, 0, 2, 0)}, "[?,7,6]"},
		{ops.BroadcastTo{Mutual: true}, []graph.Desc{x, computed(4)}, "[?,?,4,6]"},
		{ops.Gather{}, []graph.Desc{x, computed(5), known(-1)}, "[?,4,5]"},
	} {
		if got := c.op.Infer(c.in)[0]; !got.Ranked || got.Shape.String() != c.want {
			t.Errorf("%T of %v infers %s, want %s", c.op, c.in, got, c.want)
		}
	}
}
