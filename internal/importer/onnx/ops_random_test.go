package onnx

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestRandomOps(t *testing.T) {
	type list = opstest.Tensors
	x, threes := tensor.Vector[float32](0, 1), list{tensor.Vector[float32](3, 3)}
	kept := list{x, tensor.Vector(true, true)}
	runCases(t, []opCase{
		{Name: "narrow", Op: "RandomUniform", Attrs: attrs{"shape": []int{2}, "low": 3.0, "high": 3.00001, "seed": 1.0}, Want: threes},
		{Name: "narrow", Op: "RandomNormalLike", Attrs: attrs{"mean": 3.0, "scale": 1e-6}, In: list{x}, Want: threes},
		{Name: "certain", Op: "Bernoulli", Attrs: attrs{"dtype": 9}, In: list{x}, Want: list{tensor.Vector(false, true)}},
		{
			Name: "certain", Op: "Multinomial", Attrs: attrs{"sample_size": 2}, In: list{opstest.T[float32]([]int{1, 2}, -900, 0)},
			Want: list{opstest.T[int32]([]int{1, 2}, 1, 1)},
		},
		{Name: "inference", Op: "Dropout", In: list{x, tensor.Scalar[float32](0.9)}, Want: kept},
		{Name: "training", Op: "Dropout", Attrs: attrs{"seed": 0}, In: list{x, tensor.Scalar[float32](0), tensor.Scalar(true)}, Want: kept},
		{Name: "old mask", Op: "Dropout", Opset: 7, Attrs: attrs{"ratio": 0.5}, In: list{x}, Want: list{x, tensor.Vector[float32](1, 1)}},
	})
}
