package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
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
	// folderInput is the input that a folder of rows is for, if it was named.
	folderInput string
	rowsFormat  string
	resume      bool
}

func (f *batchFlags) register(flags *pflag.FlagSet) {
	f.axes = rows.Axes{}
	flags.IntVar(&f.size, "batch", 1, "run the inputs `N` rows at a time, and join the results")
	flags.Func("batch-axis", "where an input or output has its rows: `NAME=AXIS`, or NAME=whole (default: 0); repeat for more", f.setAxis)
	flags.StringVar(&f.rows, "rows", "", "read rows from a `FILE` of JSON Lines, CSV or TSV, a folder, or - for standard input, and print a line for each")
	flags.Func("rows-format", "what --rows holds, `jsonl|csv|tsv` (default: as its name says, or else jsonl)", f.setRowsFormat)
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

func (f *runFlags) runBatches(ctx context.Context, j *job) (err error) {
	plan := j.program.Plan()
	for name := range f.batch.axes {
		if !slices.ContainsFunc(plan.Inputs, func(in gerun.Input) bool { return in.Name == name }) &&
			!slices.ContainsFunc(j.sources, func(s *feed.Source) bool { return s.Name == name }) &&
			!slices.ContainsFunc(plan.Outputs, func(out graph.Output) bool { return out.Name == name }) {
			return usagef("--batch-axis: %q is neither an input nor an output", name)
		}
	}
	b := &feed.Batcher{Inputs: plan.Inputs, Whole: gerun.Feeds{}, Size: f.batch.size, Axes: f.batch.axes, Start: j.done.Position}
	for _, s := range j.sources {
		if f.carry.carriesTo(s.Name) {
			b.Axes[s.Name] = rows.Whole
		}
	}
	if f.batch.rows != "" {
		return f.runRows(ctx, j, b)
	}
	arrays, err := b.Arrays(j.sources)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, arrays.Close()) }()
	return f.batch.deliver(ctx, j, b.Run(ctx, f.mapper(j, b.Whole), arrays.All), arrays.Rows)
}

// batchesAhead is how many batches are read while another is computed.
const batchesAhead = 2

// mapper is what runs the batches, with the inputs that are the same for all.
func (f *runFlags) mapper(j *job, whole gerun.Feeds) feed.Mapper {
	options := append(slices.Clip(j.options), gerun.ReadAhead(batchesAhead))
	return func(ctx context.Context, batches iter.Seq2[gerun.Feeds, error]) iter.Seq2[gerun.Results, error] {
		if j.done.Batches > 0 { // it is called again for the rows of a batch that failed
			whole = f.carry.withoutStarts(whole)
		}
		return j.session.Map(ctx, whole, batches, options...)
	}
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
		case err != nil && f.rows != "" && ctx.Err() == nil:
			return inFile(f.rowsName(), err)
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
