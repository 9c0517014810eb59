package signal_test

import (
	"math"
	"math/cmplx"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/ops/signal"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestFFTMatchesItsDefinition(t *testing.T) {
	for _, n := range []int{1, 2, 7, 12, 101, 206} {
		samples, spectrum := make([]float64, n), make([]complex128, n)
		for i := range samples {
			samples[i] = math.Sin(float64(i*i + 1))
			for k := range spectrum {
				spectrum[k] += cmplx.Rect(samples[i], -2*math.Pi*float64(i*k)/float64(n))
			}
		}
		x, whole, half, axis := tensor.Vector(samples...), tensor.Vector(spectrum...), tensor.Vector(spectrum[:n/2+1]...), Scalar[int64](0)
		Run(t, []Case{
			{Name: "forward", Op: signal.FFT{}, In: Tensors{x, axis}, Want: Tensors{whole}},
			{Name: "half", Op: signal.FFT{Half: true}, In: Tensors{x, axis}, Want: Tensors{half}},
			{Name: "inverse", Op: signal.FFT{Inverse: true}, In: Tensors{whole, axis}, Want: Tensors{op.Must(x.Convert(tensor.Complex128))}},
			{Name: "from half", Op: signal.FFT{Inverse: true, Half: true}, In: Tensors{half, axis, Scalar(int64(n))}, Want: Tensors{x}},
		})
	}
	Run(t, []Case{
		{
			Name: "columns, padded", Op: signal.FFT{Pairs: true}, In: Tensors{F32(Shape{1, 2, 2}, 1, 2, 3, 4), Scalar[int64](0), Scalar[int64](2)},
			Want: Tensors{F32(Shape{2, 2, 2}, 1, 2, 3, 4, 1, 2, 3, 4)},
		},
		{Name: "not pairs", Op: signal.FFT{Pairs: true}, In: Tensors{F32(Shape{1, 3}, 1, 2, 3), Scalar[int64](0)}, Err: "last axis of 1 or 2"},
		{Name: "frames", Op: signal.Frames{}, In: Tensors{F32(Shape{1, 5}, 1, 2, 3, 4, 5), Int64s(2), Int64s(2)}, Want: Tensors{F32(Shape{1, 2, 2, 1}, 1, 2, 3, 4)}},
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
	mfcc := signal.MFCC{Lowest: 20, Highest: 4000, Bands: 6, Coefficients: 3}
	Run(t, []Case{
		{Name: "wav", Op: signal.DecodeWav{Frames: 3, Channels: 2}, In: Tensors{Scalar(wav)}, Want: Tensors{F32(Shape{3, 2}, 0.5, 0.5, -1, -1, 0, 0), Scalar[int32](8000)}},
		{Name: "short wav", Op: signal.DecodeWav{}, In: Tensors{Scalar(wav[:len(wav)-1])}, Err: "cut short"},
		{Name: "24 bits", Op: signal.DecodeWav{}, In: Tensors{Scalar(strings.Replace(wav, "\x10\x00data", "\x18\x00data", 1))}, Err: "16-bit PCM"},
		{
			Name: "spectrogram", Op: signal.Spectrogram{Window: 3, Stride: 4}, In: Tensors{F32(Shape{8, 1}, ramp[:8]...)},
			Want: Tensors{F32(Shape{1, 2, 3}, 2.25, 1.67705, 0.75, 8.25, 5.85769, 0.75)},
		},
		{Name: "mfcc", Op: mfcc, In: Tensors{F32(Shape{1, 1, 33}, ramp...), Scalar[int32](8000)}, Want: Tensors{F32(Shape{1, 1, 3}, 8.41468, -2.10047, -0.137134)}},
		{Name: "slow sound", Op: mfcc, In: Tensors{F32(Shape{1, 1, 33}, ramp...), Scalar[int32](4000)}, Err: "does not cover"},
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
		Equal(t, op.Must(op.Eval(t.Context(), signal.FFT{}, tensor.Vector(wave...), Index(0)))[0], tensor.Vector(peak...))
	}
}
