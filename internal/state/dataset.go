package state

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Element is one item of a dataset: a tensor for each component. Neither the slice nor the tensors ever change.
type Element = []*tensor.Tensor

// ErrEnd says that a dataset has no more elements.
var ErrEnd = op.ErrEndOfSequence

// Dataset is a recipe for a sequence of elements. It can be read any number of times.
type Dataset struct {
	open          func() cursor
	readsVariable bool
	depth         int // of the datasets that it is made from
}

// cursor is one reading of a dataset.
type cursor interface {
	// next returns an element, or ErrEnd. After an interruption it goes on as if it had not been
	// called. After any other error it goes on with the element that follows the bad one.
	next(env *runenv.Env) (Element, error)
	// close lets go of open files.
	close()
}

// derive returns a dataset that is made from others.
func derive(open func() cursor, inputs ...*Dataset) *Dataset {
	d := &Dataset{open: open}
	for _, input := range inputs {
		d.madeFrom(input)
	}
	return d
}

func (d *Dataset) madeFrom(input *Dataset) {
	d.readsVariable = d.readsVariable || input.readsVariable
	d.depth = max(d.depth, input.depth+1)
}

// Depth is the length of the longest chain of datasets that this one is made from.
func (d *Dataset) Depth() int { return d.depth }

func (d *Dataset) start() cursor { return &lazyCursor{dataset: d} }

// lazyCursor gives every cursor what all need: it opens late, closes early, stays at the end, and notices cancellation.
type lazyCursor struct {
	dataset *Dataset // nil at the end
	inner   cursor
}

func (l *lazyCursor) next(env *runenv.Env) (Element, error) {
	if l.dataset == nil {
		return nil, ErrEnd
	}
	if err := env.Stopped(); err != nil {
		return nil, err
	}
	if l.inner == nil {
		l.inner = l.dataset.open()
	}
	element, err := l.inner.next(env)
	if errors.Is(err, ErrEnd) {
		l.close()
	}
	return element, err
}

func (l *lazyCursor) close() {
	if l.inner != nil {
		l.inner.close()
	}
	l.dataset, l.inner = nil, nil
}

// funcCursor is a cursor whose position is in the variables that step captures.
type funcCursor struct {
	step   func(env *runenv.Env) (Element, error)
	inputs []cursor
}

func (s *funcCursor) next(env *runenv.Env) (Element, error) { return s.step(env) }

func (s *funcCursor) close() {
	for _, input := range s.inputs {
		input.close()
	}
}

type step = func(env *runenv.Env) (Element, error)

// source returns a dataset that is made from no other. Begin is called for each reading.
func source(begin func() step) *Dataset {
	return derive(func() cursor { return &funcCursor{step: begin()} })
}

// transform returns a dataset that reads d once for each reading of its own.
func (d *Dataset) transform(begin func(input cursor) step) *Dataset {
	return derive(func() cursor {
		input := d.start()
		return &funcCursor{step: begin(input), inputs: []cursor{input}}
	}, d)
}

func interrupted(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// Function is a part of a model that a dataset runs.
type Function interface {
	Call(ctx context.Context, args []*tensor.Tensor) ([]*tensor.Tensor, error)
}

// Closure is a function with the values that follow an element in its arguments.
type Closure struct {
	Function Function
	Captured []*tensor.Tensor
	// ReadsVariable says that the function names a variable itself, rather than being given one.
	ReadsVariable bool
}

func (f Closure) call(env *runenv.Env, carried, element Element) (Element, error) {
	results, err := f.Function.Call(env, slices.Concat(carried, element, f.Captured))
	if errors.Is(err, ErrEnd) {
		return nil, fmt.Errorf("a dataset's function failed: %s", err.Error()) // not wrapped: this dataset has not ended
	}
	return results, err
}

// using marks a dataset as running f, and so as holding what f has captured.
func (d *Dataset) using(f Closure) *Dataset {
	d.readsVariable = d.readsVariable || f.ReadsVariable
	for _, t := range f.Captured {
		objects, _ := tensor.Data[tensor.Object](t)
		for _, o := range objects {
			switch object := o.Value.(type) {
			case *Variable:
				d.readsVariable = true
			case *Dataset:
				d.madeFrom(object)
			}
		}
	}
	return d
}

// DatasetOf returns the dataset that is a function's only result.
func DatasetOf(results []*tensor.Tensor) (*Dataset, error) {
	if len(results) != 1 {
		return nil, fmt.Errorf("want a function that returns a dataset, got %d results", len(results))
	}
	return Behind[Dataset](results[0], "a dataset")
}
