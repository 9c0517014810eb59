package text

import (
	"math"
	"slices"
	"testing"
)

func TestPoolingModesJoinInOrder(t *testing.T) {
	poolers, err := (&poolingConfig{CLS: true, Max: true, Mean: true, MeanSqrt: true, WeightedMean: true, Last: true}).poolers()
	if err != nil {
		t.Fatal(err)
	}
	got, want := pool(poolers, []float32{1, -8, 9, -2, 4, -4, 2, -6}, 2), []float32{1, -8, 9, -2, 4, -5, 8, -10, 3.9, -4.8, 2, -6}
	if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}
