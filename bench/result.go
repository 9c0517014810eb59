package bench

import (
	"math"
	"slices"
	"time"
)

// Result is one measurement. Its JSON keys are those of gerun bench --json.
type Result struct {
	// Runs counts the timed runs of all sessions.
	Runs    int     `json:"runs"`
	Latency Latency `json:"latency_ms"`
	// Rounds has the median latency of each round, in milliseconds.
	Rounds []float64 `json:"round_medians_ms"`
	// Throughput is the runs of all sessions in a second.
	Throughput float64 `json:"runs_per_second"`
	Memory     Memory  `json:"peak_memory_bytes"`
	// Allocations and AllocatedBytes are what the whole process took from Go's heap, for each run.
	Allocations    float64 `json:"allocations_per_run"`
	AllocatedBytes float64 `json:"allocated_bytes_per_run"`
	// Profile is nil unless the options ask for it.
	Profile *Profile `json:"profile,omitempty"`

	// Latencies are the times of single runs, in order, session after session.
	// Past a million runs they are an evenly spaced sample.
	Latencies []time.Duration `json:"-"`
}

// Latency sums up the times of single runs, in milliseconds. Percentiles are by nearest rank.
type Latency struct {
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	Mean float64 `json:"mean"`
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
}

// Memory is the most bytes held at once, since the process began.
type Memory struct {
	// Process is resident memory on Linux, and elsewhere what Go's runtime has taken from the system.
	Process int64 `json:"process"`
	// Device is the tensors of runs, without weights and variables.
	Device int64 `json:"device"`
}

const mostLatencies = 1 << 20

// sample is the times of one session's runs. So that a long benchmark stays small, it thins them out as it fills.
type sample struct {
	most                     int
	runs, halvings           int
	total, shortest, longest time.Duration
	kept                     []time.Duration
}

func (s *sample) add(took time.Duration) {
	if len(s.kept) > s.most {
		s.halvings++
		for i := 0; i < len(s.kept); i += 2 {
			s.kept[i/2] = s.kept[i]
		}
		s.kept = s.kept[:(len(s.kept)+1)/2]
	}
	if s.runs%(1<<s.halvings) == 0 {
		s.kept = append(s.kept, took)
	}
	if s.runs == 0 || took < s.shortest {
		s.shortest = took
	}
	s.runs, s.total, s.longest = s.runs+1, s.total+took, max(s.longest, took)
}

// summarise fills in the latencies. The first sample has at least one.
func (r *Result) summarise(samples []sample, rounds int) {
	var total time.Duration
	shortest, longest := samples[0].shortest, samples[0].longest
	for _, s := range samples {
		if s.runs > 0 {
			r.Runs, r.Latencies, total = r.Runs+s.runs, append(r.Latencies, s.kept...), total+s.total
			shortest, longest = min(shortest, s.shortest), max(longest, s.longest)
		}
	}
	sorted := slices.Sorted(slices.Values(r.Latencies))
	r.Latency = Latency{
		P50: percentile(sorted, 0.5), P90: percentile(sorted, 0.9), P99: percentile(sorted, 0.99),
		Mean: milliseconds(total) / float64(r.Runs), Min: milliseconds(shortest), Max: milliseconds(longest),
	}
	rounds = min(rounds, len(samples[0].kept))
	for round := range rounds {
		var times []time.Duration
		for _, s := range samples {
			times = append(times, s.kept[round*len(s.kept)/rounds:(round+1)*len(s.kept)/rounds]...)
		}
		slices.Sort(times)
		r.Rounds = append(r.Rounds, percentile(times, 0.5))
	}
}

func percentile(sorted []time.Duration, share float64) float64 {
	return milliseconds(sorted[int(math.Ceil(share*float64(len(sorted))))-1])
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
