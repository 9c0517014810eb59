package onnx

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestReductionAndNormMappings(t *testing.T) {
	type list = opstest.Tensors
	floats, vector, inf := opstest.T[float32], tensor.Vector[float32], float32(math.Inf(1))
	x, image, square := floats([]int{2, 2}, 3, -4, 0, 0), floats([]int{1, 2, 2}, 1, 3, 10, 2), []int{1, 2, 2}
	half := func(x *tensor.Tensor) *tensor.Tensor { return op.Must(x.Convert(tensor.Float16)) }
	norm := list{image, vector(2, 4), vector(10, 20), vector(1, 2), vector(4, 16)}
	runCases(t, []opCase{
		{Name: "attribute", Op: "ReduceSum", Opset: 11, Attrs: attrs{"axes": []int{1}}, In: list{x}, Want: list{floats([]int{2, 1}, -1, 0)}},
		{Name: "all axes", Op: "ReduceL1", Attrs: attrs{"keepdims": 0}, In: list{x}, Want: list{tensor.Scalar[float32](7)}},
		{Name: "no axes", Op: "ReduceSumSquare", Attrs: attrs{"noop_with_empty_axes": 1}, In: list{vector(3, 4)}, Want: list{vector(9, 16)}},
		{Name: "integers", Op: "ReduceL2", In: list{tensor.Vector[int32](3, 4)}, Want: list{tensor.Vector[int32](5)}},
		{Name: "narrow", Op: "ReduceL2", In: list{half(vector(300, 400))}, Want: list{half(vector(500))}},
		{
			Name: "extremes", Op: "ReduceLogSumExp", Attrs: attrs{"keepdims": 0},
			In: list{floats([]int{2, 2}, 200, 200, -inf, -inf), tensor.Vector[int64](1)}, Want: list{vector(200+math.Ln2, -inf)},
		},
		{Name: "flattening", Op: "Softmax", Opset: 11, In: list{floats(square, 1, 1, 1, 1)}, Want: list{floats(square, 0.25, 0.25, 0.25, 0.25)}},
		{Name: "one axis", Op: "Softmax", Opset: 13, In: list{floats(square, 1, 1, 1, 1)}, Want: list{floats(square, 0.5, 0.5, 0.5, 0.5)}},
		{
			Name: "weighted mean", Op: "NegativeLogLikelihoodLoss",
			In: list{floats([]int{2, 2}, -1, -2, -3, -5), tensor.Vector[int64](0, 1), vector(1, 3)}, Want: list{tensor.Scalar[float32](4)},
		},
		{Name: "inference", Op: "BatchNormalization", Opset: 9, In: norm, Want: list{floats(square, 10, 12, 28, 20)}},
		{
			Name: "mixed types", Op: "BatchNormalization", In: append(list{half(image)}, norm[1:]...), Want: list{half(floats(square, 10, 12, 28, 20))},
		},
		{
			Name: "training", Op: "BatchNormalization", Attrs: attrs{"training_mode": 1, "momentum": 0.5}, In: norm,
			Want: list{floats(square, 8, 12, 24, 16), vector(1.5, 4), vector(2.5, 16)},
		},
		{
			Name: "narrow statistics", Op: "LayerNormalization", In: list{half(vector(2, 10)), half(vector(1, 2))},
			Want: list{half(vector(-1, 2)), vector(6), vector(0.25)},
		},
		{Name: "zeros", Op: "LpNormalization", In: list{x}, Want: list{floats([]int{2, 2}, 0.6, -0.8, 0, 0)}},
		{Name: "axes", Op: "MeanVarianceNormalization", Attrs: attrs{"axes": []int{2}}, In: list{image}, Want: list{floats(square, -1, 1, 1, -1)}},
		{
			Name: "even size", Op: "LRN", Attrs: attrs{"size": 2, "alpha": 2.0, "beta": 0.5, "bias": 0.0},
			In: list{floats([]int{1, 2, 1}, 3, 4)}, Want: list{floats([]int{1, 2, 1}, 0.6, 1)},
		},
	})
}
