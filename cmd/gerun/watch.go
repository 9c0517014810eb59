package main

import (
	"errors"
	"io"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/cli/compare"
	"github.com/gerun/gerun/internal/cli/nodevalues"
	"github.com/gerun/gerun/internal/timeline"
	"github.com/gerun/gerun/tensor"
)

// watchFlags are run's flags that look inside a run.
type watchFlags struct {
	trace, saveNodes outputFile
	compareNodes     string
	checkFinite      bool

	// options are for each step.
	options    []gerun.RunOption
	recorder   timeline.Recorder
	saved      *tensor.NPZWriter
	saving     error
	comparison nodevalues.Comparison
	finite     nodevalues.Finite
	// seen says that some value was computed.
	seen bool
}

func (f *watchFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.trace.path, "trace", "", "write the steps' timeline to `FILE`, in Chrome's trace format, for Perfetto")
	flags.StringVar(&f.saveNodes.path, "save-nodes", "", "write every node's value to an .npz `FILE`, under the model's names")
	flags.StringVar(&f.compareNodes, "compare-nodes", "", "fail with the first node that differs from its value in an .npz `FILE`, by --rtol and --atol")
	flags.BoolVar(&f.checkFinite, "check-finite", false, "fail with the first node that makes a NaN or an infinity")
}

// start opens the files, and asks the model for what they need. The caller defers discard.
func (f *watchFlags) start(model *modelFlags, tolerance compare.Tolerance) (err error) {
	f.comparison.Tolerance = tolerance
	if f.compareNodes != "" {
		f.comparison.Want, err = readArchive(f.compareNodes, model.limits.TensorBytes)
		if err != nil {
			return err
		}
	}
	if err := f.saveNodes.create(); err != nil {
		return err
	}
	if f.saveNodes.file != nil {
		f.saved = tensor.NewNPZWriter(f.saveNodes.file)
	}
	if f.saved != nil || f.compareNodes != "" || f.checkFinite {
		model.extra = append(model.extra, gerun.KeepValues())
		f.options = append(f.options, gerun.WatchValues(f.value))
	}
	if f.trace.path != "" {
		f.options = append(f.options, gerun.Observe(f.recorder.Observer()))
	}
	return f.trace.create()
}

// saves reports whether there is a file to complete after a failure.
func (f *watchFlags) saves() bool { return f.trace.path != "" || f.saveNodes.path != "" }

func (f *watchFlags) discard() {
	f.trace.discard()
	f.saveNodes.discard()
}

func (f *watchFlags) value(v gerun.Value) {
	f.seen = true
	if f.saved != nil && f.saving == nil {
		f.saving = inFile(f.saveNodes.path, f.saved.Add(v.Name, v.Tensor))
	}
	if f.compareNodes != "" {
		f.comparison.Watch(v)
	}
	if f.checkFinite {
		f.finite.Watch(v)
	}
}

// finish saves and judges what was seen, even of a run that failed.
func (f *watchFlags) finish(c console, succeeded bool) error {
	run := f.recorder.Timeline()
	if !succeeded && !f.seen && len(run.Spans) == 0 {
		return nil
	}
	if run.Dropped > 0 {
		c.say("warning: the trace has the first %d tasks and messages, and not the other %d", timeline.MostEntries, run.Dropped)
	}
	if f.saving == nil {
		f.saving = f.saveNodes.fill(func(io.Writer) error { return f.saved.Close() })
	}
	err := errors.Join(f.trace.fill(run.WriteChrome), f.saving, f.finite.Err())
	if tally := &f.comparison; f.compareNodes != "" && (succeeded || tally.Compared > 0) {
		if differs := tally.Err(); differs != nil {
			return errors.Join(err, inFile(f.compareNodes, differs))
		}
		c.say("%d values match %s; %d were computed that it lacks, and it has %d others",
			tally.Compared, f.compareNodes, tally.Unmatched, len(tally.Want)-tally.Compared)
	}
	return err
}
