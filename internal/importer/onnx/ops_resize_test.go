package onnx

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestImageMappings(t *testing.T) {
	type list = opstest.Tensors
	floats, vector := opstest.T[float32], tensor.Vector[float32]
	row := func(values ...float32) *tensor.Tensor { return floats([]int{1, 1, 1, len(values)}, values...) }
	x, box, pairs := row(3, -4, 0, 8), floats([]int{1, 4}, 0, 0, 2, 1), attrs{"kernel_shape": []int{1, 2}, "strides": []int{1, 2}}
	runCases(t, []opCase{
		{Name: "indices", Op: "MaxPool", Attrs: pairs, In: list{x}, Want: list{row(3, 8), opstest.T[int64]([]int{1, 1, 1, 2}, 0, 3)}},
		{Name: "squares", Op: "LpPool", Attrs: pairs, In: list{x}, Want: list{row(5, 8)}},
		{Name: "magnitudes", Op: "GlobalLpPool", Attrs: attrs{"p": 1}, In: list{x}, Want: list{row(15)}},
		{Name: "two scales", Op: "Upsample", Opset: 6, Attrs: attrs{"height_scale": 1.0, "width_scale": 2.0}, In: list{row(1, 2)}, Want: list{row(1, 1, 2, 2)}},
		{
			Name: "attribute", Op: "Upsample", Opset: 7, Attrs: attrs{"mode": "linear", "scales": []float32{1, 1, 1, 2}},
			In: list{row(1, 2)}, Want: list{row(1, 1.5, 2, 2)},
		},
		{Name: "shrinking rounds up", Op: "Resize", Opset: 10, In: list{x, vector(1, 1, 1, 0.6)}, Want: list{row(3, 0)}},
		{Name: "empty scales", Op: "Resize", Opset: 11, In: list{x, vector(), vector(), tensor.Vector[int64](1, 1, 1, 2)}, Want: list{row(3, 0)}},
		{Name: "unknown mode", Op: "Resize", Attrs: attrs{"mode": "area"}, In: list{x, nil, vector(1, 1, 1, 2)}, Err: `mode "area" is not supported`},
		{Name: "whole pixels", Op: "RoiAlign", Opset: 10, In: list{x, box, tensor.Vector[int64](0)}, Want: list{row(-1.25)}},
		{Name: "half pixels", Op: "RoiAlign", Opset: 16, In: list{x, box, tensor.Vector[int64](0)}, Want: list{row(-0.5)}},
	})
}
