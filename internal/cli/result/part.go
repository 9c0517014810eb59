// Package result prints, saves and checks a model's outputs as they come.
package result

import (
	"encoding/json"
	"fmt"
	"path"
	"strconv"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/internal/cli/feed"
	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/tensor"
)

// Once is the Step of a run that has no others.
const Once = -1

// Part is the outputs of one step or one batch.
type Part struct {
	Step    int
	Outputs []Output
	// A batch has Rows rows, which follow First others. IDs is set for rows from JSON Lines.
	Rows, First int
	IDs         []json.RawMessage
}

// Output is one tensor of a part, with its rows along Axis, or rows.Whole.
type Output struct {
	*tensor.Tensor
	Name string
	Axis int
}

// Sink takes the parts of a run, in order.
type Sink interface{ Add(Part) error }

// Sinks hands each part to all of its sinks.
type Sinks []Sink

// Add implements Sink.
func (sinks Sinks) Add(part Part) error {
	for _, sink := range sinks {
		if err := sink.Add(part); err != nil {
			return err
		}
	}
	return nil
}

// Step returns the part of a step. An output that is named twice counts once, and a sequence becomes NAME/0, NAME/1 and so on.
func Step(step int, results gerun.Results) Part {
	part := Part{Step: step}
	for name, t := range results.All() {
		if t != results.Get(name) {
			continue
		}
		items, isSequence := gerun.Items(t)
		if !isSequence {
			part.Outputs = append(part.Outputs, Output{t, name, rows.Whole})
		}
		for i, item := range items {
			if item != nil {
				part.Outputs = append(part.Outputs, Output{item, name + "/" + strconv.Itoa(i), rows.Whole})
			}
		}
	}
	return part
}

// SetRows makes the part that of a batch. Rows that only filled the batch up are cut off.
func (p *Part) SetRows(batch *feed.Batch, first int, axes rows.Axes) error {
	fed := batch.Fed
	p.Rows, p.First, p.IDs = batch.Rows, first, batch.IDs()
	for i := range p.Outputs {
		o := &p.Outputs[i]
		axis, declared := axes[o.Name]
		if !declared { // an item of a sequence
			axis = axes[path.Dir(o.Name)]
		}
		o.Axis = axis
		if o.Axis == rows.Whole {
			continue
		}
		if o.Axis >= o.Rank() || o.Shape()[o.Axis] != fed {
			return fmt.Errorf("output %q is %s, which does not have the batch's %d rows along axis %d: add --batch-axis %s=AXIS or %[5]s=whole",
				o.Name, o.Tensor, fed, o.Axis, quote.Name(o.Name))
		}
		if fed > p.Rows {
			var err error
			o.Tensor, err = rows.Cut(o.Tensor, o.Axis, 0, p.Rows)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// key is the name of an output of this part alone.
func (p *Part) key(o Output) string {
	if p.Step == Once {
		return o.Name
	}
	return strconv.Itoa(p.Step) + "/" + o.Name
}

// row returns one row without its axis, or all of an output that has no rows.
func (o Output) row(i int) (*tensor.Tensor, error) {
	if o.Axis == rows.Whole {
		return o.Tensor, nil
	}
	t, err := rows.Cut(o.Tensor, o.Axis, i, 1)
	if err != nil {
		return nil, err
	}
	return t.Reshape(rows.Without(t.Shape(), o.Axis)...)
}
