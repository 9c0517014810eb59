package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/cli/feed"
	"github.com/gerun/gerun/internal/cli/result"
	"github.com/gerun/gerun/internal/cli/rows"
)

// batchFlags say how to cut a large input into batches.
type batchFlags struct {
	size          int
	axes          rows.Axes
	rows, id      string
	needsID, skip bool
}

func (f *batchFlags) register(flags *pflag.FlagSet) {
	f.axes = rows.Axes{}
	flags.IntVar(&f.size, "batch", 1, "run the inputs `N` rows at a time, and join the results")
	flags.Func("batch-axis", "where an input or output has its rows: `NAME=AXIS`, or NAME=whole (default: 0); repeat for more", f.setAxis)
	flags.StringVar(&f.rows, "rows", "", "read rows from a `FILE` of JSON Lines, or - for standard input, and print a line for each")
	flags.StringVar(&f.id, "id", "id", "the `FIELD` of each row to pass through to its result")
	flags.Func("on-error", "at a bad row, `stop|skip` (default: stop)", func(flag string) error {
		if f.skip = flag == "skip"; !f.skip && flag != "stop" {
			return errors.New("write stop or skip")
		}
		return nil
	})
}

func (f *batchFlags) setAxis(flag string) error {
	name, value := cutName(flag)
	axis, err := strconv.Atoi(value)
	switch {
	case name != "" && value == "whole":
		f.axes[name] = rows.Whole
	case name != "" && err == nil && axis >= 0:
		f.axes[name] = axis
	default:
		return errors.New("write NAME=whole, or NAME=AXIS with an axis from 0")
	}
	return nil
}

func (f *batchFlags) run(ctx context.Context, j *job, limits limit.Limits) (err error) {
	plan := j.program.Plan()
	for name := range f.axes {
		if !slices.ContainsFunc(plan.Inputs, func(in gerun.Input) bool { return in.Name == name }) &&
			!slices.ContainsFunc(j.sources, func(s *feed.Source) bool { return s.Name == name }) &&
			!slices.ContainsFunc(plan.Outputs, func(out graph.Output) bool { return out.Name == name }) {
			return usagef("--batch-axis: %q is neither an input nor an output", name)
		}
	}
	b := &feed.Batcher{Session: j.session, Options: j.options, Inputs: plan.Inputs, Whole: gerun.Feeds{}, Size: f.size, Axes: f.axes}
	if f.rows != "" {
		return f.runLines(ctx, j, b, limits)
	}
	arrays, err := b.Arrays(j.sources)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, arrays.Close()) }()
	return f.runBatches(ctx, j, b, arrays.All, j.progress(arrays.Rows, "rows", j.outputs.printing))
}

func (f *batchFlags) runLines(ctx context.Context, j *job, b *feed.Batcher, limits limit.Limits) (err error) {
	if b.Whole, err = readAll(j.sources); err != nil {
		return err
	}
	lines := feed.Lines{
		Reader: j.stdin, Inputs: feed.Unfed(b.Inputs, j.sources), ID: f.id, NeedsID: f.needsID, Limits: limits,
	}
	name := "standard input"
	if f.rows != "-" {
		file, err := os.Open(f.rows)
		if err != nil {
			return err
		}
		defer file.Close()
		name, lines.Reader = f.rows, file
	}
	if file, ok := lines.Reader.(*os.File); ok {
		info, err := file.Stat()
		lines.Live = err != nil || !info.Mode().IsRegular()
	}
	batches, err := b.Lines(j.stop.gently, lines)
	if err != nil {
		return err
	}
	bar, skipped := j.progress(allSteps, "rows", j.outputs.printing), 0
	if f.skip {
		b.Skip = func(bad *feed.RowError) {
			bar.clear()
			j.say("%s: skipped %v", name, bad)
			skipped++
		}
	}
	err = f.runBatches(ctx, j, b, batches, bar)
	if _, ok := errors.AsType[*feed.RowError](err); ok {
		return fmt.Errorf("%s: %w (--on-error skip would go on)", name, err)
	}
	if skipped > 0 {
		j.say("rows skipped: %d", skipped)
	}
	return err
}

var errAskedToStop = errors.New("asked to stop")

func (f *batchFlags) runBatches(ctx context.Context, j *job, b *feed.Batcher, batches iter.Seq2[*feed.Batch, error], bar *progress) error {
	defer bar.clear()
	j.stop.stepping.Store(true)
	step, done := 0, 0
	err := b.Run(ctx, batches, func(batch *feed.Batch, fed int, results gerun.Results) error {
		part := result.Step(step, results)
		if err := part.SetRows(batch, done, fed, f.axes); err != nil {
			return err
		}
		step, done = step+1, done+batch.Rows
		bar.add(batch.Rows)
		if err := j.outputs.Add(part); err != nil || !j.stop.asked() {
			return err
		}
		return errAskedToStop
	})
	if errors.Is(err, errAskedToStop) {
		return nil
	}
	return err
}
