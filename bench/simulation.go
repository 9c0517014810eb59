package bench

import (
	"fmt"
	"strconv"

	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/simulate"
	"github.com/gerun/gerun/streams"
)

// Simulation is what a step takes on a described device, as the mean of Runs steps. Its JSON keys are those of gerun simulate --json.
type Simulation struct {
	Runs int `json:"runs"`
	// Latency is the milliseconds of a step on an idle device.
	Latency float64 `json:"latency_ms"`
	// CriticalPath is the milliseconds of the longest chain of tasks that depend on each other, each with the device to itself.
	CriticalPath float64 `json:"critical_path_ms"`
	// LowerBound is the latency that no assignment of these kernels to streams can beat. It is at least the critical path,
	// and at least all the arithmetic, memory traffic or host transfers at their peak rate.
	LowerBound float64 `json:"lower_bound_ms"`
	// StepsPerSecond is the rate with up to Concurrency steps in a pipeline. It is zero if a step takes no time.
	StepsPerSecond float64 `json:"steps_per_second"`
	Concurrency    int     `json:"concurrency"`
	// FLOPs and Traffic are a step's floating-point operations, and the bytes that its kernels read and write.
	FLOPs   float64 `json:"flops"`
	Traffic float64 `json:"traffic_bytes"`
	// PeakMemory is that of the fullest device.
	PeakMemory int64 `json:"peak_memory_bytes"`

	// Streams go by the plan's. Links has the host's, and each device's own if there are several.
	Streams []Use       `json:"streams"`
	Links   []Use       `json:"links"`
	Devices []DeviceUse `json:"devices"`
	// Profile is nil unless the options ask for it.
	Profile *Profile `json:"profile,omitempty"`
}

// Use is how busy a stream or a link is.
type Use struct {
	Name string `json:"name"`
	// Kind is a stream's, and empty for a link.
	Kind streams.StreamKind `json:"kind,omitempty"`
	// Busy is its milliseconds at work in a step, and Bytes what it moves.
	Busy  float64 `json:"busy_ms"`
	Bytes float64 `json:"bytes"`
	// Alone and Pipelined are the share of the time that it is at work, in a lone step and in the pipeline.
	Alone     float64 `json:"use"`
	Pipelined float64 `json:"pipelined_use"`
}

// DeviceUse is how much of one device a step takes.
type DeviceUse struct {
	FLOPs float64 `json:"flops"`
	// Alone and Pipelined are its rate as a share of its units' peak, in a lone step and in the pipeline.
	Alone     float64 `json:"use"`
	Pipelined float64 `json:"pipelined_use"`
	// PeakMemory is the most bytes of tensors that a lone step holds at once, without feeds, weights and scratch space.
	PeakMemory int64 `json:"peak_memory_bytes"`
}

func newSimulation(spec device.Spec, plan *streams.Plan, runs int) *Simulation {
	s := &Simulation{Runs: runs, Links: []Use{{Name: "host"}}, Devices: make([]DeviceUse, spec.Devices)}
	for _, stream := range plan.Streams {
		s.Streams = append(s.Streams, Use{Name: stream.Name, Kind: stream.Kind})
	}
	if spec.Devices > 1 {
		for i := range spec.Devices {
			s.Links = append(s.Links, Use{Name: fmt.Sprint("peer/", i)})
		}
	}
	return s
}

// eachUse pairs the streams and links with their parts of an outcome.
func (s *Simulation) eachUse(o simulate.Outcome, visit func(*Use, simulate.Use)) {
	for i := range s.Streams {
		visit(&s.Streams[i], o.Streams[i])
	}
	visit(&s.Links[0], o.Host)
	for i := range s.Links[1:] {
		visit(&s.Links[1+i], o.Peers[i])
	}
}

// addStep adds to sums, in seconds, that finish turns into means.
func (s *Simulation) addStep(spec device.Spec, step *simulate.Step, alone simulate.Outcome, peaks []int64) {
	s.Latency += alone.Seconds
	s.CriticalPath += step.CriticalPath
	s.LowerBound += step.LowerBound(spec)
	s.FLOPs, s.Traffic = s.FLOPs+step.FLOPs, s.Traffic+step.Traffic
	s.eachUse(alone, func(sum *Use, use simulate.Use) { sum.Busy, sum.Bytes = sum.Busy+use.Busy, sum.Bytes+use.Bytes })
	for i := range s.Devices {
		d := &s.Devices[i]
		d.FLOPs, d.PeakMemory = d.FLOPs+alone.FLOPs[i], max(d.PeakMemory, peaks[i])
		s.PeakMemory = max(s.PeakMemory, d.PeakMemory)
	}
}

func (s *Simulation) finish(spec device.Spec, pipelined simulate.Outcome) {
	runs, costs := float64(s.Runs), spec.Costs()
	s.eachUse(pipelined, func(u *Use, use simulate.Use) {
		u.Alone, u.Pipelined = ratio(u.Busy, s.Latency), ratio(use.Busy, pipelined.Seconds)
		u.Busy, u.Bytes = ratio(1000*u.Busy, runs), ratio(u.Bytes, runs)
	})
	for i := range s.Devices {
		d := &s.Devices[i]
		d.Alone = ratio(costs.Arithmetic(d.FLOPs, costs.Units), s.Latency)
		d.Pipelined = ratio(costs.Arithmetic(pipelined.FLOPs[i], costs.Units), pipelined.Seconds)
		d.FLOPs /= runs
	}
	s.Latency, s.CriticalPath, s.LowerBound = ratio(1000*s.Latency, runs), ratio(1000*s.CriticalPath, runs), ratio(1000*s.LowerBound, runs)
	s.FLOPs, s.Traffic = s.FLOPs/runs, s.Traffic/runs
	s.StepsPerSecond = ratio(float64(pipelined.Steps), pipelined.Seconds)
}

// ratio keeps ten digits, so that two sums of the same times in another order come out equal. It is zero if whole is.
func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(part/whole, 'g', 10, 64), 64) // reads what it wrote
	return rounded
}
