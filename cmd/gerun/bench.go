package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun/bench"
	"github.com/gerun/gerun/internal/cli/baseline"
	"github.com/gerun/gerun/internal/cli/benchpage"
)

type benchFlags struct {
	sessionFlags
	report  reportFlags
	options bench.Options
	gate    gateFlags
	json    bool
}

func benchCommand(c console) *cobra.Command {
	f := benchFlags{gate: gateFlags{maxRegression: 10}}
	command := &cobra.Command{
		Use:   "bench MODEL",
		Short: "Time a model's steps",
		Long:  "Time a model's steps. Inputs that are not given are made up. --init runs once, and each timed run is one step.",
		Example: `  gerun bench model.onnx --shape image=1,3,224,224 --profile
  gerun bench model.pb --input inputs.npz --output y --duration 5s --threads 1
  gerun bench model.onnx --concurrency 8 --duration 1m --metrics-addr :9090
  gerun bench model.onnx --report report.html --trace trace.json --disable-pass ChainConvolutions
  gerun bench model.onnx --device slow-link.json
  gerun bench model.onnx --duration 10s --json > baseline.json
  gerun bench model.onnx --duration 10s --baseline baseline.json --max-regression 10%`,
		Args: oneModel,
	}
	flags := command.Flags()
	f.register(flags)
	f.shapes.register(flags)
	f.report.register(flags)
	flags.DurationVar(&f.options.Duration, "duration", 0, "measure for this `DURATION` (default: 1s, unless --runs is given)")
	flags.IntVar(&f.options.Runs, "runs", 0, "stop after `N` timed runs")
	flags.IntVar(&f.options.Warmup, "warmup", 3, "`N` runs of each session before the timed ones")
	flags.IntVar(&f.options.Concurrency, "concurrency", 1, "run `N` sessions at once")
	flags.IntVar(&f.options.Rounds, "rounds", 5, "cut the timed runs into `N` rounds, whose medians --baseline compares")
	flags.BoolVar(&f.options.Profile, "profile", false, "after the timed runs, time each op and each node")
	f.gate.register(flags)
	f.device.workers.register(flags)
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	return define(command, c, f.run)
}

func (f *benchFlags) run(ctx context.Context, in invocation) error {
	if err := f.check(); err != nil {
		return err
	}
	before, err := readBaseline(&f.gate, in, baseline.Read)
	if err != nil {
		return err
	}
	defer f.report.discard()
	if err := f.report.start(&f.modelFlags); err != nil {
		return err
	}
	profileAsked := f.options.Profile
	f.options.Profile = profileAsked || f.report.wantsProfile()
	o, err := f.open(ctx, in)
	if err != nil {
		return err
	}
	defer o.program.Close()
	if err := f.shapes.makeUp(o, f.limits, in.console); err != nil {
		return err
	}
	record, err := f.measure(ctx, o, before, in.console)
	if err != nil {
		return err
	}
	if err := in.filesWith(o.program).check(); err != nil {
		return err
	}
	if f.report.wantsTimeline() {
		run, err := benchpage.TypicalRun(ctx, o.program, o.feeds, o.variables)
		if err != nil {
			return err
		}
		if err := f.report.write(benchpage.Report{Model: in.args[0], Result: record, Timeline: run}); err != nil {
			return err
		}
	}
	if !profileAsked {
		record.Profile = nil
	}
	if err := in.report(f.json, record, func(w io.Writer) { printRecord(w, record) }); err != nil {
		return err
	}
	return f.judge(record.Baseline, in.console)
}

func (f *benchFlags) check() error {
	switch o := f.options; {
	case o.Duration < 0 || o.Runs < 0 || o.Warmup < 0:
		return usagef("--duration, --runs and --warmup cannot be negative")
	case o.Concurrency < 1 || o.Rounds < 1:
		return usagef("--concurrency and --rounds must be at least 1")
	}
	return nil
}

// measure runs the benchmark, unless it could not be compared with the one before. A regression must show in each of
// several measurements, since a host that is busy for a while slows every round of one.
func (f *benchFlags) measure(ctx context.Context, o *opened, before *baseline.Record, c console) (*baseline.Record, error) {
	const attempts = 3
	setup := baseline.Describe(o.program.Device().Spec(), baseline.DescribeWork(o.program, o.feeds, f.targets), f.options.Concurrency)
	setup.Workers = len(f.device.workers.addresses)
	if before != nil {
		if err := setup.CheckComparable(before.Setup); err != nil {
			return nil, inFile(f.gate.baseline, err)
		}
	}
	f.options.Variables = o.variables
	for attempt := 1; ; attempt++ {
		result, err := bench.Run(ctx, o.program, o.feeds, f.options)
		if err != nil {
			return nil, err
		}
		record := &baseline.Record{Setup: setup, Result: *result, Load: o.loading.Seconds() * 1000, Compile: o.compiling.Seconds() * 1000}
		if before == nil {
			return record, nil
		}
		record.Baseline = before.Compare(result)
		if attempt == attempts || f.gate.allows(record.Baseline.Least) {
			return record, nil
		}
		c.say("%.1f%% slower than the baseline; measuring again", 100*record.Baseline.Change)
	}
}

func (f *benchFlags) judge(change *baseline.Comparison, c console) error {
	switch {
	case change == nil || f.gate.allows(change.Change):
	case f.gate.allows(change.Least):
		c.say("warning: %.1f%% slower than %s, but the rounds vary too much to be sure; try a longer --duration", 100*change.Change, f.gate.baseline)
	default:
		return f.gate.refuse(change.Change, "slower")
	}
	return nil
}
