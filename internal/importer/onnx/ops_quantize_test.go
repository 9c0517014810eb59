package onnx

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestQuantizedOps(t *testing.T) {
	bytes, scale, zero := opstest.T[uint8], tensor.Scalar[float32], tensor.Scalar[uint8]
	row, column := bytes([]int{1, 2}, 3, 5), bytes([]int{2, 1}, 2, 4)
	runCases(t, []opCase{
		{
			Name: "padded with the zero point", Op: "QLinearConv", Attrs: attrs{"pads": []int{1, 0}},
			In:   opstest.Tensors{bytes([]int{1, 1, 2}, 3, 5), scale(2), zero(1), bytes([]int{1, 1, 2}, 2, 4), scale(3), zero(0), scale(6), zero(10), tensor.Vector[int32](100)},
			Want: opstest.Tensors{bytes([]int{1, 1, 2}, 118, 130)},
		},
		{
			Op: "QLinearMatMul", In: opstest.Tensors{row, scale(2), zero(1), column, scale(3), zero(1), scale(12), zero(10)},
			Want: opstest.Tensors{bytes([]int{1, 1}, 17)},
		},
		{
			Name: "a batch of matrices", Op: "QLinearMatMul",
			In:   opstest.Tensors{bytes([]int{2, 1, 2}, 3, 5, 4, 3), scale(2), zero(1), bytes([]int{2, 2, 1}, 2, 4, 5, 5), scale(3), zero(1), scale(12), zero(10)},
			Want: opstest.Tensors{bytes([]int{2, 1, 1}, 17, 20)},
		},
		{
			Op: "com.microsoft.QGemm", Attrs: attrs{"transB": 1, "alpha": 0.5}, In: opstest.Tensors{row, scale(2), zero(1), row, scale(3), zero(0)},
			Want: opstest.Tensors{opstest.T[float32]([]int{1, 1}, 78)},
		},
		{
			Op: "com.microsoft.DynamicQuantizeMatMul", In: opstest.Tensors{opstest.T[float32]([]int{1, 2}, 255, 1.4), column, scale(2), nil, tensor.Vector[float32](1)},
			Want: opstest.Tensors{opstest.T[float32]([]int{1, 1}, 1029)},
		},
		{
			Op: "com.microsoft.QLinearAdd", In: opstest.Tensors{row, scale(2), zero(1), column, scale(4), nil, scale(2)},
			Want: opstest.Tensors{bytes([]int{2, 2}, 6, 8, 10, 12)},
		},
		{
			Op: "com.microsoft.QLinearGlobalAveragePool", Attrs: attrs{"channels_last": 1},
			In: opstest.Tensors{bytes([]int{1, 2, 1}, 3, 5), scale(2), zero(1), scale(1), zero(10)}, Want: opstest.Tensors{bytes([]int{1, 1, 1}, 16)},
		},
	})
}
