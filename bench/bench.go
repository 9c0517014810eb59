// Package bench measures a compiled model.
package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gerun/gerun"
)

// Options say how long to measure. With neither Duration nor Runs, it is for a second.
type Options struct {
	// Duration and Runs each end the measurement, whichever comes first.
	Duration time.Duration
	Runs     int
	// Warmup is the number of runs before the measured ones.
	Warmup int
}

// Result is one measurement.
type Result struct {
	Runs    int     `json:"runs"`
	Latency Latency `json:"latency_ms"`
}

// Latency sums up the times of single runs, in milliseconds.
type Latency struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	Mean float64 `json:"mean"`
}

// Run times steps of a session. Its init nodes run first, and are not timed. It stops early if the model's data ends.
func Run(ctx context.Context, session *gerun.Session, feeds gerun.Feeds, options Options) (Result, error) {
	if options.Duration == 0 && options.Runs == 0 {
		options.Duration = time.Second
	}
	if err := session.Initialise(ctx, feeds); err != nil {
		return Result{}, err
	}
	var times []time.Duration
	var spent time.Duration
	for step := 0; !options.reached(len(times), spent); step++ {
		start := time.Now()
		_, err := session.Run(ctx, feeds)
		took := time.Since(start)
		if errors.Is(err, gerun.ErrEndOfSequence) {
			if len(times) > 0 {
				break
			}
			err = fmt.Errorf("%w after %d steps, before any was timed", err, step)
		}
		if err != nil {
			return Result{}, err
		}
		if step >= options.Warmup {
			times, spent = append(times, took), spent+took
		}
	}
	return Result{Runs: len(times), Latency: summarise(times)}, nil
}

func (o Options) reached(runs int, spent time.Duration) bool {
	return runs > 0 && (o.Runs != 0 && runs >= o.Runs || o.Duration != 0 && spent >= o.Duration)
}

func summarise(times []time.Duration) Latency {
	slices.Sort(times)
	milliseconds := func(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
	nearestRank := func(share float64) float64 { return milliseconds(times[int(math.Ceil(share*float64(len(times))))-1]) }
	var total time.Duration
	for _, d := range times {
		total += d
	}
	return Latency{P50: nearestRank(0.5), P90: nearestRank(0.9), P99: nearestRank(0.99), Mean: milliseconds(total) / float64(len(times))}
}
