package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/atomicfile"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/cli/compare"
	"github.com/gerun/gerun/internal/cli/result"
)

// outputFlags say what becomes of a run's results.
type outputFlags struct {
	save, saveVariables string
	json, csv, tsv      bool
	top                 int
	labels, expect      string
	tolerance           compare.Tolerance
}

func (f *outputFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.save, "save", "", "write the outputs to an .npz, .npy, .jsonl, .csv or .tsv `FILE` instead of printing them")
	flags.StringVar(&f.saveVariables, "save-variables", "", "write the variables' final values to an .npz `FILE`, or to a TensorFlow checkpoint if it ends in .ckpt or .index")
	flags.BoolVar(&f.json, "json", false, "print all values as JSON: a line for each step, or for each row of a batch")
	flags.BoolVar(&f.csv, "csv", false, "print all values as CSV, with a line for each row")
	flags.BoolVar(&f.tsv, "tsv", false, "print all values as TSV, with a line for each row")
	flags.IntVar(&f.top, "top", 0, "show a classifier's `K` highest scores (default: 5 with --labels)")
	flags.StringVar(&f.labels, "labels", "", "name the classes from a `FILE` with one on each line, or a .json such as Hugging Face's config.json (default: the model's own)")
	flags.StringVar(&f.expect, "expect", "", "fail unless the outputs match the arrays in an .npz `FILE`")
	registerTolerance(flags, &f.tolerance, compare.Tolerance{Relative: 1e-4, Absolute: 1e-5})
}

func registerTolerance(flags *pflag.FlagSet, tolerance *compare.Tolerance, defaults compare.Tolerance) {
	flags.Float64Var(&tolerance.Relative, "rtol", defaults.Relative, "let a float be off by this `SHARE` of the expected one, plus --atol")
	flags.Float64Var(&tolerance.Absolute, "atol", defaults.Absolute, "let a float be off by this `AMOUNT`, plus --rtol")
}

func checkTolerance(tolerance compare.Tolerance) error {
	if valid := tolerance.Relative >= 0 && tolerance.Absolute >= 0; !valid {
		return usagef("a tolerance must be zero or more")
	}
	return nil
}

var saveFormats = []string{".npz", ".npy", ".jsonl", ".ndjson", ".json", ".csv", ".tsv"}

func (f *outputFlags) saveFormat() string {
	return cmp.Or(strings.ToLower(filepath.Ext(f.save)), ".npz")
}

func (f *outputFlags) check(set func(flag string) bool) error {
	if !slices.Contains(saveFormats, f.saveFormat()) {
		return usagef("--save writes .npz, .npy, .jsonl, .csv and .tsv files, not %s", f.saveFormat())
	}
	if f.json && (f.csv || f.tsv) || f.csv && f.tsv {
		return usagef("choose one of --json, --csv and --tsv")
	}
	if set("top") && f.top < 1 {
		return usagef("--top must be at least 1")
	}
	return checkTolerance(f.tolerance)
}

// outputs is everywhere that a run's results go. Its files are opened before the work, so that a bad path costs none.
type outputs struct {
	// kept are the sinks that need every row, also those of a run that this one resumes. The printer may be nil.
	kept    result.Sinks
	printer result.Sink
	// complete says that all results are saved.
	complete bool

	saved, variables *atomicfile.File
	arrays           *result.Arrays
	finish           func() error // completes what is saved
	expected         *result.Expected
	expectFile       string
	checkpoint       string // the prefix to save the variables under, in place of an archive
}

func (f *outputFlags) open(stdout io.Writer, program *gerun.Program, batch batchFlags, limits limit.Limits) (*outputs, error) {
	const labelledTop = 5
	o := &outputs{expectFile: f.expect}
	top := result.Top{K: f.top, Own: program.Classes}
	var err error
	if f.labels != "" {
		top.Labels, err = result.ReadLabels(f.labels, limits)
		if err != nil {
			return nil, inFile(f.labels, err)
		}
		top.K = cmp.Or(top.K, labelledTop)
	}
	if f.expect != "" {
		arrays, err := readArchive(f.expect, limits.TensorBytes)
		if err != nil {
			return nil, err
		}
		o.expected, err = result.Expect(arrays, f.tolerance)
		if err != nil {
			return nil, inFile(f.expect, err)
		}
		o.kept = append(o.kept, o.expected)
	}
	if err := f.create(o, top, batch.id); err != nil {
		o.discard()
		return nil, err
	}
	switch {
	case f.csv:
		o.printer = lineSink(".csv", stdout, top, batch.id)
	case f.tsv:
		o.printer = lineSink(".tsv", stdout, top, batch.id)
	case !f.json && f.save != "" && (top.K == 0 || o.arrays == nil): // the file has all that was asked for
	case f.json || batch.rows != "":
		o.printer = lineSink(".jsonl", stdout, top, batch.id)
	default:
		o.printer = result.Text{Writer: stdout, Top: top}
	}
	return o, nil
}

// lineSink writes a line for each row, in the format that a file's extension stands for.
func lineSink(extension string, w io.Writer, top result.Top, id string) result.Sink {
	switch extension {
	case ".csv":
		return &result.Table{Writer: w, Separator: ',', Top: top, ID: id}
	case ".tsv":
		return &result.Table{Writer: w, Separator: '\t', Top: top, ID: id}
	default:
		return result.JSON{Writer: w, Top: top, ID: id}
	}
}

func (f *outputFlags) create(o *outputs, top result.Top, id string) (err error) {
	if f.saveVariables != "" {
		// For a checkpoint, this file only proves before the work starts that the folder can be written.
		o.checkpoint = checkpointPrefix(f.saveVariables)
		o.variables, err = atomicfile.Create(checkpointFiles(f.saveVariables)[0])
		if err != nil {
			return err
		}
	}
	if f.save == "" {
		return nil
	}
	o.saved, err = atomicfile.Create(f.save)
	if err != nil {
		return err
	}
	switch f.saveFormat() {
	case ".npz":
		o.arrays = result.NewNPZ(o.saved, f.save, id)
	case ".npy":
		o.arrays = result.NewNPY(o.saved, f.save)
	default:
		buffered := bufio.NewWriter(o.saved)
		o.kept, o.finish = append(o.kept, lineSink(f.saveFormat(), buffered, top, id)), buffered.Flush
		return nil
	}
	o.kept, o.finish = append(o.kept, o.arrays), o.arrays.Finish
	return nil
}

// Add implements result.Sink.
func (o *outputs) Add(part result.Part) error {
	if err := o.kept.Add(part); err != nil || !o.printing() {
		return err
	}
	return o.printer.Add(part)
}

func (o *outputs) printing() bool { return o.printer != nil }

// dropSaved leaves the file of --save as it is.
func (o *outputs) dropSaved() {
	o.saved.Discard()
	o.saved = nil
}

// commit puts the files in their places, once both are complete, unless the run has been cancelled by then.
func (o *outputs) commit(ctx context.Context, program *gerun.Program, variables func() (gerun.Checkpoint, error)) error {
	var commits []func() error
	if o.saved != nil {
		if err := o.finish(); err != nil {
			return fmt.Errorf("--save: %w", err)
		}
		commits = append(commits, o.saved.Commit)
	}
	if o.variables != nil {
		state, err := variables()
		commit := o.variables.Commit
		if o.checkpoint != "" {
			commit = func() error { return program.WriteCheckpoint(o.checkpoint, state) }
		} else if err == nil {
			err = writeVariables(o.variables, state)
		}
		if err != nil {
			return fmt.Errorf("--save-variables: %w", err)
		}
		commits = append(commits, commit)
	}
	err := ctx.Err()
	if err != nil {
		return err
	}
	for _, commit := range commits {
		err = errors.Join(err, commit())
	}
	return err
}

// verdict tells whether the outputs were as expected.
func (o *outputs) verdict() error {
	if o.expected == nil {
		return nil
	}
	if err := o.expected.Err(); err != nil {
		return fmt.Errorf("the outputs differ from %s:\n%w", o.expectFile, err)
	}
	return nil
}

func (o *outputs) discard() {
	if o.arrays != nil {
		o.arrays.Discard()
	}
	for _, file := range []*atomicfile.File{o.saved, o.variables} {
		if file != nil {
			file.Discard()
		}
	}
}
