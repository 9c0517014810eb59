package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/cli/feed"
	"github.com/gerun/gerun/internal/cli/journal"
	"github.com/gerun/gerun/internal/cli/result"
)

type runFlags struct {
	sessionFlags
	output      outputFlags
	batch       batchFlags
	watch       watchFlags
	carry       carryFlag
	steps       string
	last        bool
	restartData bool
}

func runCommand(c console) *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run MODEL",
		Short: "Run a model once, in batches, or for many steps",
		Example: `  gerun run model.onnx --input cat.jpg --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225 --top 5 --labels labels.txt
  gerun run model.pb --input x=x.npy --input 'sizes=[2,3]' --output y --json
  gerun run model.onnx --input large.npy --batch 64 --save results.npz
  gerun run model.onnx --rows - --batch 64 --on-error skip < rows.jsonl > results.jsonl
  gerun run model.onnx --input photos/ --fit crop --batch 16 --top 1 --csv
  gerun run model.onnx --rows customers.csv --batch 256 --save scores.csv --resume
  gerun run model.onnx --input inputs.npz --expect outputs.npz --atol 1e-4
  gerun run model.onnx --input inputs.npz --check-finite --save-nodes nodes.npz --trace trace.json
  gerun run model.onnx --input inputs.npz --compare-nodes nodes.npz
  gerun run train.pb --init init --target train --output loss --steps all --last --save-variables trained.npz`,
		Args: oneModel,
	}
	flags := command.Flags()
	f.register(flags)
	f.output.register(flags)
	f.batch.register(flags)
	f.watch.register(flags)
	f.carry.register(flags)
	f.device.workers.register(flags)
	flags.StringVar(&f.steps, "steps", "", "run `N` steps, or \"all\": until the model's iterator ends")
	flags.BoolVar(&f.last, "last", false, "keep only the last step's outputs")
	flags.BoolVar(&f.restartData, "restart-data", false, "with --load-variables, read the model's data from the start instead of going on")
	rememberTexts(flags)
	return define(command, c, f.run)
}

// check refuses flags that do not go together.
func (f *runFlags) check(given func(flag string) bool) error {
	set := func(flag string) bool { return given(flag) || flag == "rows" && f.batch.rows != "" }
	for _, pair := range [][2]string{{"last", "steps"}, {"restart-data", "load-variables"}, {"id", "rows"}, {"on-error", "rows"}, {"rows-format", "rows"}, {"resume", "save"}} {
		if set(pair[0]) && !set(pair[1]) {
			return usagef("--%s needs --%s", pair[0], pair[1])
		}
	}
	for _, flag := range []string{"save-nodes", "compare-nodes", "check-finite"} {
		if set(flag) && set("workers") {
			return usagef("--%s does not go with --workers, which do not send back the values of single nodes", flag)
		}
	}
	f.inBatches, f.batch.needsID = set("batch") || set("rows"), set("id")
	switch {
	case (set("rtol") || set("atol")) && !set("expect") && !set("compare-nodes"):
		return usagef("--rtol and --atol need --expect or --compare-nodes")
	case f.batch.size < 1:
		return usagef("--batch must be at least 1")
	case f.inBatches && set("steps"):
		return usagef("--steps does not go with --batch, --rows or a folder, which run a step for each batch")
	case !f.inBatches && f.batch.resume:
		return usagef("--resume needs --batch or --rows")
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
	invocation
	outputs *outputs
	// options are for every step.
	options []gerun.RunOption
	// done counts the batches, which the journal keeps if the run can be resumed.
	done    journal.Progress
	journal *journal.Journal
}

func (f *runFlags) run(ctx context.Context, in invocation) error {
	if err := f.takeFolder(); err != nil {
		return err
	}
	if err := f.check(in.given); err != nil {
		return err
	}
	count, err := f.stepCount()
	if err != nil {
		return err
	}
	f.extra = append(f.extra, f.carry.options(f.outputs)...)
	defer f.watch.discard()
	if err := f.watch.start(&f.modelFlags, f.output.tolerance); err != nil {
		return err
	}
	err = in.stop.explain(f.runModel(ctx, &job{invocation: in, options: f.watch.options}, count))
	return errors.Join(err, f.watch.finish(in.console, err == nil))
}

func (f *runFlags) runModel(ctx context.Context, j *job, count int) (err error) {
	j.opened, err = f.open(ctx, j.invocation)
	if err != nil {
		return err
	}
	defer j.program.Close()
	if count == allSteps && !j.program.Plan().Ends {
		return usagef("--steps all would never end, since these outputs and targets read no iterator; give a count")
	}
	if f.batch.rows == "" {
		if err := feed.Missing(f.unfed(j)); err != nil {
			return err
		}
	}
	if err := f.resumeData(j); err != nil {
		return err
	}
	j.outputs, err = f.output.open(quietAfterSignal{j.stdout, j.stop}, j.program, f.batch, f.limits)
	if err != nil {
		return err
	}
	defer j.outputs.discard()
	if err := f.openJournal(j); err != nil {
		return err
	}
	defer func() { closeJournal(j.console, j.journal, f.output.save, j.done, j.outputs.complete) }()

	j.stop.saving.Store(f.watch.saves())
	if f.inBatches {
		err = f.runBatches(ctx, j)
	} else {
		err = f.runSteps(ctx, j, count)
	}
	// Only now is it known which data files the model reads.
	if overwrite := j.filesWith(j.program).check(); overwrite != nil {
		f.watch.discard()
		return overwrite
	}
	if err == nil {
		err = f.saveResults(ctx, j)
	}
	if err != nil || j.stop.asked() {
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
	j.stop.stepping.Store(true)
	bar := j.progress(count, "steps", j.outputs.printing() && !f.last)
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
		if step == 0 {
			j.feeds = f.carry.withoutStarts(j.feeds)
		}
		if part := result.Step(step, results); f.last {
			last = &part
		} else if err := j.outputs.Add(part); err != nil {
			return err
		}
		bar.add(1)
	}
	bar.clear()
	if last != nil {
		return j.outputs.Add(*last)
	}
	return nil
}
