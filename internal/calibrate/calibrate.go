// Package calibrate describes this machine as a device, by timing small graphs that each stress one cost.
package calibrate

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/bench"
	"github.com/gerun/gerun/streams"
)

const (
	// tick is the seconds that a gauge's description gives the thing that it counts.
	tick = 1e-6
	// rounds is how often the gauges take turns, so that a spell of other work on the host spoils none of them.
	rounds = 9
)

// Measure returns the description of a real device, with a compute unit for each core. It measures for about that long.
func Measure(ctx context.Context, host streams.DeviceSpec, duration time.Duration) (streams.DeviceSpec, error) {
	flops := &gauge{probe: dense(), counting: streams.DeviceSpec{ComputeUnits: host.Cores, UnitFLOPsPerSecond: 1 / tick, Streams: 1}}
	bytes := &gauge{probe: sweep(), counting: streams.DeviceSpec{MemoryBytesPerSecond: 1 / tick, Streams: 1}}
	launches := &gauge{probe: loop(), counting: streams.DeviceSpec{LaunchSeconds: tick, Streams: 1}}
	events := &gauge{probe: pingPong(), counting: streams.DeviceSpec{EventSeconds: tick, Streams: 2}}
	gauges := []*gauge{flops, bytes, launches, events}
	for _, g := range gauges {
		if err := g.compile(ctx, host); err != nil {
			return streams.DeviceSpec{}, err
		}
		defer g.program.Close()
		if err := g.count(ctx); err != nil {
			return streams.DeviceSpec{}, err
		}
	}
	for _, g := range slices.Repeat(gauges, rounds) {
		if err := g.time(ctx, max(duration/time.Duration(rounds*len(gauges)), 1)); err != nil {
			return streams.DeviceSpec{}, err
		}
	}
	return streams.DeviceSpec{
		Cores: host.Cores, NoSpin: host.NoSpin, ComputeUnits: host.Cores,
		UnitFLOPsPerSecond: rounded(1 / flops.seconds()), MemoryBytesPerSecond: rounded(1 / bytes.seconds()),
		LaunchSeconds: rounded(launches.seconds()), EventSeconds: rounded(events.seconds()),
	}, nil
}

// gauge measures one cost. Its description gives that one thing a cost of a tick, so the probe's simulated time counts
// them, just as a later simulation will.
type gauge struct {
	*probe
	counting streams.DeviceSpec
	program  *gerun.Program
	// simulated and each round's median are in milliseconds.
	simulated float64
	medians   []float64
}

func (g *gauge) compile(ctx context.Context, host streams.DeviceSpec) error {
	g.counting.Cores, g.counting.NoSpin = host.Cores, host.NoSpin
	on, err := streams.NewDevice(g.counting)
	if err != nil {
		return err
	}
	g.program, err = gerun.FromGraph(g.Graph).Compile(ctx, gerun.On(on), gerun.Outputs(g.output))
	return err
}

func (g *gauge) count(ctx context.Context) error {
	result, err := bench.Simulate(ctx, g.program, g.feeds, bench.SimulateOptions{Concurrency: 1})
	if err == nil {
		g.simulated = result.Latency
	}
	return err
}

func (g *gauge) time(ctx context.Context, duration time.Duration) error {
	result, err := bench.Run(ctx, g.program, g.feeds, bench.Options{Duration: duration})
	if err == nil {
		g.medians = append(g.medians, result.Latency.P50)
	}
	return err
}

// seconds is the cost of one operation, byte, launch or event. It goes by the lower quartile, since noise only slows a round.
func (g *gauge) seconds() float64 {
	slices.Sort(g.medians)
	return tick * g.medians[len(g.medians)/4] / g.simulated
}

// rounded keeps three digits, which is more than a measurement repeats.
func rounded(x float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64) // reads what it wrote
	return short
}
