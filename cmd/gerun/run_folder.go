package main

import (
	"context"
	"slices"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/cli/feed"
	"github.com/gerun/gerun/internal/cli/rows"
)

// takeFolder makes a folder among the inputs the source of the rows.
func (f *runFlags) takeFolder() error {
	for _, flag := range f.inputs {
		name, folder, ok := feed.FolderIn(flag)
		if !ok {
			continue
		}
		if f.batch.rows != "" {
			return usagef("the rows can come from %s or from %s, but not from both", f.batch.rowsName(), folder)
		}
		f.batch.rows, f.batch.folderInput, f.folder = folder, name, flag
	}
	if f.batch.folderInput != "" {
		f.extra = append(f.extra, gerun.Inputs(f.batch.folderInput))
	}
	return nil
}

// runFolder runs the files of a folder as rows.
func (f *runFlags) runFolder(ctx context.Context, j *job, b *feed.Batcher) error {
	folder, err := feed.ListFolder(f.batch.rows)
	if err != nil {
		return inFile(f.batch.rows, err)
	}
	if len(folder.Others) > 0 {
		j.say("%s: files left out, as neither pictures nor sounds: %d, such as %s", f.batch.rows, len(folder.Others), folder.Others[0])
	}
	unfed := f.unfed(j)
	input, err := feed.InputFor(f.batch.folderInput, f.batch.rows, unfed)
	if err != nil {
		return usageError{err}
	}
	if err := feed.Missing(slices.DeleteFunc(unfed, func(other gerun.Input) bool { return other.Name == input.Name })); err != nil {
		return err
	}
	if _, named := b.Axes[input.Name]; !named && !folder.Batched(input.Desc) {
		// Each file is then a run of its own, and all of each output is its result.
		b.Axes[input.Name] = rows.Whole
		for _, output := range j.program.Plan().Outputs {
			if _, named := b.Axes[output.Name]; !named {
				b.Axes[output.Name] = rows.Whole
			}
		}
	}
	source := j.parser.Records(folder)
	return f.runRecords(ctx, j, b, source, []gerun.Input{input}, len(folder.Files))
}
