package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun/bench"
	"github.com/gerun/gerun/internal/cli/baseline"
)

type benchFlags struct {
	sessionFlags
	report        reportFlags
	options       bench.Options
	shapes        shapeFlag
	baseline      string
	maxRegression percentFlag
	json          bool
}

func benchCommand(c console) *cobra.Command {
	f := benchFlags{maxRegression: 10}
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
	flags.StringVar(&f.baseline, "baseline", "", "compare with the `FILE` that an earlier --json printed")
	flags.Var(&f.maxRegression, "max-regression", "fail if slower than the baseline by more than this `PERCENT`")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	return define(command, c, f.run)
}

func (f *benchFlags) run(ctx context.Context, in invocation) error {
	if err := f.check(in.given); err != nil {
		return err
	}
	before, err := f.readBaseline()
	if err != nil {
		return err
	}
	defer f.report.discard()
	if err := f.report.start(f); err != nil {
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
	record, err := f.measure(ctx, o, before)
	if err != nil {
		return err
	}
	if err := in.filesWith(o.model).check(); err != nil {
		return err
	}
	if err := f.report.write(ctx, in.args[0], o, record); err != nil {
		return err
	}
	if err := in.report(f.json, record, func(w io.Writer) { printRecord(w, record) }); err != nil {
		return err
	}
	return f.judge(record.Baseline)
}

func (f *benchFlags) check(set func(flag string) bool) error {
	switch o := f.options; {
	case set("max-regression") && f.baseline == "":
		return usagef("--max-regression needs a --baseline to compare with")
	case o.Duration < 0 || o.Runs < 0 || o.Warmup < 0:
		return usagef("--duration, --runs and --warmup cannot be negative")
	case o.Concurrency < 1 || o.Rounds < 1:
		return usagef("--concurrency and --rounds must be at least 1")
	}
	return nil
}

// readBaseline returns nil if there is none.
func (f *benchFlags) readBaseline() (*baseline.Record, error) {
	if f.baseline == "" {
		return nil, nil
	}
	file, err := os.Open(f.baseline)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	record, err := baseline.Read(file)
	return record, inFile(f.baseline, err)
}

// measure runs the benchmark, unless it could not be compared with the one before.
func (f *benchFlags) measure(ctx context.Context, o *opened, before *baseline.Record) (*baseline.Record, error) {
	setup := baseline.Describe(o.program.Device().Spec(), o.feeds, f.options.Concurrency)
	if before != nil {
		if err := setup.CheckComparable(before.Setup); err != nil {
			return nil, inFile(f.baseline, err)
		}
	}
	f.options.Variables = o.variables
	result, err := bench.Run(ctx, o.program, o.feeds, f.options)
	if err != nil {
		return nil, err
	}
	record := &baseline.Record{Setup: setup, Result: *result, Load: o.loading.Seconds() * 1000, Compile: o.compiling.Seconds() * 1000}
	if before != nil {
		record.Baseline = before.Compare(result)
	}
	return record, nil
}

func (f *benchFlags) judge(c *baseline.Comparison) error {
	if c == nil || 100*c.Change <= float64(f.maxRegression) {
		return nil
	}
	return fmt.Errorf("%.1f%% slower than %s, and --max-regression allows %s", 100*c.Change, f.baseline, &f.maxRegression)
}

// percentFlag insists on its sign, since 0.1 alone could mean a tenth or a thousandth.
type percentFlag float64

func (p *percentFlag) String() string { return fmt.Sprintf("%g%%", float64(*p)) }
func (p *percentFlag) Type() string   { return "percent" }

func (p *percentFlag) Set(flag string) error {
	number, marked := strings.CutSuffix(flag, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !marked || value < 0 || math.IsNaN(value) {
		return errors.New("write a percentage, such as 10%")
	}
	*p = percentFlag(value)
	return nil
}
