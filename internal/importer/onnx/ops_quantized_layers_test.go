package onnx

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestQuantizedLayers(t *testing.T) {
	type in = opstest.Tensors
	half, one, zero := tensor.Scalar[float32](0.5), tensor.Scalar[float32](1), tensor.Scalar[uint8](0)
	levels := opstest.T[uint8]
	// The gates are all half open, and the candidate is the tanh of the input plus the hidden state.
	candidateOnly, unit, zeros := opstest.T[int8]([]int{1, 1, 4}, 0, 0, 0, 1), shaped(1)(1), tensor.Vector[int8](0)
	firstCell := math.Tanh(1) / 2
	first := math.Tanh(firstCell) / 2
	second := math.Tanh(firstCell/2+math.Tanh(first)/2) / 2
	runCases(t, []opCase{
		{Op: "com.microsoft.QAttention", Attrs: attrs{"num_heads": 1},
			In: in{levels([]int{1, 2, 1}, 2, 6), levels([]int{1, 3}, 0, 0, 4), shaped(3)(0, 0, 1), half, half}, Want: in{shaped(1, 2, 1)(5, 5)}},
		{Op: "com.microsoft.QEmbedLayerNormalization", Want: in{shaped(1, 1, 2)(0, 3)}, In: in{
			opstest.T[int32]([]int{1, 1}, 0), nil, levels([]int{1, 2}, 3, 0), levels([]int{1, 2}, 0, 2), nil, levels([]int{2}, 2, 4), levels([]int{2}, 1, 1), nil,
			half, one, nil, half, one, zero, zero, nil, zero, zero,
		}},
		{Op: "com.microsoft.DynamicQuantizeLSTM", Attrs: attrs{"hidden_size": 1, "direction": "reverse"},
			In:   in{shaped(2, 1, 1)(0, 1), candidateOnly, candidateOnly, nil, nil, nil, nil, nil, unit, zeros, unit, zeros},
			Want: in{shaped(2, 1, 1, 1)(float32(second), float32(first))}},
	})
}
