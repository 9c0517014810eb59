package ops_test

import (
	"math"
	"math/cmplx"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestComplexParts(t *testing.T) {
	z := tensor.Vector[complex64](3+4i, -1i)
	opstest.Run(t, []opstest.Case{
		{Name: "make", Op: ops.Complex{}, In: list{f32(shape{2}, 3, 0), f32(shape{2}, 4, -1)}, Want: list{z}},
		{Name: "magnitude", Op: ops.ComplexPart{Kind: ops.MagnitudePart}, In: list{z}, Want: list{f32(shape{2}, 5, 1)}},
		{Name: "angle", Op: ops.ComplexPart{Kind: ops.AnglePart}, In: list{scalar(-1i)}, Want: list{scalar(-math.Pi / 2)}},
		{Name: "conjugate", Op: ops.Conjugate{}, In: list{z}, Want: list{tensor.Vector[complex64](3-4i, 1i)}},
	})
}

func TestFFTMatchesItsDefinition(t *testing.T) {
	for _, n := range []int{1, 2, 7, 12, 101, 206} {
		signal, spectrum := make([]float64, n), make([]complex128, n)
		for i := range signal {
			signal[i] = math.Sin(float64(i*i + 1))
			for k := range spectrum {
				spectrum[k] += cmplx.Rect(signal[i], -2*math.Pi*float64(i*k)/float64(n))
			}
		}
		x, whole, half, axis := tensor.Vector(signal...), tensor.Vector(spectrum...), tensor.Vector(spectrum[:n/2+1]...), scalar[int64](0)
		opstest.Run(t, []opstest.Case{
			{Name: "forward", Op: ops.FFT{}, In: list{x, axis}, Want: list{whole}},
			{Name: "half", Op: ops.FFT{Half: true}, In: list{x, axis}, Want: list{half}},
			{Name: "inverse", Op: ops.FFT{Inverse: true}, In: list{whole, axis}, Want: list{op.Must(x.Convert(tensor.Complex128))}},
			{Name: "from half", Op: ops.FFT{Inverse: true, Half: true}, In: list{half, axis, scalar(int64(n))}, Want: list{x}},
		})
	}
	opstest.Run(t, []opstest.Case{
		{
			Name: "columns, padded", Op: ops.FFT{Pairs: true}, In: list{f32(shape{1, 2, 2}, 1, 2, 3, 4), scalar[int64](0), scalar[int64](2)},
			Want: list{f32(shape{2, 2, 2}, 1, 2, 3, 4, 1, 2, 3, 4)},
		},
		{Name: "not pairs", Op: ops.FFT{Pairs: true}, In: list{f32(shape{1, 3}, 1, 2, 3), scalar[int64](0)}, Err: "last axis of 1 or 2"},
		{Name: "frames", Op: ops.Frames{}, In: list{f32(shape{1, 5}, 1, 2, 3, 4, 5), longs(2), longs(2)}, Want: list{f32(shape{1, 2, 2, 1}, 1, 2, 3, 4)}},
	})
}

// The spectrogram and the coefficients are TensorFlow's.
func TestAudio(t *testing.T) {
	ramp := make([]float32, 33)
	for i := range ramp {
		ramp[i] = float32(i)
	}
	const wav = "RIFF\x00\x00\x00\x00WAVE" + "LIST\x01\x00\x00\x00x\x00" +
		"fmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00" + "data\x04\x00\x00\x00\x00\x40\x00\x80"
	mfcc := ops.MFCC{Lowest: 20, Highest: 4000, Bands: 6, Coefficients: 3}
	opstest.Run(t, []opstest.Case{
		{Name: "wav", Op: ops.DecodeWav{Frames: 3, Channels: 2}, In: list{scalar(wav)}, Want: list{f32(shape{3, 2}, 0.5, 0.5, -1, -1, 0, 0), scalar[int32](8000)}},
		{Name: "short wav", Op: ops.DecodeWav{}, In: list{scalar(wav[:len(wav)-1])}, Err: "cut short"},
		{Name: "24 bits", Op: ops.DecodeWav{}, In: list{scalar(strings.Replace(wav, "\x10\x00data", "\x18\x00data", 1))}, Err: "16-bit PCM"},
		{
			Name: "spectrogram", Op: ops.Spectrogram{Window: 3, Stride: 4}, In: list{f32(shape{8, 1}, ramp[:8]...)},
			Want: list{f32(shape{1, 2, 3}, 2.25, 1.67705, 0.75, 8.25, 5.85769, 0.75)},
		},
		{Name: "mfcc", Op: mfcc, In: list{f32(shape{1, 1, 33}, ramp...), scalar[int32](8000)}, Want: list{f32(shape{1, 1, 3}, 8.41468, -2.10047, -0.137134)}},
		{Name: "slow sound", Op: mfcc, In: list{f32(shape{1, 1, 33}, ramp...), scalar[int32](4000)}, Err: "does not cover"},
	})
}

func TestFFTOfALongLine(t *testing.T) {
	for _, n := range []int{3 * 7 << 12, 32771} {
		const bin = 1234
		wave, peak := make([]complex128, n), make([]complex128, n)
		for i := range wave {
			wave[i] = cmplx.Rect(1, 2*math.Pi*float64(i*bin%n)/float64(n))
		}
		peak[bin] = complex(float64(n), 0)
		opstest.Equal(t, op.Must(op.Eval(t.Context(), ops.FFT{}, tensor.Vector(wave...), indexOf(0)))[0], tensor.Vector(peak...))
	}
}
