package onnx

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
)

func TestDroppedOps(t *testing.T) {
	type in = opstest.Tensors
	image, one := in{shaped(1, 1, 2, 3)(1, 2, 3, 4, 5, 6)}, shaped(1)
	runCases(t, []opCase{
		{Name: "borders", Op: "Crop", Attrs: attrs{"border": []int{1, 0, 0, 1}}, In: image, Want: in{shaped(1, 1, 1, 2)(2, 3)}},
		{Name: "size", Op: "Crop", Attrs: attrs{"border": []int{1, 0, 0, 0}, "scale": []int{2, 1}}, In: image, Want: in{shaped(1, 1, 2, 1)(2, 5)}},
		{Op: "Scale", Attrs: attrs{"scale": 3.0}, In: in{one(2)}, Want: in{one(6)}},
		{Op: "ScaledTanh", Attrs: attrs{"alpha": 2.0, "beta": 0.5}, In: in{one(2)}, Want: in{one(1.523188)}},
		{Op: "ParametricSoftplus", Attrs: attrs{"alpha": 2.0, "beta": 0.5}, In: in{one(2)}, Want: in{one(2.626523)}},
	})
}
