package baseline

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gerun/gerun/bench"
	"github.com/gerun/gerun/streams"
)

// Simulated is what gerun simulate --json prints, and its --baseline reads. Nothing in it depends on the host.
type Simulated struct {
	Version int    `json:"version"`
	Kind    string `json:"kind"`
	Work
	Device streams.DeviceSpec `json:"device"`
	bench.Simulation
	Sweep    []Point  `json:"sweep,omitempty"`
	Baseline *Changes `json:"baseline,omitempty"`
}

const simulation = "simulation"

// Point is a simulation with another limit on compute streams.
type Point struct {
	// Streams is the limit for each device, and Used the number in the whole plan.
	Streams        int     `json:"streams"`
	Used           int     `json:"streams_used"`
	Latency        float64 `json:"latency_ms"`
	StepsPerSecond float64 `json:"steps_per_second"`
	PeakMemory     int64   `json:"peak_memory_bytes"`
}

// Changes are 0.1 for a figure that is a tenth worse than the baseline's, and negative for a better one.
type Changes struct {
	Latency float64 `json:"latency_change"`
	// Pace is that of the time between steps in the pipeline.
	Pace   float64 `json:"step_time_change"`
	Memory float64 `json:"peak_memory_change"`
}

// NewSimulated returns the record of a simulation on a device.
func NewSimulated(device streams.DeviceSpec, work Work, result *bench.Simulation) *Simulated {
	// These keys govern only the real run, and their defaults are the host's.
	device.Cores, device.NoSpin, device.ConcurrentRuns, device.QueuedRuns, device.StallSeconds = 0, false, 0, 0, 0
	return &Simulated{Version: formatVersion, Kind: simulation, Work: work, Device: device, Simulation: *result}
}

// AddPoint adds to the sweep.
func (s *Simulated) AddPoint(limit int, result *bench.Simulation) {
	point := Point{Streams: limit, Latency: result.Latency, StepsPerSecond: result.StepsPerSecond, PeakMemory: result.PeakMemory}
	for _, stream := range result.Streams {
		if stream.Kind == streams.ComputeStream {
			point.Used++
		}
	}
	s.Sweep = append(s.Sweep, point)
}

// Uses lists the streams, among which are the links between devices, and then the host link if it carried something.
func (s *Simulated) Uses() []bench.Use {
	host := s.Links[0]
	if host.Bytes == 0 {
		return s.Streams
	}
	host.Name = "host link"
	return append(slices.Clip(s.Streams), host)
}

// Compare sets s against a baseline, and refuses one of other work or another device.
func (s *Simulated) Compare(before *Simulated) (*Changes, error) {
	if err := s.facts().check(before.facts()); err != nil {
		return nil, err
	}
	return &Changes{
		Latency: change(before.Latency, s.Latency), Pace: change(s.StepsPerSecond, before.StepsPerSecond),
		Memory: change(float64(before.PeakMemory), float64(s.PeakMemory)),
	}, nil
}

func (s *Simulated) facts() facts {
	f := factsOf(s.Work, s.Device)
	f["concurrency"], f["runs"] = fmt.Sprint(s.Concurrency), fmt.Sprint(s.Runs)
	return f
}

// change counts something in place of nothing as twice as much.
func change(from, to float64) float64 {
	if from == 0 {
		return min(to, 1)
	}
	return to/from - 1
}

// ReadSimulated reads a simulation as this or an earlier release wrote it.
func ReadSimulated(r io.Reader) (*Simulated, error) {
	record, err := decode[Simulated](r, simulation)
	if err == nil && record.Latency <= 0 {
		return nil, errors.New(`the result needs a time above zero in "latency_ms"`)
	}
	return record, err
}
