package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gerun/gerun"
)

// saveResults puts the files in their places. Some of a run's rows never take the place of a file that may have all of them.
func (f *runFlags) saveResults(ctx context.Context, j *job) error {
	o, path, stopped := j.outputs, f.output.save, j.stop.asked()
	info, err := os.Stat(path)
	replaces := err == nil && info.Size() > 0
	switch {
	case !f.inBatches || path == "":
	case j.done.Rows == 0 && replaces && !stopped:
		return fmt.Errorf("there are no rows, so %s is left as it was", path)
	case stopped && (j.done.Rows == 0 || replaces && j.journal != nil):
		j.say("stopped after %d rows, so %s is not written", j.done.Rows, path)
		o.dropSaved()
	case stopped && replaces:
		path = unusedPartialName(path)
		o.saved.Rename(filepath.Base(path))
	}
	if err := o.commit(ctx, j.program, func() (gerun.Checkpoint, error) { return f.checkpoint(j.session) }); err != nil {
		return err
	}
	o.complete = !stopped
	if stopped && o.saved != nil && f.inBatches {
		j.say("%s is partial: it has only the first %d rows", path, j.done.Rows)
	} else if stopped && o.saved != nil {
		j.say("%s is partial: the run stopped before its last step", path)
	}
	return nil
}

// unusedPartialName turns out.npz into out.partial.npz, or if that is taken out.partial-2.npz, and so on.
func unusedPartialName(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	extension := filepath.Ext(path)
	stem := strings.TrimSuffix(path, extension) + ".partial"
	name := stem + extension
	for n := 2; ; n++ {
		if _, err := os.Lstat(name); err != nil {
			return name
		}
		name = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
}
