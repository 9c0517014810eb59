package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/simulate"
	"github.com/gerun/gerun/internal/timeline"
	"github.com/gerun/gerun/streams"
)

// SimulateOptions say what to simulate. The zero value times a session's first step.
type SimulateOptions struct {
	// Runs is the number of steps to run and average. The default is one, which is enough unless the steps differ.
	Runs int
	// Warmup is the number of steps before those.
	Warmup int
	// Concurrency is the most steps under way at once, for StepsPerSecond. The default is two more than twice the devices.
	// Steps that change variables or carry tensors never overlap.
	Concurrency int
	// Variables are set before the first step.
	Variables gerun.Feeds
	// Profile asks for each node's virtual time.
	Profile bool
	// Observer is told of the first timed step's kernels, merges, transfers and messages, one call at a time, without their tensors.
	// Times count from the Unix epoch.
	Observer actors.Observer
	// Trace, if set, receives the same in Chrome's trace format.
	Trace io.Writer
}

// Simulate runs steps of a program for real, and times them in virtual time on the description of the program's device.
// The result depends on neither the host nor its load. It stops early if the model's data ends.
func Simulate(ctx context.Context, program *gerun.Program, feeds gerun.Feeds, options SimulateOptions) (*Simulation, error) {
	if min(options.Runs, options.Warmup, options.Concurrency) < 0 {
		return nil, errors.New("a simulation's counts cannot be negative")
	}
	spec := device.Spec(program.Device().Spec())
	b := &benchmark{program, feeds, Options{Runs: cmp.Or(options.Runs, 1), Warmup: options.Warmup, Variables: options.Variables}}
	steps, err := b.record(device.WithoutDelays(ctx), spec)
	if err != nil {
		return nil, err
	}
	if !simulate.Overlaps(steps[0].Plan) || carries(steps[0].Plan, feeds) {
		options.Concurrency = 1
	}
	var trace timeline.Recorder
	if options.Trace != nil {
		options.Observer = options.Observer.And(trace.Observer())
	}
	result, err := replay(ctx, spec, steps, options)
	if err != nil || options.Trace == nil {
		return result, err
	}
	return result, trace.Timeline().WriteChrome(options.Trace)
}

// SweepStreams simulates a model for each number of compute streams. It calls compile with a device of the description
// and that many streams, and closes the program. The options' Observer and Trace are not used.
func SweepStreams(
	ctx context.Context, spec streams.DeviceSpec, counts []int,
	compile func(*streams.Device) (*gerun.Program, error), feeds gerun.Feeds, options SimulateOptions,
) ([]*Simulation, error) {
	options.Observer, options.Trace = actors.Observer{}, nil
	with := func(count int) (*Simulation, error) {
		spec.Streams = count
		on, err := streams.NewDevice(spec)
		if err != nil {
			return nil, err
		}
		program, err := compile(on)
		if err != nil {
			return nil, err
		}
		defer program.Close()
		return Simulate(ctx, program, feeds, options)
	}
	var results []*Simulation
	for _, count := range counts {
		result, err := with(count)
		if err != nil {
			return nil, fmt.Errorf("with %d streams: %w", count, err)
		}
		results = append(results, result)
	}
	return results, nil
}

func (b *benchmark) record(ctx context.Context, spec device.Spec) ([]*simulate.Step, error) {
	session, err := b.warmSession(ctx)
	if err != nil {
		return nil, err
	}
	recorder := simulate.Recorder{Device: spec, Plan: b.program.Plan()}
	for range b.Runs {
		err := recorder.Record(ctx, func(ctx context.Context, observer actors.Observer) error {
			_, err := session.Run(ctx, b.feeds, gerun.Observe(observer))
			return err
		})
		switch {
		case err == nil:
		case !errors.Is(err, gerun.ErrEndOfSequence):
			return nil, err
		case len(recorder.Steps) == 0:
			return nil, endedEarly(b.Warmup)
		default:
			return recorder.Steps, nil
		}
	}
	return recorder.Steps, nil
}

// carries reports whether a step that has run got some input from the one before, since its feeds were too few.
func carries(plan *streams.Plan, feeds gerun.Feeds) bool {
	needed := 0
	for _, input := range plan.Inputs {
		if !input.Optional || feeds[input.Name] != nil {
			needed++
		}
	}
	return needed > len(feeds)
}

// replay times each step alone, and then all of them in a pipeline.
func replay(ctx context.Context, spec device.Spec, steps []*simulate.Step, options SimulateOptions) (*Simulation, error) {
	s := newSimulation(spec, steps[0].Plan, len(steps))
	profile := newProfiler()
	for i, step := range steps {
		observer := actors.Observer{Task: profile.record}
		if i == 0 {
			observer = observer.And(options.Observer)
		}
		outcome, peaks, err := step.Alone(ctx, spec, observer)
		if err != nil {
			return nil, err
		}
		s.addStep(spec, step, outcome, peaks)
	}
	if options.Profile {
		s.Profile = profile.summary(len(steps))
	}
	s.Concurrency = cmp.Or(options.Concurrency, 2*spec.Devices+2)
	pipelined, err := simulate.Pipeline(ctx, spec, steps, s.Concurrency)
	if err != nil {
		return nil, err
	}
	s.finish(spec, pipelined)
	return s, nil
}
