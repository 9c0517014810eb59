package feed

import (
	"encoding/json"
	"fmt"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/internal/cli/rows"
)

// Batch is some rows of each input that is not fed whole.
type Batch struct {
	Feeds gerun.Feeds
	// Rows are the batch's own. The feeds have Fed rows, which is more if the model fixes their number.
	Rows, Fed int
	// End is the position in the source after the batch: a count of rows, lines or files.
	End int
	// records are what the batch was joined from, unless it was cut from arrays.
	records []record
}

// IDs returns each row's id, which is nil if it has none. Rows of arrays have no list at all.
func (b *Batch) IDs() []json.RawMessage {
	var ids []json.RawMessage
	for _, r := range b.records {
		ids = append(ids, r.id)
	}
	return ids
}

// Batcher makes batches that suit a program.
type Batcher struct {
	// Inputs are those of the program, and Whole has the ones that are the same for every batch.
	Inputs []gerun.Input
	Whole  gerun.Feeds
	Size   int
	Axes   rows.Axes
	// Start is the End of the last batch that an earlier run completed, or zero.
	Start int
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

// withAnyRows describes an input with any number of rows.
func withAnyRows(desc graph.Desc, axis int) graph.Desc {
	if desc.Ranked {
		desc.Shape = rows.Resized(desc.Shape, axis, -1)
	}
	return desc
}

// pad fills a short batch up with its last row, if the model takes a fixed number.
func (b *Batcher) pad(batch *Batch) error {
	batch.Fed = batch.Rows
	for _, input := range b.Inputs {
		if axis := b.Axes[input.Name]; batch.Feeds[input.Name] != nil && axis != rows.Whole {
			batch.Fed = max(batch.Fed, input.Desc.Dim(axis))
		}
	}
	for name, t := range batch.Feeds {
		axis := b.Axes[name]
		if batch.Fed == batch.Rows || axis == rows.Whole || axis >= t.Rank() {
			continue
		}
		padded, err := rows.Pad(t, axis, batch.Fed)
		if err != nil {
			return err
		}
		batch.Feeds[name] = padded
	}
	return nil
}
