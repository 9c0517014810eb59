package feed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/tensor"
)

const (
	// pipeWait is how long the rows of a short batch wait on a pipe for more.
	pipeWait = 20 * time.Millisecond
	// mostDecodedAhead bounds the records that are decoded while a batch runs.
	mostDecodedAhead = 1024
)

// record is one row of each input, or the error in its place.
type record struct {
	// position is the line on which it starts, or its file's number in a folder. Both count from one.
	position int
	file     string // in a folder
	id       json.RawMessage
	feeds    gerun.Feeds
	err      error
}

// RowError is the fault of one row, after which the others can still run.
type RowError struct {
	// Place is the row's line or file.
	Place string
	Err   error
}

func (e *RowError) Error() string { return e.Place + ": " + e.Err.Error() }

func (e *RowError) Unwrap() error { return e.Err }

// fault returns an error as the record's own, or nil.
func (r record) fault(err error) error {
	switch {
	case err == nil:
		return nil
	case r.file != "":
		return &RowError{r.file, err}
	default:
		return &RowError{fmt.Sprintf("line %d", r.position), err}
	}
}

// Schema says what each record of a source has.
type Schema struct {
	// Inputs are those that the records give.
	Inputs []gerun.Input
	// ID names the field to pass through, and NeedsID makes a record without it an error.
	ID      string
	NeedsID bool
	// Limits bound a record as if it were a tensor.
	Limits limit.Limits

	axes  rows.Axes
	start int // records up to this position are not decoded
}

// Records is a source that is read one row at a time.
type Records struct {
	// Live says that it may keep one waiting, as a pipe does.
	Live bool
	read func(*Schema) iter.Seq[record]
}

// Records yields batches of rows that have the same shapes, until the source or ctx ends. A goroutine decodes
// ahead. It ends with the loop, or if it is then in the middle of a read, once the caller closes the reader.
func (b *Batcher) Records(ctx context.Context, source Records, schema Schema) (iter.Seq2[*Batch, error], error) {
	if len(schema.Inputs) == 0 {
		return nil, errors.New("no input is left for the rows")
	}
	schema.axes, schema.start, schema.Limits = rows.Axes{}, b.Start, schema.Limits.OrDefault()
	for _, input := range schema.Inputs {
		axis, err := b.axis(input.Name, input.Desc)
		if err != nil {
			return nil, err
		}
		schema.axes[input.Name] = axis
	}
	return func(yield func(*Batch, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		decoded := make(chan record, min(b.Size, mostDecodedAhead))
		go sendAll(ctx, source.read(&schema), decoded)
		b.gather(ctx, decoded, &schema, source.Live, yield)
	}, nil
}

func sendAll(ctx context.Context, records iter.Seq[record], to chan<- record) {
	defer close(to)
	for r := range records {
		select {
		case to <- r:
		case <-ctx.Done():
			return
		}
	}
}

// gather yields the records that it holds when they fill a batch, when the next cannot join them, or when a live source is slow.
func (b *Batcher) gather(ctx context.Context, decoded <-chan record, schema *Schema, live bool, yield func(*Batch, error) bool) {
	var held []record
	var deadline <-chan time.Time
	more := true
	flush := func() {
		if more && len(held) > 0 {
			more = yield(b.join(held))
		}
		held, deadline = nil, nil
	}
	for more {
		select {
		case <-ctx.Done():
			return
		case <-deadline:
			flush()
		case r, open := <-decoded:
			if !open || r.err != nil || len(held) > 0 && !schema.alike(held[0], r) {
				flush()
			}
			if !open || !more {
				return
			}
			if r.err != nil {
				more = yield(nil, r.err)
				continue
			}
			held = append(held, r)
			if len(held) == b.Size {
				flush()
			} else if live && deadline == nil {
				deadline = time.After(pipeWait)
			}
		}
	}
}

// alike reports whether two records can be in one batch.
func (s *Schema) alike(a, b record) bool {
	for name, t := range a.feeds {
		if axis := s.axes[name]; axis == rows.Whole || b.feeds[name] == nil || !rows.Alike(t, b.feeds[name], axis) {
			return false
		}
	}
	return len(a.feeds) == len(b.feeds)
}

func (b *Batcher) join(records []record) (*Batch, error) {
	batch := &Batch{Feeds: gerun.Feeds{}, Rows: len(records), End: records[len(records)-1].position, records: records}
	parts := make([]*tensor.Tensor, len(records))
	for name := range records[0].feeds {
		for i, r := range records {
			parts[i] = r.feeds[name]
		}
		joined, err := rows.Join(parts, b.Axes[name])
		if err != nil {
			return nil, err
		}
		batch.Feeds[name] = joined
	}
	return batch, b.pad(batch)
}

// rowDesc describes what one record gives an input.
func (s *Schema) rowDesc(input gerun.Input) graph.Desc {
	if axis := s.axes[input.Name]; input.Desc.Ranked && axis != rows.Whole {
		return graph.Describe(input.Desc.DType, rows.Without(input.Desc.Shape, axis)...)
	}
	return input.Desc
}

// asBatchOfOne gives a row its axis. A single value will do for a row of one element, such as a column of shape [N,1].
func (s *Schema) asBatchOfOne(t *tensor.Tensor, input gerun.Input) (*tensor.Tensor, error) {
	row, axis := s.rowDesc(input), s.axes[input.Name]
	t = withUnitAxes(t, row)
	switch {
	case axis == rows.Whole:
		return Fit(t, row)
	case row.Ranked && !row.Admits(t):
		return nil, fmt.Errorf("a row is %s, but this is %s", row, t)
	case axis > t.Rank():
		return nil, fmt.Errorf("rows of %s cannot be joined along axis %d", t, axis)
	}
	return t.Reshape(slices.Insert(slices.Clone(t.Shape()), axis, 1)...)
}
