package kernels

import (
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/testing/seed"
)

func TestGatesMatchTheirDefinitions(t *testing.T) {
	gates := map[string]struct {
		kernel func(dst, x, a, b []float32)
		define func(dst, x, a, b float64) float64
	}{
		"Gate":     {func(dst, x, a, _ []float32) { Gate(dst, x, a) }, func(_, x, a, _ float64) float64 { return x * logistic(a) }},
		"AddGated": {func(dst, x, a, _ []float32) { AddGated(dst, x, a) }, func(dst, x, a, _ float64) float64 { return dst + x*logistic(a) }},
		"GateTanh": {func(dst, x, a, _ []float32) { GateTanh(dst, x, a) }, func(_, x, a, _ float64) float64 { return math.Tanh(x) * logistic(a) }},
		"UpdateGRU": {
			func(dst, x, a, _ []float32) { UpdateGRU(dst, x, a) },
			func(dst, x, a, _ float64) float64 { return dst*logistic(a) + math.Tanh(x)*(1-logistic(a)) },
		},
		"UpdateLSTM": {UpdateLSTM, func(dst, x, a, b float64) float64 { return dst*logistic(b) + math.Tanh(x)*logistic(a) }},
	}
	forEachISA(t, func(t *testing.T) {
		r := seed.Rand()
		values := func(n int, extremes ...float64) []float32 {
			v := make([]float32, n)
			for i := range v {
				v[i] = float32(8*r.Float64() - 4)
				if len(extremes) > 0 && r.IntN(10) == 0 {
					v[i] = float32(extremes[r.IntN(len(extremes))])
				}
			}
			return guarded(t, v)
		}
		extremes := []float64{100, -100, math.Inf(1), math.Inf(-1), math.NaN()}
		for name, gate := range gates {
			for n := 1; n < 80; n++ {
				dst, x, a, b := values(n), values(n), values(n, extremes...), values(n, extremes...)
				before := slices.Clone(dst)
				gate.kernel(dst, x, a, b)
				for i, got := range dst {
					want := gate.define(float64(before[i]), float64(x[i]), float64(a[i]), float64(b[i]))
					if math.IsNaN(want) != math.IsNaN(float64(got)) || math.Abs(float64(got)-want) > 3e-6 {
						t.Fatalf("%s of %d values: value %d is %v, want %v", name, n, i, got, want)
					}
				}
			}
		}
	})
}
