package opstest

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// RunAndSpoil runs a table. It then spoils each input in turn: the op must either refuse, or give what Infer says.
func RunAndSpoil(t *testing.T, cases ...Case) {
	t.Helper()
	Run(t, cases)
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

func spoiltVersions(x *tensor.Tensor) Tensors {
	if x == op.Absent || x.Len() > 100 {
		return nil
	}
	versions := Tensors{x, tensor.Scalar("a"), tensor.Scalar(true), op.Must(x.Reshape(x.Len())), op.Must(x.Reshape(append(Shape{1}, x.Shape()...)...))}
	shapes := []Shape{{}, {0}, {3}}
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

func checkSound(t *testing.T, o op.Op, inputs Tensors) {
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
			descs := PartlyKnown(inputs, hidden, level)
			for i, d := range o.(op.Inferrer).Infer(descs) {
				if err == nil && (!d.Admits(outputs[i]) || d.Value != nil && !slices.Equal(d.Value.Bytes(), outputs[i].Bytes())) {
					t.Errorf("%T%+[1]v of %s gives %s, but from %v it infers %s", o, shown, outputs[i], descs, d)
					return
				}
			}
		}
	}
}

// PartlyKnown describes the inputs as constants, but for one that loses its value, then its dimensions, then everything.
func PartlyKnown(inputs Tensors, hidden, level int) []graph.Desc {
	descs := make([]graph.Desc, len(inputs))
	for i, input := range inputs {
		switch {
		case i != hidden || input == op.Absent:
			descs[i] = graph.Describe(input.DType(), input.Shape()...)
			descs[i].Value = input
		case level == 0:
			descs[i] = graph.Describe(input.DType(), input.Shape()...)
		case level == 1:
			descs[i] = graph.Describe(input.DType(), slices.Repeat(Shape{-1}, input.Rank())...)
		}
	}
	return descs
}
