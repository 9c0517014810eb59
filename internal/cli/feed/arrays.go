package feed

import (
	"errors"
	"fmt"
	"io"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/tensor"
)

// rowReader gives an array's rows in order. It is never asked for more than there are.
type rowReader interface {
	Shape() tensor.Shape
	ReadRows(n int) (*tensor.Tensor, error)
}

// inMemory is the rowReader of an array that had to be read whole.
type inMemory struct {
	*tensor.Tensor
	axis, done int
}

func (m *inMemory) ReadRows(n int) (*tensor.Tensor, error) {
	m.done += n
	return rows.Cut(m.Tensor, m.axis, m.done-n, n)
}

// column is one input that is cut into rows.
type column struct {
	*Source
	rowReader
	want graph.Desc
}

// Arrays cuts arrays that have the same number of rows into batches. It must be closed.
type Arrays struct {
	// Rows is the number of rows in each array.
	Rows    int
	batcher *Batcher
	columns []column
	files   []io.Closer
}

// Arrays opens the sources that have rows, and adds the others to b.Whole.
func (b *Batcher) Arrays(sources []*Source) (*Arrays, error) {
	a := &Arrays{batcher: b}
	for _, s := range sources {
		if err := a.add(b, s); err != nil {
			return nil, errors.Join(err, a.Close())
		}
	}
	if len(a.columns) == 0 {
		return nil, errors.Join(errors.New("--batch finds no input with rows to cut"), a.Close())
	}
	return a, nil
}

func (a *Arrays) add(b *Batcher, s *Source) error {
	axis, err := b.axis(s.Name, s.Desc)
	if err != nil {
		return err
	}
	if axis == rows.Whole {
		b.Whole[s.Name], err = s.Read()
		return err
	}
	c := column{Source: s, want: withAnyRows(s.Desc, axis)}
	c.rowReader, err = a.open(c, axis)
	if err != nil {
		return s.describe(err)
	}
	shape := c.Shape()
	switch {
	case len(shape) == 0 && axis == 0: // the model did not say that it takes a scalar
		b.Whole[s.Name], err = s.Read()
		return err
	case axis >= len(shape):
		return s.describe(fmt.Errorf("its shape is %s, which has no axis %d", shape, axis))
	case len(a.columns) > 0 && shape[axis] != a.Rows:
		return fmt.Errorf("input %q has %d rows, but %q has %d; for one that is not to be cut, add --batch-axis NAME=whole",
			a.columns[0].Name, a.Rows, s.Name, shape[axis])
	}
	a.Rows, a.columns = shape[axis], append(a.columns, c)
	return nil
}

func (a *Arrays) open(c column, axis int) (rowReader, error) {
	if c.open == nil || axis != 0 {
		t, err := c.read(c.want)
		return &inMemory{Tensor: t, axis: axis}, err
	}
	r, file, err := c.open(c.want)
	if err == nil {
		a.files = append(a.files, file)
	}
	return r, err
}

// All yields the batches after the batcher's Start, and ends after an error.
func (a *Arrays) All(yield func(*Batch, error) bool) {
	for done := 0; done < a.Rows; {
		batch, err := a.read(done, min(a.batcher.Size, a.Rows-done))
		if err != nil {
			yield(nil, err)
			return
		}
		done = batch.End
		if done > a.batcher.Start && !yield(batch, nil) {
			return
		}
	}
}

func (a *Arrays) read(first, count int) (*Batch, error) {
	batch := &Batch{Feeds: gerun.Feeds{}, Rows: count, End: first + count}
	for _, c := range a.columns {
		t, err := c.ReadRows(count)
		if err == nil {
			t, err = Fit(t, c.want)
		}
		if err != nil {
			return nil, c.describe(err)
		}
		batch.Feeds[c.Name] = t
	}
	return batch, a.batcher.pad(batch)
}

// Close closes the files. It may be called while another goroutine reads ahead in them.
func (a *Arrays) Close() error {
	var err error
	for _, file := range a.files {
		err = errors.Join(err, file.Close())
	}
	a.files = nil
	return err
}
