package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/signal"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"DFT":            dft,
		"STFT":           stft,
		"HannWindow":     cosineWindow(0.5, 0.5, 0),
		"HammingWindow":  cosineWindow(25.0/46, 21.0/46, 0),
		"BlackmanWindow": cosineWindow(0.42, 0.5, 0.08),
		"MelWeightMatrix": func(n *node) []graph.Port {
			return n.Emit(elementwise.Cast{To: n.dtype("output_datatype", tensor.Float32)}, n.Add(signal.MelWeights{}, n.Inputs()...))
		},
	})
}

func dft(n *node) []graph.Port {
	const axisAsInput = 20
	axis, given := n.integerOrInput("axis", axisAsInput, 2)
	if !given && n.opset < axisAsInput {
		axis = n.Int(1)
	} else if !given {
		axis = n.Int(-2)
	}
	return n.Emit(signal.FFT{Inverse: n.Flag("inverse", false), Half: n.Flag("onesided", false), Pairs: true}, n.In(0), axis, n.Optional(1))
}

func stft(n *node) []graph.Port {
	var length graph.Port
	switch {
	case n.Has(3):
		length = n.In(3)
	case n.Has(2):
		length = n.Add(array.Size{}, n.In(2))
	default:
		length = n.Dimension(n.In(0), 1)
	}
	frames := n.Add(signal.Frames{}, n.In(0), n.In(1), length)
	if n.Has(2) {
		frames = n.Binary(elementwise.Mul, frames, n.Add(array.Reshape{}, n.In(2), n.Ints(-1, 1)))
	}
	return n.Emit(signal.FFT{Half: n.Flag("onesided", true), Pairs: true}, frames, n.Int(2))
}

func cosineWindow(a, b, c float64) mapping {
	return func(n *node) []graph.Port {
		window := n.Add(signal.CosineWindow{Terms: [3]float64{a, b, c}, Periodic: n.Flag("periodic", true)}, n.In(0))
		return n.Emit(elementwise.Cast{To: n.dtype("output_datatype", tensor.Float32)}, window)
	}
}
