package feed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/internal/cli/rows"
)

// Batch is some rows of each input that is not fed whole.
type Batch struct {
	Feeds gerun.Feeds
	Rows  int
	// lines are what the batch was joined from, if it came as JSON Lines.
	lines []line
}

// IDs returns each row's id, which is nil if it has none. Rows of arrays have no list at all.
func (b *Batch) IDs() []json.RawMessage {
	var ids []json.RawMessage
	for _, l := range b.lines {
		ids = append(ids, l.id)
	}
	return ids
}

// RowError is the fault of one line, after which the others can still run.
type RowError struct {
	Line int
	Err  error
}

func (e *RowError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *RowError) Unwrap() error { return e.Err }

// Batcher runs a session on one batch after another.
type Batcher struct {
	Session *gerun.Session
	Options []gerun.RunOption
	// Inputs are those of the program, and Whole has the ones that are the same for every batch.
	Inputs []gerun.Input
	Whole  gerun.Feeds
	Size   int
	Axes   rows.Axes
	// Skip, if set, is told of each bad line, and the run goes on.
	Skip func(*RowError)
}

// axis returns the axis along which an input has its rows.
func (b *Batcher) axis(name string, desc graph.Desc) (int, error) {
	axis, named := b.Axes[name]
	switch {
	case axis == rows.Whole || !named && desc.Rank() == 0:
		return rows.Whole, nil
	case desc.Ranked && axis >= desc.Rank():
		return 0, fmt.Errorf("input %q is %s, which has no axis %d", name, desc, axis)
	case desc.Dim(axis) >= 0 && desc.Dim(axis) < b.Size:
		return 0, fmt.Errorf("input %q is %s, which cannot take %d rows: use --batch %d, or --batch-axis %s=AXIS or %[5]s=whole",
			name, desc, b.Size, desc.Dim(axis), quote.Name(name))
	default:
		return axis, nil
	}
}

// rowsFree describes an input with any number of rows.
func rowsFree(desc graph.Desc, axis int) graph.Desc {
	if desc.Ranked {
		desc.Shape = rows.Resized(desc.Shape, axis, -1)
	}
	return desc
}

// Run hands deliver the results of each batch, in order, with the number of rows that the model was given.
// That is more than the batch has if the model fixes it, and the batch was padded.
func (b *Batcher) Run(ctx context.Context, batches iter.Seq2[*Batch, error], deliver func(batch *Batch, fed int, results gerun.Results) error) error {
	var current *Batch // nil for an error from the source
	var queue []*Batch
	var fed, done int
	feeds := func(yield func(gerun.Feeds, error) bool) {
		for batch, err := range batches {
			for queue = []*Batch{batch}; len(queue) > 0; {
				current, queue = queue[0], queue[1:]
				var padded gerun.Feeds
				if current != nil {
					padded, fed, err = b.pad(current)
				}
				if !yield(padded, err) {
					return
				}
			}
		}
	}
	for results, err := range b.Session.Map(ctx, b.Whole, feeds, b.Options...) {
		_, inNode := errors.AsType[*gerun.NodeError](err)
		switch {
		case err == nil:
			err = deliver(current, fed, results)
			done += current.Rows
		case current == nil || !inNode || ctx.Err() != nil:
		case len(current.lines) > 1:
			queue, err = singly(current.lines), nil // to find the line at fault
		case len(current.lines) == 1:
			err = &RowError{current.lines[0].number, err}
		default:
			err = fmt.Errorf("rows %d to %d: %w", done, done+current.Rows-1, err)
		}
		if bad, ok := errors.AsType[*RowError](err); ok && b.Skip != nil {
			b.Skip(bad)
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func singly(lines []line) []*Batch {
	var batches []*Batch
	for _, l := range lines {
		batches = append(batches, &Batch{Feeds: l.feeds, Rows: 1, lines: []line{l}})
	}
	return batches
}

// pad fills a short batch up with its last row, if the model takes a fixed number.
func (b *Batcher) pad(batch *Batch) (padded gerun.Feeds, fed int, err error) {
	fed = batch.Rows
	for _, input := range b.Inputs {
		if axis := b.Axes[input.Name]; batch.Feeds[input.Name] != nil && axis != rows.Whole {
			fed = max(fed, input.Desc.Dim(axis))
		}
	}
	if fed == batch.Rows {
		return batch.Feeds, fed, nil
	}
	padded = gerun.Feeds{}
	for name, t := range batch.Feeds {
		if axis := b.Axes[name]; axis != rows.Whole && axis < t.Rank() {
			if t, err = rows.Pad(t, axis, fed); err != nil {
				return nil, 0, err
			}
		}
		padded[name] = t
	}
	return padded, fed, nil
}
