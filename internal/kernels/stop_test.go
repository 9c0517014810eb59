package kernels

import (
	"slices"
	"sync/atomic"
	"testing"
)

func TestAStoppedKernelLeavesItsChunk(t *testing.T) {
	const length, channels = 64, 32
	ones := func(n int) []float32 { return slices.Repeat([]float32{1}, n) }
	axis := ConvAxis{Input: length, Output: length, Kernel: 3, Stride: 1, Dilation: 1, Pad: 1}
	s := ConvShape{Batch: 1, In: channels, Out: channels, Groups: 1, Axes: [3]ConvAxis{UnitAxis, axis, axis}}
	image, w, out := ones(length*length*channels), ones(9*channels*channels), make([]float32, length*length*channels)
	direct := packDirectFilter(w, &s)
	var stop atomic.Bool
	for _, kernel := range []interface {
		Split(threads int) int
		Run(chunk int)
		StopWhen(flag *atomic.Bool)
	}{
		&Product{Rows: length, Depth: channels, Columns: channels, A: Matrix{Data: image, Stride: channels}, PackedB: Pack(Matrix{Data: w, Stride: channels}, channels, channels), C: out, CStride: channels},
		&Conv{ConvShape: s, X: image, Y: out, Filter: direct},
		&ConvChain{Len: 2, Stages: [MaxChain]Conv{{ConvShape: s, X: image, Filter: direct}, {ConvShape: s, Y: out, Filter: direct}}},
		&ConvTranspose{ConvShape: s, X: out, Y: image, Filter: PackTransposedFilter(w, &s)},
		&ConvFilterGradient{ConvShape: s, X: image, Y: image, W: out},
	} {
		kernel.StopWhen(&stop)
		kernel.Split(1)
		for _, stopped := range []bool{false, true} {
			clear(out)
			stop.Store(stopped)
			kernel.Run(0)
			if (Max(out) == 0) != stopped {
				t.Errorf("%T, stopped %v: the greatest result is %g", kernel, stopped, Max(out))
			}
		}
	}
}

func TestABandHoldsFewHeavilyPaddedImages(t *testing.T) {
	const padded = 1 << 21
	axis := ConvAxis{Input: 1, Output: 1, Kernel: 2, Stride: 1, Dilation: padded - 1}
	in := newPaddedInput(nil, [3]ConvAxis{UnitAxis, UnitAxis, axis}, 1, 1, false)
	if got := in.oneBand(span{5, 1000}); got != (span{5, 7}) {
		t.Errorf("got the pixels %v", got)
	}
}
