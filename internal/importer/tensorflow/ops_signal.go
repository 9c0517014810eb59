package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/signal"
)

func init() {
	register(table{
		"Complex":    makeComplex,
		"Real":       direct(elementwise.ComplexPart{Kind: elementwise.RealPart}, "Tout"),
		"Imag":       direct(elementwise.ComplexPart{Kind: elementwise.ImaginaryPart}, "Tout"),
		"ComplexAbs": direct(elementwise.ComplexPart{Kind: elementwise.MagnitudePart}, "Tout"),
		"Angle":      direct(elementwise.ComplexPart{Kind: elementwise.AnglePart}, "Tout"),
		"Conj":       direct(elementwise.Conjugate{}),

		"FFT": complexFFT(1, false), "FFT2D": complexFFT(2, false), "FFT3D": complexFFT(3, false),
		"IFFT": complexFFT(1, true), "IFFT2D": complexFFT(2, true), "IFFT3D": complexFFT(3, true),
		"RFFT": realFFT(1, false), "RFFT2D": realFFT(2, false), "RFFT3D": realFFT(3, false),
		"IRFFT": realFFT(1, true), "IRFFT2D": realFFT(2, true), "IRFFT3D": realFFT(3, true),

		"DecodeWav": func(n *node) []graph.Port {
			return n.As(signal.DecodeWav{Frames: n.Integer("desired_samples", -1), Channels: n.Integer("desired_channels", -1)})
		},
		"AudioSpectrogram": func(n *node) []graph.Port {
			n.Require("window_size", "stride")
			return n.As(signal.Spectrogram{Window: n.Integer("window_size", 0), Stride: n.Integer("stride", 0), Squared: n.Flag("magnitude_squared", false)})
		},
		"Mfcc": func(n *node) []graph.Port {
			return n.As(signal.MFCC{
				Lowest: float64(n.Float("lower_frequency_limit", 20)), Highest: float64(n.Float("upper_frequency_limit", 4000)),
				Bands: n.Integer("filterbank_channel_count", 40), Coefficients: n.Integer("dct_coefficient_count", 13),
			})
		},
	})
}

func makeComplex(n *node) []graph.Port {
	n.Ignore("Tout")
	return n.Emit(elementwise.Complex{}, broadcastTogether(n, n.In(0), n.In(1))...)
}

// broadcastTogether gives all its arguments one shape.
func broadcastTogether(n *node, first graph.Port, others ...graph.Port) []graph.Port {
	for _, p := range others {
		first = n.Add(array.BroadcastTo{Mutual: true}, first, n.Add(array.Shape{}, p))
	}
	all := []graph.Port{first}
	for _, p := range others {
		all = append(all, n.Add(array.BroadcastTo{}, p, n.Add(array.Shape{}, first)))
	}
	return all
}

// complexFFT transforms each of the last axes.
func complexFFT(axes int, inverse bool) mapping {
	return func(n *node) []graph.Port {
		n.Ignore("Tcomplex")
		x := n.In(0)
		for axis := -axes; axis < 0; axis++ {
			x = n.Add(signal.FFT{Inverse: inverse}, x, n.Int(axis))
		}
		return []graph.Port{x}
	}
}

// realFFT halves only the last axis, which therefore comes first on the way to the spectrum, and last on the way back.
func realFFT(axes int, inverse bool) mapping {
	return func(n *node) []graph.Port {
		n.Ignore("Treal", "Tcomplex")
		x := n.In(0)
		for i := range axes {
			axis := -1 - i
			if inverse {
				axis = i - axes
			}
			x = n.Add(signal.FFT{Inverse: inverse, Half: axis == -1}, x, n.Int(axis), n.Add(indexing.Gather{}, n.In(1), n.Int(axes+axis)))
		}
		return []graph.Port{x}
	}
}
