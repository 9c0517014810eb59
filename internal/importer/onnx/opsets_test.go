package onnx

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestOlderMeanings(t *testing.T) {
	type in = opstest.Tensors
	cube, line, none := shaped(1, 2, 2), shaped(1, 1, 1, 4), tensor.Vector[float32]()
	zeros, pair, twice := cube(0, 0, 0, 0), shaped(1, 1, 1, 2)(0, 4), shaped(4)(1, 1, 1, 2)
	runCases(t, []opCase{
		{Name: "over all later axes", Op: "Softmax", Opset: 11, In: in{zeros}, Want: in{cube(0.25, 0.25, 0.25, 0.25)}},
		{Name: "over one axis", Op: "Softmax", Opset: 13, Attrs: attrs{"axis": 1}, In: in{zeros}, Want: in{cube(0.5, 0.5, 0.5, 0.5)}},
		{Name: "over all later axes", Op: "Hardmax", Opset: 11, In: in{cube(1, 2, 4, 3)}, Want: in{cube(0, 0, 1, 0)}},

		{Name: "attribute", Op: "Upsample", Opset: 7, Attrs: attrs{"scales": []float32{1, 1, 1, 2}}, In: in{pair}, Want: in{line(0, 0, 4, 4)}},
		{Name: "input", Op: "Upsample", Opset: 9, Attrs: attrs{"mode": "linear"}, In: in{pair, twice}, Want: in{line(0, 2, 4, 4)}},
		{Name: "from the corner", Op: "Resize", Opset: 10, Attrs: attrs{"mode": "linear"}, In: in{pair, twice}, Want: in{line(0, 2, 4, 4)}},
		{Name: "from pixel centres", Op: "Resize", Opset: 11, Attrs: attrs{"mode": "linear"}, In: in{pair, none, twice}, Want: in{line(0, 1, 3, 4)}},
		{Name: "empty scales", Op: "Resize", Opset: 11, In: in{pair, none, none, tensor.Vector[int64](1, 1, 1, 4)}, Want: in{line(0, 0, 4, 4)}},
		{Name: "shrinking rounds up", Op: "Resize", Opset: 10, In: in{line(0, 1, 2, 3), shaped(4)(1, 1, 1, 0.6)}, Want: in{shaped(1, 1, 1, 2)(0, 2)}},

		{Name: "slopes by channel", Op: "PRelu", Opset: 6, In: in{cube(-1, -1, -1, -1), shaped(2)(2, 3)}, Want: in{cube(-2, -2, -3, -3)}},
		{Name: "at an axis", Op: "Add", Opset: 6, Attrs: attrs{"broadcast": 1, "axis": 1}, In: in{zeros, shaped(2)(2, 3)}, Want: in{cube(2, 2, 3, 3)}},
	})
}

func TestAttributesThatBecameInputs(t *testing.T) {
	type in = opstest.Tensors
	row, vector, ints := shaped(1, 3), tensor.Vector[float32], tensor.Vector[int64]
	x := row(1, 2, 3)
	for _, c := range []struct {
		op     string
		since  int
		attrs  attrs
		inputs in
		want   in
	}{
		{"Slice", 10, attrs{"starts": []int{-2}, "ends": []int{math.MaxInt}, "axes": []int{1}}, in{ints(-2), ints(math.MaxInt64), ints(1)}, in{shaped(1, 2)(2, 3)}},
		{"Pad", 11, attrs{"pads": []int{0, 1, 0, -1}, "value": 9.0}, in{ints(0, 1, 0, -1), tensor.Scalar[float32](9)}, in{row(9, 1, 2)}},
		{"Clip", 11, attrs{"max": 2.0}, in{nil, tensor.Scalar[float32](2)}, in{row(1, 2, 2)}},
		{"Squeeze", 13, attrs{"axes": []int{0}}, in{ints(0)}, in{vector(1, 2, 3)}},
		{"Unsqueeze", 13, attrs{"axes": []int{-1}}, in{ints(-1)}, in{shaped(1, 3, 1)(1, 2, 3)}},
		{"Split", 13, attrs{"split": []int{0, 1}}, in{ints(0, 1)}, in{shaped(0, 3)(), x}},
		{"TopK", 10, attrs{"k": 1}, in{ints(1)}, in{shaped(1, 1)(3), opstest.T[int64]([]int{1, 1}, 2)}},
		{"ReduceSum", 13, attrs{"axes": []int{1}}, in{ints(1)}, in{shaped(1, 1)(6)}},
		{"ReduceMean", 18, attrs{"axes": []int{0}}, in{ints(0)}, in{x}},
	} {
		inputs := append(in{x}, c.inputs...)
		runCases(t, []opCase{
			{Name: "before", Op: c.op, Opset: c.since - 1, Attrs: c.attrs, In: in{x}, Want: c.want},
			{Name: "since", Op: c.op, Opset: c.since, In: inputs, Want: c.want},
			{Name: "stale attribute", Op: c.op, Opset: c.since, Attrs: c.attrs, In: inputs, Err: "is not supported"},
		})
	}
}
