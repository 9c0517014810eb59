package batch

import (
	"log/slog"
	"math"
	"slices"
	"sync/atomic"
)

const (
	// firstChecks is how many batches are also run request by request before any result of a batch is used.
	firstChecks = 4
	// checkEvery is how often that is repeated.
	checkEvery = 256
)

// trust is how far a model has shown that each row of its results depends only on the same row of its inputs.
type trust struct {
	confirmed, batches atomic.Int64
	mixes              atomic.Bool
}

func (t *trust) lost() bool   { return t.mixes.Load() }
func (t *trust) earned() bool { return t.confirmed.Load() >= firstChecks }

func (t *trust) wantsCheck() bool { return !t.earned() || t.batches.Add(1)%checkEvery == 0 }

func (t *trust) confirm(log *slog.Logger) {
	if t.confirmed.Add(1) == firstChecks {
		log.Info("requests are now batched, since batches gave the results that their requests did alone")
	}
}

func (t *trust) lose(log *slog.Logger) {
	if !t.mixes.Swap(true) {
		log.Warn("requests are not batched, since a batch gave other results than its requests did alone")
	}
}

// Close reports whether two lists of numbers differ by no more than a kernel's rounding does with the size of a batch.
func Close[T float32 | float64](a, b []T) bool {
	const tolerance = 1e-4
	largest := 0.0
	for _, v := range b {
		if size := math.Abs(float64(v)); size > largest && !math.IsInf(size, 0) {
			largest = size
		}
	}
	return slices.EqualFunc(a, b, func(x, y T) bool {
		return x == y || math.IsNaN(float64(x)) && math.IsNaN(float64(y)) || math.Abs(float64(x-y)) <= tolerance*largest
	})
}
