package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/cli/feed"
)

// rowsName is what messages call the source of the rows.
func (f *batchFlags) rowsName() string {
	if f.rows == "-" {
		return "standard input"
	}
	return f.rows
}

// runRows runs the batches of --rows.
func (f *runFlags) runRows(ctx context.Context, j *job, b *feed.Batcher) (err error) {
	b.Whole, err = readAll(j.sources)
	if err != nil {
		return err
	}
	if info, err := os.Stat(f.batch.rows); err == nil && info.IsDir() {
		return f.runFolder(ctx, j, b)
	}
	reader := j.stdin
	if f.batch.rows != "-" {
		file, err := os.Open(f.batch.rows)
		if err != nil {
			return err
		}
		defer file.Close()
		reader = file
	}
	return f.runRecords(ctx, j, b, f.records(reader), f.unfed(j), allSteps)
}

// runRecords runs a source that gives the inputs a row at a time. The number of rows may be allSteps.
func (f *runFlags) runRecords(ctx context.Context, j *job, b *feed.Batcher, source feed.Records, inputs []gerun.Input, rowCount int) error {
	schema := feed.Schema{Inputs: inputs, ID: f.batch.id, NeedsID: f.batch.needsID, Limits: f.limits}
	batches, err := b.Records(j.stop.nextSteps, source, schema)
	if err != nil {
		return err
	}
	if err := f.batch.deliver(ctx, j, b.Run(ctx, f.mapper(j, b.Whole), batches), rowCount); err != nil {
		return err
	}
	if j.done.Skipped > 0 && j.done.Rows == 0 && !j.stop.asked() {
		return fmt.Errorf("%s: every row is bad, so there are no results", f.batch.rowsName())
	}
	if j.done.Skipped > 0 {
		j.say("rows skipped: %d", j.done.Skipped)
	}
	return nil
}

// records reads rows in the format that --rows-format or the file's name gives.
func (f *runFlags) records(reader io.Reader) feed.Records {
	source := feed.JSONLines(reader)
	switch format := cmp.Or(f.batch.rowsFormat, strings.TrimPrefix(strings.ToLower(filepath.Ext(f.batch.rows)), ".")); format {
	case "csv", "tsv":
		source = feed.Table(reader, format == "tsv", f.tables)
	}
	if file, ok := reader.(*os.File); ok {
		info, err := file.Stat()
		source.Live = err != nil || !info.Mode().IsRegular()
	}
	return source
}

func (f *batchFlags) setRowsFormat(flag string) error {
	if flag != "jsonl" && flag != "csv" && flag != "tsv" {
		return errors.New("write jsonl, csv or tsv")
	}
	f.rowsFormat = flag
	return nil
}
