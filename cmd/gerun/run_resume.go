package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun/internal/cli/journal"
	"github.com/gerun/gerun/internal/cli/result"
	"github.com/gerun/gerun/internal/plan"
)

// mayDifferOnResume are the flags that leave the outputs' values alone.
var mayDifferOnResume = []string{
	"resume", "save", "on-error", "timeout", "json", "csv", "tsv", "top", "labels", "expect", "rtol", "atol",
	"threads", "streams", "no-spin", "device", "devices", "metrics-addr", "trace", "check-finite",
	"workers", "tls-dir", "worker-timeout", "driver-listen",
	"max-memory", "max-tensor-bytes", "max-nodes", "max-nesting",
}

// openJournal starts the journal of a run that saves its batches, or with --resume takes up that of the run before.
func (f *runFlags) openJournal(j *job) error {
	if !f.inBatches || f.output.save == "" {
		return nil
	}
	files := j.filesWith(j.program)
	if obstacle := f.whyNotResumable(j, files); obstacle != nil {
		if f.batch.resume {
			return usagef("--resume: %w", obstacle)
		}
		return nil
	}
	identity, err := identify(j.flags, files)
	if err != nil {
		return err
	}
	j.journal, j.done, err = takeUpJournal(j.console, f.output.save, identity, f.batch.resume, j.outputs.kept)
	return err
}

// takeUpJournal starts the journal for a file, or to resume hands the sink the batches that it has.
func takeUpJournal(c console, saved string, identity journal.Identity, resume bool, sink result.Sink) (_ *journal.Journal, done journal.Progress, err error) {
	opened, err := journal.Open(saved)
	if err != nil {
		return nil, done, err
	}
	if resume {
		done, err = opened.Resume(identity, sink)
	} else {
		err = opened.Begin(identity)
	}
	if err != nil {
		opened.Close()
		return nil, done, inFile(journal.Path(saved), err)
	}
	if done.Rows > 0 {
		c.say("resuming after %d rows", done.Rows)
	} else if opened.Found && !resume {
		c.say("starting again, although a run that stopped had left its progress; --resume goes on from there")
	}
	return opened, done, nil
}

// closeJournal keeps the journal, which may be nil, if a later run has something to go on from.
func closeJournal(c console, opened *journal.Journal, saved string, done journal.Progress, complete bool) {
	switch {
	case opened == nil:
	case complete || done.Rows == 0:
		opened.Remove()
	default:
		opened.Close()
		c.say("the first %d rows are kept in %s; add --resume to go on from there", done.Rows, journal.Path(saved))
	}
}

func (f *runFlags) whyNotResumable(j *job, files fileUses) error {
	if plan.Of(j.program.Plan().Executable).Changes || j.program.Plan().Ends || j.given("carry") {
		return errors.New("each batch of this run depends on the state that those before it left, which is not kept")
	}
	if f.batch.rows == "-" {
		return errors.New("standard input cannot be read again: give --rows a file")
	}
	for _, use := range files {
		if !use.written && use.info != nil && !use.info.Mode().IsRegular() && !use.info.IsDir() {
			return fmt.Errorf("%s cannot be read again, since it is not a regular file", use.path)
		}
	}
	return nil
}

// identify digests the model, the files and the flags that decide a run's outputs.
func identify(flags *pflag.FlagSet, files fileUses) (journal.Identity, error) {
	matters := func(flag string) bool { return !slices.Contains(mayDifferOnResume, strings.TrimPrefix(flag, "--")) }
	identity := journal.Identity{}
	flags.Visit(func(flag *pflag.Flag) {
		if matters(flag.Name) {
			identity.AddText("--"+flag.Name, flag.Value.String())
		}
	})
	var err error
	for _, use := range files {
		if !use.written && matters(use.by) && use.info != nil && use.info.Mode().IsRegular() {
			if use.by != theModel { // in a folder, a file's name is its id
				identity.AddText(use.by, use.path)
			}
			err = cmp.Or(err, identity.AddFile(use.by, use.path))
		}
	}
	return identity, err
}

// rememberTexts makes the flags that only call a function give their text as their value, as the others do.
func rememberTexts(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Type() == "func" {
			flag.Value = &rememberedValue{Value: flag.Value}
		}
	})
}

type rememberedValue struct {
	pflag.Value
	texts []string
}

func (v *rememberedValue) Set(text string) error {
	v.texts = append(v.texts, text)
	return v.Value.Set(text)
}

func (v *rememberedValue) String() string { return strings.Join(v.texts, " ") }
