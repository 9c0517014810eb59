package kernels

import (
	"fmt"
	"testing"

	"github.com/gerun/gerun/internal/testing/seed"
)

func TestBlendMatchesItsTwin(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		r := seed.Rand()
		for round := range 200 {
			channels, outputs, taps, inputs := max(1, round/3-20), 1+r.IntN(50), 2+r.IntN(3), 1+r.IntN(40)
			b := NewBlend(outputs, taps, guarded(t, make([]int32, outputs*taps)), guarded(t, make([]float32, outputs*taps)))
			for i := range outputs * taps {
				input := r.IntN(inputs)
				if round%2 == 0 { // in order, as when resizing
					input = i * inputs / (outputs * taps)
				}
				b.Set(i/taps, i%taps, input, float32(r.IntN(5))/4)
			}
			about, row, lo := fmt.Sprintf("%d outputs of %d channels", outputs, channels), inputs*channels, r.IntN(outputs)
			src := pixelValues(t, r, 2*row)
			matchesTwin(t, about, outputs*channels, func(dst []float32) { b.Apply(dst, src[row:], channels, lo, outputs) })
			matchesTwin(t, about, outputs*channels, func(dst []float32) { b.Bilinear(dst, src, channels, row, 0, 0.75) })
		}
	})
}
