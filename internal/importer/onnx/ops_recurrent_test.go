package onnx

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

// The expected values are ONNX Runtime's. It has no batch-first layout, so those cases were transposed for it.
func TestRecurrentOps(t *testing.T) {
	floats := opstest.T[float32]
	wave := func(phase float64, shape ...int) *tensor.Tensor {
		values := make([]float32, tensor.Shape(shape).Len())
		for i := range values {
			values[i] = float32(math.Sin(1.7*float64(i) + phase))
		}
		return floats(shape, values...)
	}
	x, w, r := wave(0, 3, 2, 3), wave(1, 1, 2, 3), wave(2, 1, 2, 2)
	runCases(t, []opCase{
		{
			Name: "bare", Op: "RNN",
			Attrs: attrs{},
			In:    opstest.Tensors{wave(0, 3, 2, 3), wave(1, 1, 2, 3), wave(2, 1, 2, 2)},
			Want: opstest.Tensors{
				floats([]int{3, 1, 2, 2}, 0.583, 0.76552, -0.86869, 0.5385, -0.91315, -0.41926, -0.76595, 0.042742, 0.80457, 0.18046, 0.47468, 0.9014),
				floats([]int{1, 2, 2}, 0.80457, 0.18046, 0.47468, 0.9014),
			},
		},
		{
			Name: "both ways", Op: "RNN",
			Attrs: attrs{"direction": "bidirectional", "activations": []string{"LeakyRelu", "Softsign"}, "activation_alpha": []float32{0.3}},
			In:    opstest.Tensors{wave(0, 3, 2, 3), wave(1, 2, 2, 3), wave(2, 2, 2, 2), wave(3, 2, 4), tensor.Vector[int32](3, 1), wave(5, 2, 2, 2)},
			Want: opstest.Tensors{
				floats([]int{3, 2, 2, 2}, -0.048537, 2.0155, 0.038225, -0.16322, 0.1227, -0.42114, 0.75671, -0.32625, -0.75752, 0.92243, 0, 0,
					0.55859, 0.5781, 0, 0, 0.79976, 1.0102, 0, 0, -0.73484, -0.24788, 0, 0),
				floats([]int{2, 2, 2}, 0.79976, 1.0102, 0.038225, -0.16322, 0.1227, -0.42114, 0.75671, -0.32625),
			},
		},
		{
			Name: "clipped", Op: "RNN",
			Attrs: attrs{"clip": 0.7, "activations": []string{"ScaledTanh"}, "activation_alpha": []float32{2.0}, "activation_beta": []float32{0.5}},
			In:    opstest.Tensors{wave(0, 3, 2, 3), wave(1, 1, 2, 3), wave(2, 1, 2, 2), wave(3, 1, 4)},
			Want: opstest.Tensors{
				floats([]int{3, 1, 2, 2}, 0.67275, 0.67275, -0.67275, 0.5569, -0.67275, -0.59524, -0.56829, -0.1251, 0.67275, -0.16129, 0.67275, 0.67275),
				floats([]int{1, 2, 2}, 0.67275, -0.16129, 0.67275, 0.67275),
			},
		},
		{
			Name: "reversed", Op: "GRU",
			Attrs: attrs{"direction": "reverse", "clip": 0.9},
			In:    opstest.Tensors{wave(0, 3, 2, 3), wave(1, 1, 6, 3), wave(2, 1, 6, 2), wave(3, 1, 12), tensor.Vector[int32](2, 3), wave(5, 1, 2, 2)},
			Want: opstest.Tensors{
				floats([]int{3, 1, 2, 2}, -0.21264, -0.15914, 0.13848, -0.45356, -0.20767, -0.098524, 0.71226, -0.099602, 0, 0, 0.71062, -0.048387),
				floats([]int{1, 2, 2}, -0.21264, -0.15914, 0.13848, -0.45356),
			},
		},
		{
			Name: "linear before reset", Op: "GRU",
			Attrs: attrs{"direction": "bidirectional", "linear_before_reset": 1, "layout": 1},
			In:    opstest.Tensors{wave(0, 2, 3, 3), wave(1, 2, 6, 3), wave(2, 2, 6, 2), wave(3, 2, 12), nil, wave(5, 2, 2, 2)},
			Want: opstest.Tensors{
				floats([]int{2, 3, 2, 2}, -0.8914, 0.31049, -0.61381, 0.43552, -0.86498, 0.022369, -0.67141, -0.62618, -0.19099, -0.51559, -0.51308, -0.67938,
					0.061648, 0.58159, -0.077528, -0.10911, 0.11052, 0.74767, 0.57526, 0.72998, -0.0061934, 0.6917, 0.35135, 0.49409),
				floats([]int{2, 2, 2}, -0.19099, -0.51559, -0.61381, 0.43552, -0.0061934, 0.6917, -0.077528, -0.10911),
			},
		},
		{
			Name: "rare activations", Op: "GRU",
			Attrs: attrs{"activations": []string{"HardSigmoid", "Elu"}, "activation_alpha": []float32{0.3, 0.8}, "activation_beta": []float32{0.4}},
			In:    opstest.Tensors{wave(0, 3, 2, 3), wave(1, 1, 6, 3), wave(2, 1, 6, 2), wave(3, 1, 12)},
			Want: opstest.Tensors{
				floats([]int{3, 1, 2, 2}, -0.032713, -0.069558, -0.30489, -0.35987, 0.43063, -0.62296, 0.54172, -0.22096, 0.43063, 1.3223, 0.54172, 0.1656),
				floats([]int{1, 2, 2}, 0.43063, 1.3223, 0.54172, 0.1656),
			},
		},
		{
			Name: "peepholes", Op: "LSTM",
			Attrs: attrs{"direction": "bidirectional"},
			In:    opstest.Tensors{wave(0, 3, 2, 3), wave(1, 2, 8, 3), wave(2, 2, 8, 2), wave(3, 2, 16), tensor.Vector[int32](2, 3), wave(5, 2, 2, 2), wave(6, 2, 2, 2), wave(7, 2, 6)},
			Want: opstest.Tensors{
				floats([]int{3, 2, 2, 2}, 0.10443, 0.47156, 0.27208, 0.018484, 0.12918, -0.27218, -0.021728, -0.13311, 0.031532, 0.30918, 0.19842, -0.0098807,
					0.4477, 0.00090744, 0.063362, -0.096241, 0, 0, 0.31923, 0.058737, 0, 0, -0.19803, -0.47643),
				floats([]int{2, 2, 2}, 0.031532, 0.30918, 0.31923, 0.058737, 0.12918, -0.27218, -0.021728, -0.13311),
				floats([]int{2, 2, 2}, 0.036277, 0.33629, 0.82533, 0.13, 0.21434, -0.63559, -0.094016, -1.5629),
			},
		},
		{
			Name: "clipped", Op: "LSTM",
			Attrs: attrs{"clip": 0.4},
			In:    opstest.Tensors{wave(0, 3, 2, 3), wave(1, 1, 8, 3), wave(2, 1, 8, 2), wave(3, 1, 16), nil, wave(5, 1, 2, 2), wave(6, 1, 2, 2), wave(7, 1, 6)},
			Want: opstest.Tensors{
				floats([]int{3, 1, 2, 2}, 0.021923, 0.35781, 0.096393, -0.14474, 0.054056, 0.24225, 0.13108, -0.14745, 0.10348, 0.057729, 0.18703, 0.0058363),
				floats([]int{1, 2, 2}, 0.10348, 0.057729, 0.18703, 0.0058363),
				floats([]int{1, 2, 2}, 0.2638, 0.10447, 0.32629, 0.013258),
			},
		},
		{
			Name: "coupled gates", Op: "LSTM",
			Attrs: attrs{"input_forget": 1, "layout": 1},
			In:    opstest.Tensors{wave(0, 2, 3, 3), wave(1, 1, 8, 3), wave(2, 1, 8, 2), wave(3, 1, 16), nil, wave(5, 2, 1, 2), wave(6, 2, 1, 2)},
			Want: opstest.Tensors{
				floats([]int{2, 3, 1, 2}, 0.026559, 0.46201, 0.11471, 0.621, 0.094692, 0.6613, 0.35324, -0.50861, 0.32351, -0.27005, 0.52749, -0.22337),
				floats([]int{2, 1, 2}, 0.094692, 0.6613, 0.52749, -0.22337),
				floats([]int{2, 1, 2}, 0.11076, 0.83886, 0.9702, -0.63882),
			},
		},
		{
			Name: "empty sequence", Op: "LSTM",
			Attrs: attrs{"activations": []string{"Sigmoid", "Softplus", "Affine"}, "activation_alpha": []float32{0.5}, "activation_beta": []float32{0.1}},
			In:    opstest.Tensors{wave(0, 3, 2, 3), wave(1, 1, 8, 3), wave(2, 1, 8, 2), wave(3, 1, 16), tensor.Vector[int32](0, 2), wave(5, 1, 2, 2), wave(6, 1, 2, 2)},
			Want: opstest.Tensors{
				floats([]int{3, 1, 2, 2}, 0, 0, 0.37752, 0.15857, 0, 0, 0.24279, 0.14111, 0, 0, 0, 0),
				floats([]int{1, 2, 2}, 0, 0, 0.24279, 0.14111),
				floats([]int{1, 2, 2}, 0, 0, 0.65473, 0.13563),
			},
		},
		{Name: "no steps", Op: "RNN", In: opstest.Tensors{wave(0, 0, 1, 3), w, r}, Want: opstest.Tensors{wave(0, 0, 1, 1, 2), floats([]int{1, 1, 2}, 0, 0)}},
		{Name: "too few gates", Op: "LSTM", In: opstest.Tensors{x, w, r}, Err: "do not suit"},
		{Name: "wrong input size", Op: "RNN", In: opstest.Tensors{wave(0, 3, 2, 4), w, r}, Err: "sequences of 3 values"},
		{Name: "short bias", Op: "RNN", In: opstest.Tensors{x, w, r, wave(0, 1, 2)}, Err: "the bias has shape"},
		{Name: "long sequence", Op: "RNN", In: opstest.Tensors{x, w, r, nil, tensor.Vector[int32](1, 4)}, Err: "lengths from 0 to 3"},
		{Name: "unknown activation", Op: "RNN", Attrs: attrs{"activations": []string{"Sin"}}, In: opstest.Tensors{x, w, r}, Err: `"Sin" is not supported`},
	})
}
