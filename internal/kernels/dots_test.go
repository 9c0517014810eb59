package kernels

import (
	"testing"

	"github.com/gerun/gerun/internal/testing/seed"
)

func TestDots(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		r := seed.Rand()
		whole := func(n int) []float32 { // so that no sum is rounded
			values := make([]float32, n)
			for i := range values {
				values[i] = float32(r.IntN(41) - 20)
			}
			return guarded(t, values)
		}
		for range 200 {
			d := Dots{Count: 1 + r.IntN(5), Rows: 1 + r.IntN(40), Depth: 4 * (1 + r.IntN(20))}
			d.Stride = d.Depth + r.IntN(3)
			d.Vectors, d.Matrix, d.Results = whole(d.Count*d.Depth), whole((d.Rows-1)*d.Stride+d.Depth), whole(d.Count*d.Rows)
			d.Run()
			for i, got := range d.Results {
				if want := rowDotGo(d.Vectors[i/d.Rows*d.Depth:][:d.Depth], d.Matrix[i%d.Rows*d.Stride:]); got != want {
					t.Fatalf("%d vectors and %d rows of %d: result %d is %g, want %g", d.Count, d.Rows, d.Depth, i, got, want)
				}
			}
		}
	})
}
