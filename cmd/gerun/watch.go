package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/nodevalues"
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

// watched does a run's work with all that its flags ask to see. What was seen of a failed run is saved too.
func (f *runFlags) watched(stderr io.Writer, work func() error) error {
	w := &f.watch
	for _, own := range []string{w.trace.path, w.saveNodes.path} {
		if err := errors.Join(distinctFiles(own, f.output.save), distinctFiles(own, f.output.saveVariables)); err != nil {
			return err
		}
	}
	defer func() {
		w.trace.discard()
		w.saveNodes.discard()
	}()
	w.comparison.Compare = f.output.tolerance.Check
	if err := w.start(&f.modelFlags); err != nil {
		return err
	}
	err := work()
	if err != nil && !w.seen && len(w.recorder.Timeline().Spans) == 0 {
		return err
	}
	return errors.Join(err, w.finish(stderr, err == nil))
}

func (f *watchFlags) start(model *modelFlags) (err error) {
	if err := distinctFiles(f.trace.path, f.saveNodes.path, f.compareNodes); err != nil {
		return err
	}
	if f.compareNodes != "" {
		if f.comparison.Want, err = readArchive(f.compareNodes, model.limits.TensorBytes); err != nil {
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

func (f *watchFlags) finish(stderr io.Writer, succeeded bool) error {
	run := f.recorder.Timeline()
	if run.Dropped > 0 {
		fmt.Fprintf(stderr, "gerun: warning: the trace has the first %d tasks and messages, and not the other %d\n", timeline.MostEntries, run.Dropped)
	}
	if f.saving == nil {
		f.saving = f.saveNodes.fill(func(io.Writer) error { return f.saved.Close() })
	}
	err := errors.Join(f.trace.fill(run.WriteChrome), f.saving, f.finite.Err())
	if c := &f.comparison; f.compareNodes != "" && (succeeded || c.Compared > 0) {
		if differs := c.Err(); differs != nil {
			return errors.Join(err, inFile(f.compareNodes, differs))
		}
		fmt.Fprintf(stderr, "gerun: %d values match %s; %d were computed that it lacks, and it has %d others\n",
			c.Compared, f.compareNodes, c.Unmatched, len(c.Want)-c.Compared)
	}
	return err
}
