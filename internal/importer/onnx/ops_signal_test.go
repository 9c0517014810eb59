package onnx

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestSignalOps(t *testing.T) {
	floats, number := opstest.T[float32], tensor.Scalar[int64]
	x := floats([]int{1, 2, 1, 1}, 3, 1)
	runCases(t, []opCase{
		{Name: "axis 1 by default", Op: "DFT", Opset: 17, In: opstest.Tensors{x}, Want: opstest.Tensors{floats([]int{1, 2, 1, 2}, 4, 0, 2, 0)}},
		{Name: "the last axis by default", Op: "DFT", In: opstest.Tensors{x}, Want: opstest.Tensors{floats([]int{1, 2, 1, 2}, 3, 0, 1, 0)}},
		{
			Op: "STFT", In: opstest.Tensors{floats([]int{1, 3, 1}, 1, 2, 3), number(1), floats([]int{2}, 1, 10)},
			Want: opstest.Tensors{floats([]int{1, 2, 2, 2}, 21, 0, -19, 0, 32, 0, -28, 0)},
		},
		unaryCase("HannWindow", nil, number(4), floats([]int{4}, 0, 0.5, 1, 0.5)),
		unaryCase("BlackmanWindow", attrs{"periodic": 0}, number(5), floats([]int{5}, 0, 0.34, 1, 0.34, 0)),
		{
			Op: "MelWeightMatrix", In: opstest.Tensors{number(1), number(8), number(90), tensor.Scalar[float32](0), tensor.Scalar[float32](48)},
			Want: opstest.Tensors{floats([]int{5, 1}, 0, 1, 0.5, 0, 0)},
		},
	})
}
