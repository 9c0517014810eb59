package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gerun/gerun/internal/testing/seed"
)

// pixelValues are small integers, so that sums are exact in any order, with now and then a NaN or an infinity.
func pixelValues(t testing.TB, r *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(r.IntN(41) - 20)
		if r.IntN(200) == 0 {
			values[i] = float32([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[r.IntN(3)])
		}
	}
	return guarded(t, values)
}

// matchesTwin checks that a kernel writes n values just as its Go twin does.
func matchesTwin(t *testing.T, about string, n int, kernel func(dst []float32)) {
	t.Helper()
	got, want := guarded(t, make([]float32, n)), make([]float32, n)
	kernel(got)
	withISA(portable, func() { kernel(want) })
	for i := range want {
		if got[i] != want[i] && (!math.IsNaN(float64(got[i])) || !math.IsNaN(float64(want[i]))) {
			t.Fatalf("%s: value %d is %v, want %v", about, i, got[i], want[i])
		}
	}
}

func TestPoolingMatchesItsTwin(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		r := seed.Rand()
		for channels := 1; channels < 140; channels++ {
			p := Pooling{Pixels: 1 + r.IntN(20), PixelStep: r.IntN(3) * channels, Rows: 1 + r.IntN(3), Columns: 1 + r.IntN(3), Channels: channels}
			p.ColumnStep, p.RowStep = channels+r.IntN(2), r.IntN(300)
			src := pixelValues(t, r, (p.Pixels-1)*p.PixelStep+(p.Rows-1)*p.RowStep+(p.Columns-1)*p.ColumnStep+channels)
			matchesTwin(t, fmt.Sprintf("sum of %+v", p), p.Pixels*channels, func(dst []float32) { p.Sum(dst, src, 0.25) })
			matchesTwin(t, fmt.Sprintf("max of %+v", p), p.Pixels*channels, func(dst []float32) { p.Max(dst, src) })
			matchesTwin(t, fmt.Sprintf("min of %+v", p), p.Pixels*channels, func(dst []float32) { p.Min(dst, src) })
		}
	})
}

func BenchmarkMaxPooling(b *testing.B) {
	for _, channels := range []int{10, 28, 64} {
		b.Run(fmt.Sprint(channels), func(b *testing.B) {
			const width = 113
			p := Pooling{Pixels: width / 2, PixelStep: 2 * channels, Rows: 3, RowStep: width * channels, Columns: 3, ColumnStep: channels, Channels: channels}
			dst, src := make([]float32, p.Pixels*channels), make([]float32, 3*width*channels)
			forEachISA(b, func(b *testing.B) {
				for b.Loop() {
					p.Max(dst, src)
				}
			})
		})
	}
}
