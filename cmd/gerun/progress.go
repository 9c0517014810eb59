package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows a bar once a run has turned out to be long. A nil one shows nothing.
type progress struct {
	bar    *progressbar.ProgressBar
	done   int
	showAt time.Time
	shown  bool
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progress returns nil unless standard error is a terminal that results are not scrolling over. The total may be allSteps.
func (c console) progress(total int, unit string, printing bool) *progress {
	if !isTerminal(c.stderr) || printing && isTerminal(c.stdout) {
		return nil
	}
	if total == allSteps {
		total = -1
	}
	bar := progressbar.NewOptions(total,
		progressbar.OptionSetWriter(c.stderr), progressbar.OptionThrottle(time.Second/10), progressbar.OptionSetWidth(30),
		progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString(unit),
		progressbar.OptionSetSpinnerChangeInterval(0))
	bar.StartWithoutRender()
	return &progress{bar: bar, showAt: time.Now().Add(time.Second / 2)}
}

func (p *progress) add(count int) {
	if p == nil {
		return
	}
	p.done += count
	if time.Now().After(p.showAt) {
		p.shown = p.bar.Set(p.done) == nil // a terminal that fails is no reason to stop the run
	}
}

// clear takes the bar off the screen, until the next step.
func (p *progress) clear() {
	if p != nil && p.shown {
		p.shown = p.bar.Clear() != nil
	}
}
