package main

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/bench"
	"github.com/gerun/gerun/internal/cli/baseline"
	"github.com/gerun/gerun/internal/cli/benchpage"
	"github.com/gerun/gerun/internal/timeline"
	"github.com/gerun/gerun/streams"
)

type simulateFlags struct {
	sessionFlags
	report  reportFlags
	gate    gateFlags
	options bench.SimulateOptions
	sweep   []int
	json    bool
}

func simulateCommand(c console) *cobra.Command {
	var f simulateFlags
	command := &cobra.Command{
		Use:   "simulate MODEL --device FILE",
		Short: "Time a model's steps on a described device, in virtual time",
		Long: "Time a model's steps on a described device. The model runs for real, and its kernels and messages are then timed\n" +
			"in virtual time, so the figures are the same on every host. Inputs that are not given are made up.",
		Example: `  gerun simulate model.onnx --device accelerator.json --shape image=1,3,224,224
  gerun simulate model.onnx --device accelerator.json --sweep 1,2,4,8 --report report.html
  gerun simulate model.onnx --device accelerator.json --json > baseline.json
  gerun simulate model.onnx --device accelerator.json --baseline baseline.json`,
		Args: oneModel,
	}
	flags := command.Flags()
	f.register(flags)
	f.shapes.register(flags)
	f.report.register(flags)
	f.gate.register(flags)
	flags.IntVar(&f.options.Runs, "runs", 1, "average `N` steps, for a model whose steps differ")
	flags.IntVar(&f.options.Warmup, "warmup", 0, "run `N` steps before those")
	flags.IntVar(&f.options.Concurrency, "concurrency", 0, "pipeline up to `N` steps at once (default: two more than twice the devices)")
	flags.IntSliceVar(&f.sweep, "sweep", nil, "also simulate with each of these numbers of streams, `N,...`")
	flags.BoolVar(&f.options.Profile, "profile", false, "list the virtual time of each op and each node")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	flags.Duration("duration", 0, "a `DURATION` as for bench, which changes nothing here")
	flags.Int("rounds", 0, "`N` as for bench, which changes nothing here")
	flags.Lookup("device").Usage = "a JSON `FILE` that describes the device, such as gerun calibrate writes; flags override it"
	flags.Lookup("streams").Usage = "at most `N` compute streams on each device (default: one for each compute unit)"
	return define(command, c, f.run)
}

func (f *simulateFlags) run(ctx context.Context, in invocation) error {
	if err := f.check(); err != nil {
		return err
	}
	before, err := readBaseline(&f.gate, in, baseline.ReadSimulated)
	if err != nil {
		return err
	}
	defer f.report.discard()
	if err := f.report.start(&f.modelFlags); err != nil {
		return err
	}
	o, err := f.open(ctx, in)
	if err != nil {
		return err
	}
	defer o.program.Close()
	if err := f.shapes.makeUp(o, f.limits, in.console); err != nil {
		return err
	}
	var step timeline.Recorder
	record, err := f.simulate(ctx, o, &step)
	if err != nil {
		return err
	}
	if record.Latency == 0 {
		in.say("warning: a step takes no time on %s; give it costs, such as unit_flops_per_second", f.device.file)
	}
	if before != nil {
		record.Baseline, err = record.Compare(before)
		if err != nil {
			return inFile(f.gate.baseline, err)
		}
	}
	if err := in.filesWith(o.program).check(); err != nil {
		return err
	}
	if err := f.report.write(benchpage.Report{Model: in.args[0], Simulated: record, Timeline: step.Timeline()}); err != nil {
		return err
	}
	if !f.options.Profile {
		record.Profile = nil
	}
	if err := in.report(f.json, record, func(w io.Writer) { printSimulated(w, record) }); err != nil {
		return err
	}
	return f.judge(record.Baseline)
}

func (f *simulateFlags) check() error {
	switch o := f.options; {
	case f.device.file == "":
		return usagef("give the device to simulate with --device FILE; gerun calibrate describes this machine")
	case o.Runs < 0 || o.Warmup < 0 || o.Concurrency < 0:
		return usagef("--runs, --warmup and --concurrency cannot be negative")
	case len(f.sweep) > 0 && slices.Min(f.sweep) < 1:
		return usagef("each number of streams in --sweep must be at least 1")
	}
	return nil
}

func (f *simulateFlags) simulate(ctx context.Context, o *opened, step *timeline.Recorder) (*baseline.Simulated, error) {
	options, spec := f.options, o.program.Device().Spec()
	options.Variables, options.Profile = o.variables, options.Profile || f.report.wantsProfile()
	if f.report.wantsTimeline() {
		options.Observer = step.Observer()
	}
	result, err := bench.Simulate(ctx, o.program, o.feeds, options)
	if err != nil {
		return nil, err
	}
	record := baseline.NewSimulated(spec, baseline.DescribeWork(o.program, o.feeds, f.targets), result)

	log := f.report.log // the page shows the passes once
	defer func() { f.report.log = log }()
	compile := func(on *streams.Device) (*gerun.Program, error) {
		model, err := f.load(o.file)
		if err != nil {
			return nil, err
		}
		return model.Compile(ctx, append(slices.Clip(o.options), gerun.On(on), gerun.Metrics(nil, ""))...)
	}
	sweep, err := bench.SweepStreams(ctx, spec, f.sweep, compile, o.feeds, options)
	for i, point := range sweep {
		record.AddPoint(f.sweep[i], point)
	}
	return record, err
}

func (f *simulateFlags) judge(c *baseline.Changes) error {
	switch {
	case c == nil:
	case !f.gate.allows(c.Latency):
		return f.gate.refuse(c.Latency, "slower")
	case !f.gate.allows(c.Pace):
		return f.gate.refuse(c.Pace, "slower in the pipeline")
	case !f.gate.allows(c.Memory):
		return f.gate.refuse(c.Memory, "more memory")
	}
	return nil
}
