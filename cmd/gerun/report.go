package main

import (
	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/cli/benchpage"
	"github.com/gerun/gerun/internal/cli/explain"
)

// reportFlags are the flags of bench and simulate that show where the time goes.
type reportFlags struct {
	page, trace outputFile
	log         explain.Log
}

func (f *reportFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.page.path, "report", "", "write a web page to `FILE.html`, with the figures, a timeline, the slowest nodes and the passes")
	flags.StringVar(&f.trace.path, "trace", "", "write the timeline of a typical run to `FILE`, in Chrome's trace format, for Perfetto")
}

// start opens the files, and asks the model for what they need. The caller defers discard.
func (f *reportFlags) start(model *modelFlags) error {
	if f.page.path != "" {
		model.extra = append(model.extra, gerun.ObservePasses(f.log.Observe))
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

func (f *reportFlags) wantsProfile() bool  { return f.page.path != "" }
func (f *reportFlags) wantsTimeline() bool { return f.page.path != "" || f.trace.path != "" }

func (f *reportFlags) write(report benchpage.Report) error {
	if err := f.trace.fill(report.Timeline.WriteChrome); err != nil {
		return err
	}
	report.Passes = f.log.Passes
	return f.page.fill(report.Write)
}
