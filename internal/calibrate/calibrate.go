// Package calibrate describes this machine as a device, by timing small graphs that each stress one cost.
package calibrate

import (
	"context"
	"strconv"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/bench"
	"github.com/gerun/gerun/streams"
)

// Measure returns the description of a real device, with a compute unit for each core. It measures for about that long.
func Measure(ctx context.Context, host streams.DeviceSpec, duration time.Duration) (streams.DeviceSpec, error) {
	m := meter{host: host, each: max(duration/4, 1)}
	units := host.Cores
	flop, err := m.cost(ctx, dense(), streams.DeviceSpec{ComputeUnits: units, UnitFLOPsPerSecond: 1 / tick, Streams: 1})
	if err != nil {
		return host, err
	}
	byteTime, err := m.cost(ctx, sweep(), streams.DeviceSpec{MemoryBytesPerSecond: 1 / tick, Streams: 1})
	if err != nil {
		return host, err
	}
	launch, err := m.cost(ctx, loop(), streams.DeviceSpec{LaunchSeconds: tick, Streams: 1})
	if err != nil {
		return host, err
	}
	event, err := m.cost(ctx, pingPong(), streams.DeviceSpec{EventSeconds: tick, Streams: 2})
	if err != nil {
		return host, err
	}
	return streams.DeviceSpec{
		Cores: units, NoSpin: host.NoSpin, ComputeUnits: units,
		UnitFLOPsPerSecond: rounded(1 / flop), MemoryBytesPerSecond: rounded(1 / byteTime),
		LaunchSeconds: rounded(launch), EventSeconds: rounded(event),
	}, nil
}

// tick is the seconds that a probe's description gives the thing that it counts.
const tick = 1e-6

type meter struct {
	host streams.DeviceSpec
	each time.Duration
}

// cost returns the seconds of one operation, byte, launch or event. The description gives that one thing a cost of a
// tick, so the probe's simulated time counts them, just as a later simulation will.
func (m meter) cost(ctx context.Context, p *probe, counting streams.DeviceSpec) (float64, error) {
	counting.Cores, counting.NoSpin = m.host.Cores, m.host.NoSpin
	on, err := streams.NewDevice(counting)
	if err != nil {
		return 0, err
	}
	program, err := gerun.FromGraph(p.Graph).Compile(ctx, gerun.On(on), gerun.Outputs(p.output))
	if err != nil {
		return 0, err
	}
	defer program.Close()
	counted, err := bench.Simulate(ctx, program, p.feeds, bench.SimulateOptions{Concurrency: 1})
	if err != nil || counted.Latency == 0 {
		return 0, err
	}
	measured, err := bench.Run(ctx, program, p.feeds, bench.Options{Duration: m.each, Warmup: 2})
	if err != nil {
		return 0, err
	}
	return tick * measured.Latency.P50 / counted.Latency, nil
}

// rounded keeps three digits, which is more than a measurement repeats.
func rounded(x float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64) // reads what it wrote
	return short
}
