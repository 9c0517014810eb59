package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/cli/baseline"
	"github.com/gerun/gerun/internal/cli/benchpage"
	"github.com/gerun/gerun/internal/cli/explain"
)

// reportFlags are bench's flags that show where the time goes.
type reportFlags struct {
	page, trace outputFile
	log         explain.Log
	// profileAsked is false if only the page wants the profile.
	profileAsked bool
}

func (f *reportFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.page.path, "report", "", "write a web page to `FILE.html`, with the latencies, a timeline, the slowest nodes and the passes")
	flags.StringVar(&f.trace.path, "trace", "", "write the timeline of a typical run to `FILE`, in Chrome's trace format, for Perfetto")
}

// start opens the files, and asks the benchmark for what they need. The caller defers discard.
func (f *reportFlags) start(b *benchFlags) error {
	f.profileAsked = b.options.Profile
	if f.page.path != "" {
		b.options.Profile = true
		b.extra = append(b.extra, gerun.ObservePasses(f.log.Observe))
	}
	if err := f.page.create(); err != nil {
		return err
	}
	return f.trace.create()
}

func (f *reportFlags) discard() {
	f.page.discard()
	f.trace.discard()
}

func (f *reportFlags) write(ctx context.Context, model string, o *opened, record *baseline.Record) error {
	if f.page.path == "" && f.trace.path == "" {
		return nil
	}
	run, err := benchpage.TypicalRun(ctx, o.program, o.feeds, o.variables)
	if err != nil {
		return err
	}
	if err := f.trace.fill(run.WriteChrome); err != nil {
		return err
	}
	err = f.page.fill(benchpage.Report{Model: model, Result: record, Timeline: run, Passes: f.log.Passes}.Write)
	if !f.profileAsked {
		record.Profile = nil
	}
	return err
}
