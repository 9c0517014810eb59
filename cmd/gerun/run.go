package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/feed"
	"github.com/gerun/gerun/internal/result"
)

type runFlags struct {
	sessionFlags
	output  outputFlags
	batch   batchFlags
	watch   watchFlags
	steps   string
	last    bool
	timeout time.Duration
}

func runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run MODEL",
		Short: "Run a model once, in batches, or for many steps",
		Example: `  gerun run model.onnx --input cat.jpg --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225 --top 5 --labels labels.txt
  gerun run model.pb --input x=x.npy --input 'sizes=[2,3]' --output y --json
  gerun run model.onnx --input large.npy --batch 64 --save results.npz
  gerun run model.onnx --rows - --batch 64 --on-error skip < rows.jsonl > results.jsonl
  gerun run model.onnx --input inputs.npz --expect outputs.npz --atol 1e-4
  gerun run model.onnx --input inputs.npz --check-finite --save-nodes nodes.npz --trace trace.json
  gerun run model.onnx --input inputs.npz --compare-nodes nodes.npz
  gerun run train.pb --init init --target train --output loss --steps all --last --save-variables trained.npz`,
		Args: oneModel,
		RunE: func(command *cobra.Command, args []string) error {
			if err := f.check(command); err != nil {
				return err
			}
			c := console{command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr()}
			return f.watched(c.stderr, func() error { return f.run(command.Context(), args[0], c) })
		},
	}
	flags := command.Flags()
	f.register(flags)
	f.output.register(flags)
	f.batch.register(flags)
	f.watch.register(flags)
	flags.StringVar(&f.steps, "steps", "", "run `N` steps, or \"all\": until the model's iterator ends")
	flags.BoolVar(&f.last, "last", false, "keep only the last step's outputs")
	flags.DurationVar(&f.timeout, "timeout", 0, "give up after this long, such as 30s, and save no results")
	return command
}

// console is the standard streams.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// check refuses flags that do not go together.
func (f *runFlags) check(command *cobra.Command) error {
	set := command.Flags().Changed
	for _, pair := range [][2]string{{"last", "steps"}, {"id", "rows"}, {"on-error", "rows"}} {
		if set(pair[0]) && !set(pair[1]) {
			return usagef("--%s needs --%s", pair[0], pair[1])
		}
	}
	f.inBatches, f.batch.needsID = set("batch") || set("rows"), set("id")
	switch {
	case (set("rtol") || set("atol")) && !set("expect") && !set("compare-nodes"):
		return usagef("--rtol and --atol need --expect or --compare-nodes")
	case f.timeout < 0:
		return usagef("--timeout cannot be negative")
	case f.batch.size < 1:
		return usagef("--batch must be at least 1")
	case f.inBatches && set("steps"):
		return usagef("--steps does not go with --batch or --rows, which run a step for each batch")
	case !f.inBatches && set("batch-axis"):
		return usagef("--batch-axis needs --batch or --rows")
	}
	return f.output.check(set)
}

const allSteps = math.MaxInt

func (f *runFlags) stepCount() (int, error) {
	switch f.steps {
	case "":
		return 1, nil
	case "all":
		return allSteps, nil
	}
	count, err := strconv.Atoi(f.steps)
	if err != nil || count < 0 {
		return 0, usagef("--steps takes a count or \"all\", not %q", f.steps)
	}
	return count, nil
}

// job is a run under way.
type job struct {
	*opened
	console
	outputs *outputs
	stop    *stopper
	// options are for every step.
	options []gerun.RunOption
}

func (f *runFlags) run(ctx context.Context, file string, c console) (err error) {
	count, err := f.stepCount()
	if err != nil {
		return err
	}
	ctx, stop := newStopper(ctx, f.timeout, c.stderr)
	defer func() { err = stop.end(err) }()
	j := &job{console: c, stop: stop, options: f.watch.options}
	if j.opened, err = f.open(ctx, file); err != nil {
		return err
	}
	defer j.program.Close()
	if count == allSteps && !j.program.Plan().Ends {
		return usagef("--steps all would never end, since these outputs and targets read no iterator; give a count")
	}
	if f.batch.rows == "" {
		if err := feed.Missing(feed.Unfed(j.program.Plan().Inputs, j.sources)); err != nil {
			return err
		}
	}
	if j.outputs, err = f.output.open(c, f.batch, f.limits); err != nil {
		return err
	}
	defer j.outputs.discard()

	if f.inBatches {
		err = f.batch.run(ctx, j, f.limits)
	} else {
		err = f.runSteps(ctx, j, count)
	}
	if err == nil {
		err = j.outputs.commit(j.session)
	}
	if err != nil || stop.asked() {
		return err
	}
	return j.outputs.verdict()
}

func (f *runFlags) runSteps(ctx context.Context, j *job, count int) error {
	if err := j.session.Initialise(ctx, j.feeds); err != nil {
		return err
	}
	if f.steps == "" {
		results, err := j.session.Run(ctx, j.feeds, j.options...)
		if err != nil {
			return err
		}
		return j.outputs.Add(result.Step(result.Once, results))
	}
	j.stop.finishStepFirst()
	bar := j.progress(count, "steps", j.outputs.printing && !f.last)
	defer bar.clear()
	var last *result.Part
	for step := 0; step < count && !j.stop.asked(); step++ {
		results, err := j.session.Run(ctx, j.feeds, j.options...)
		if errors.Is(err, gerun.ErrEndOfSequence) {
			break
		}
		if err != nil {
			return fmt.Errorf("step %d: %w", step, err)
		}
		if part := result.Step(step, results); f.last {
			last = &part
		} else if err := j.outputs.Add(part); err != nil {
			return err
		}
		bar.add(1)
	}
	if bar.clear(); last != nil {
		return j.outputs.Add(*last)
	}
	return nil
}
