package onnx

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

// shaped returns a function that fills a float32 tensor of that shape.
func shaped(shape ...int) func(values ...float32) *tensor.Tensor {
	return func(values ...float32) *tensor.Tensor { return opstest.T(shape, values...) }
}

func TestProducts(t *testing.T) {
	type in = opstest.Tensors
	square := shaped(2, 2)
	a, b := square(1, 2, 3, 4), square(1, 10, 0, 1)
	runCases(t, []opCase{
		{Name: "vector", Op: "MatMul", In: in{a, shaped(2)(1, 10)}, Want: in{shaped(2)(21, 43)}},
		{Name: "row bias", Op: "Gemm", Attrs: attrs{"transB": 1}, In: in{a, b, shaped(2)(100, 200)}, Want: in{square(121, 202, 143, 204)}},
		{Name: "column bias", Op: "Gemm", Attrs: attrs{"transA": 1, "alpha": 2.0, "beta": 0.5},
			In: in{a, b, shaped(2, 1)(100, 200)}, Want: in{square(52, 76, 104, 148)}},
		{Name: "opset 6", Op: "Gemm", Opset: 6, Attrs: attrs{"broadcast": 1}, In: in{a, b, shaped(1)(1)}, Want: in{square(2, 13, 4, 35)}},
		{Name: "not a matrix", Op: "Gemm", In: in{shaped(2)(1, 2), b}, Err: "multiplies matrices"},
		{Name: "diagonal", Op: "Einsum", Attrs: attrs{"equation": "ii->i"}, In: in{a}, Want: in{shaped(2)(1, 4)}},
		{Name: "scaled", Op: "com.microsoft.FusedMatMul", Attrs: attrs{"transB": 1, "alpha": 2.0}, In: in{a, b}, Want: in{square(42, 4, 86, 8)}},
		{Name: "leaky", Op: "com.microsoft.FusedGemm", Attrs: attrs{"activation": "LeakyRelu", "activation_alpha": 0.5},
			In: in{a, b, shaped(2)(-2, 0)}, Want: in{square(-0.5, 12, 1, 34)}},
		{Name: "low bits first", Op: "com.microsoft.MatMulNBits", Attrs: attrs{"K": 2, "N": 1, "block_size": 8},
			In: in{a, opstest.T[uint8]([]int{1, 1, 4}, 0xc6, 0, 0, 0), shaped(1)(0.5)}, Want: in{shaped(2, 1)(3, 5)}},
		{Name: "too few weights", Op: "com.microsoft.MatMulNBits", Attrs: attrs{"K": 2, "N": 2, "block_size": 8},
			In: in{a, tensor.Vector[uint8](0), shaped(2)(1, 1)}, Err: "want 2 rows of 4 bytes"},
	})
}

func TestConvolutions(t *testing.T) {
	type in = opstest.Tensors
	x, w := shaped(1, 2, 3)(1, 2, 3, 4, 5, 6), shaped(2, 1, 2)(1, 10, -1, 0)
	runCases(t, []opCase{
		{Name: "groups", Op: "Conv", Attrs: attrs{"group": 2}, In: in{x, w, shaped(2)(0, 100)}, Want: in{shaped(1, 2, 2)(21, 32, 96, 95)}},
		{Name: "same lower", Op: "Conv", Attrs: attrs{"group": 2, "auto_pad": "SAME_LOWER"}, In: in{x, w}, Want: in{shaped(1, 2, 3)(10, 21, 32, 0, -4, -5)}},
		{Name: "wrong kernel", Op: "Conv", Attrs: attrs{"group": 2, "kernel_shape": []int{3}}, In: in{x, w}, Err: "kernel_shape is [3]"},
		{Name: "no groups", Op: "Conv", Attrs: attrs{"group": 0}, In: in{x, w}, Err: "0 groups"},
		{Name: "strided", Op: "ConvTranspose", Attrs: attrs{"strides": []int{2}}, In: in{x, w}, Want: in{shaped(1, 1, 6)(-3, 10, -3, 20, -3, 30)}},
		{Name: "sum and clip", Op: "com.microsoft.FusedConv", Attrs: attrs{"group": 2, "activation": "Clip", "activation_params": []float32{0, 30}},
			In: in{x, w, nil, shaped(1, 2, 2)(1, 1, 6, 1)}, Want: in{shaped(1, 2, 2)(22, 30, 2, 0)}},
	})
}
