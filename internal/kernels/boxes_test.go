package kernels

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/testing/seed"
)

func TestBoxesFindAnyOverlap(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		r := seed.Rand()
		for count := range 200 {
			next := func() Box {
				y, x, height, width := float32(r.IntN(12)-6), float32(r.IntN(12)-6), float32(r.IntN(5)), float32(r.IntN(5))
				return Box{y, x, y + height, x + width, height * width}
			}
			list, b, most := NewBoxes(pixelValues(t, r, BoxesRoom(count))), next(), float32(0)
			for range count {
				other := next()
				list.Add(&other)
				most = max(most, b.Overlap(&other))
			}
			if list.AnyOverlaps(&b, most) || most > 0 && !list.AnyOverlaps(&b, math.Nextafter32(most, 0)) {
				t.Fatalf("the greatest overlap of %v with %d boxes is not found to be %v", b, count, most)
			}
		}
	})
}
