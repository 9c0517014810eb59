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
	resume        bool
}

func (f *batchFlags) register(flags *pflag.FlagSet) {
	f.axes = rows.Axes{}
	flags.IntVar(&f.size, "batch", 1, "run the inputs `N` rows at a time, and join the results")
	flags.Func("batch-axis", "where an input or output has its rows: `NAME=AXIS`, or NAME=whole (default: 0); repeat for more", f.setAxis)
	flags.StringVar(&f.rows, "rows", "", "read rows from a `FILE` of JSON Lines, or - for standard input, and print a line for each")
	flags.StringVar(&f.id, "id", "id", "the `FIELD` of each row to pass through to its result")
	flags.BoolVar(&f.resume, "resume", false, "go on after the last batch of a run with --save that was stopped or killed")
	flags.Func("on-error", "at a bad row, `stop|skip` (default: stop)", func(flag string) error {
		f.skip = flag == "skip"
		if !f.skip && flag != "stop" {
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
	b := &feed.Batcher{Inputs: plan.Inputs, Whole: gerun.Feeds{}, Size: f.size, Axes: f.axes, Start: j.done.Position}
	if f.rows != "" {
		return f.runRecords(ctx, j, b, limits)
	}
	arrays, err := b.Arrays(j.sources)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, arrays.Close()) }()
	return f.deliver(ctx, j, b.Run(ctx, j.mapper(b.Whole), arrays.All), arrays.Rows)
}

// mapper is what runs the batches, with the inputs that are the same for all.
func (j *job) mapper(whole gerun.Feeds) feed.Mapper {
	return func(ctx context.Context, batches iter.Seq2[gerun.Feeds, error]) iter.Seq2[gerun.Results, error] {
		return j.session.Map(ctx, whole, batches, j.options...)
	}
}

// rowsName is what messages call the source of the rows.
func (f *batchFlags) rowsName() string {
	if f.rows == "-" {
		return "standard input"
	}
	return f.rows
}

func (f *batchFlags) runRecords(ctx context.Context, j *job, b *feed.Batcher, limits limit.Limits) (err error) {
	b.Whole, err = readAll(j.sources)
	if err != nil {
		return err
	}
	reader := j.stdin
	if f.rows != "-" {
		file, err := os.Open(f.rows)
		if err != nil {
			return err
		}
		defer file.Close()
		reader = file
	}
	source := feed.JSONLines(reader)
	if file, ok := reader.(*os.File); ok {
		info, err := file.Stat()
		source.Live = err != nil || !info.Mode().IsRegular()
	}
	schema := feed.Schema{Inputs: feed.Unfed(b.Inputs, j.sources), ID: f.id, NeedsID: f.needsID, Limits: limits}
	batches, err := b.Records(j.stop.nextSteps, source, schema)
	if err != nil {
		return err
	}
	if err := f.deliver(ctx, j, b.Run(ctx, j.mapper(b.Whole), batches), allSteps); err != nil {
		return err
	}
	if j.done.Skipped > 0 && j.done.Rows == 0 && !j.stop.asked() {
		return fmt.Errorf("%s: every row is bad, so there are no results", f.rowsName())
	}
	if j.done.Skipped > 0 {
		j.say("rows skipped: %d", j.done.Skipped)
	}
	return nil
}

// deliver hands each batch's results to the outputs, until they end or a signal comes. The number of rows may be allSteps.
func (f *batchFlags) deliver(ctx context.Context, j *job, outcomes iter.Seq2[feed.Outcome, error], rowCount int) error {
	bar := j.progress(rowCount, "rows", j.outputs.printing())
	defer bar.clear()
	bar.add(j.done.Rows)
	j.stop.stepping.Store(true)
	for outcome, err := range outcomes {
		_, badRow := errors.AsType[*feed.RowError](err)
		switch {
		case badRow && f.skip:
			bar.clear()
			j.say("%s: skipped %v", f.rowsName(), err)
			j.done.Skipped++
		case badRow:
			return fmt.Errorf("%s: %w (--on-error skip would go on)", f.rowsName(), err)
		case err != nil:
			return err
		default:
			if err := j.addBatch(outcome, f.axes); err != nil {
				return err
			}
			bar.add(outcome.Rows)
		}
		if j.stop.asked() {
			break
		}
	}
	return ctx.Err()
}

func (j *job) addBatch(outcome feed.Outcome, axes rows.Axes) error {
	part := result.Step(j.done.Batches, outcome.Results)
	if err := part.SetRows(outcome.Batch, j.done.Rows, axes); err != nil {
		return err
	}
	if err := j.outputs.Add(part); err != nil {
		return err
	}
	j.done.Batches++
	j.done.Rows += outcome.Rows
	j.done.Position = outcome.End
	if j.journal == nil {
		return nil
	}
	return j.journal.Add(part, j.done)
}
