package state

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// Padding says how a batch fills out one component.
type Padding struct {
	Shape tensor.Shape // -1 stands for the longest in the batch
	Value *tensor.Tensor
}

// Batch stacks every size elements into one. With a padding for each component, their shapes may differ.
func (d *Dataset) Batch(size int, dropRemainder bool, paddings ...Padding) (*Dataset, error) {
	if size < 1 {
		return nil, fmt.Errorf("the batch size must be positive, got %d", size)
	}
	return d.transform(func(input cursor) step {
		gathered := elementBuffer{name: "a batch"}
		return func(env *runenv.Env) (Element, error) {
			err := gathered.fill(env, input, size)
			if interrupted(err) {
				return nil, err
			}
			defer gathered.clear()
			if err != nil && (!errors.Is(err, ErrEnd) || dropRemainder || len(gathered.elements) == 0) {
				return nil, err
			}
			return stack(env, gathered.elements, paddings)
		}
	}), nil
}

func stack(env *runenv.Env, elements []Element, paddings []Padding) (Element, error) {
	batch := make(Element, len(elements[0]))
	if len(paddings) > 0 && len(paddings) != len(batch) {
		return nil, fmt.Errorf("there are %d paddings for %d components", len(paddings), len(batch))
	}
	rows := make([]*tensor.Tensor, len(elements))
	for component := range batch {
		for i, element := range elements {
			if len(element) != len(batch) {
				return nil, fmt.Errorf("cannot batch elements of %d and %d components", len(batch), len(element))
			}
			rows[i] = element[component]
		}
		var err error
		if len(paddings) > 0 {
			batch[component], err = stackPadded(env, rows, paddings[component])
		} else {
			batch[component], err = stackEqual(env, rows)
		}
		if err != nil {
			return nil, fmt.Errorf("component %d: %w", component, err)
		}
	}
	return batch, nil
}

func stackEqual(env *runenv.Env, rows []*tensor.Tensor) (*tensor.Tensor, error) {
	first := rows[0]
	batch, err := Zeros(env, first.DType(), append([]int{len(rows)}, first.Shape()...))
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		if row.DType() != first.DType() || !row.Shape().Equal(first.Shape()) {
			return nil, fmt.Errorf("cannot batch %s with %s: their shapes or types differ", first, row)
		}
		CopySpan(batch, i*row.Len(), row, 0, row.Len())
	}
	return batch, nil
}

func stackPadded(env *runenv.Env, rows []*tensor.Tensor, padding Padding) (*tensor.Tensor, error) {
	shape := slices.Clone(padding.Shape)
	for _, row := range rows {
		if row.Rank() != len(shape) || row.DType() != padding.Value.DType() || padding.Value.Len() != 1 {
			return nil, fmt.Errorf("cannot pad %s to the shape %s with %s", row, padding.Shape, padding.Value)
		}
		for axis, dim := range row.Shape() {
			if fixed := padding.Shape[axis]; fixed >= 0 && dim > fixed {
				return nil, fmt.Errorf("%s is larger than the padded shape %s", row, padding.Shape)
			}
			shape[axis] = max(shape[axis], dim)
		}
	}
	batch, err := Zeros(env, padding.Value.DType(), append([]int{len(rows)}, shape...))
	if err != nil || batch.Len() == 0 {
		return batch, err
	}
	CopySpan(batch, 0, padding.Value, 0, 1)
	for filled := 1; filled < batch.Len(); filled *= 2 {
		CopySpan(batch, filled, batch, 0, min(filled, batch.Len()-filled))
	}
	for i, row := range rows {
		if row.Len() > 0 {
			copyIntoCorner(batch, i*shape.Len(), shape, row, 0, row.Shape())
		}
	}
	return batch, nil
}

// copyIntoCorner copies a block of src into the corner of a larger block of dst.
func copyIntoCorner(dst *tensor.Tensor, at int, room tensor.Shape, src *tensor.Tensor, from int, shape tensor.Shape) {
	if len(shape) == 0 || room[1:].Equal(shape[1:]) {
		CopySpan(dst, at, src, from, shape.Len())
		return
	}
	for i := range shape[0] {
		copyIntoCorner(dst, at+i*room[1:].Len(), room[1:], src, from+i*shape[1:].Len(), shape[1:])
	}
}

// Slices returns a dataset of the rows of an element.
func Slices(whole Element) (*Dataset, error) {
	_, err := rowCount(whole)
	return Of(whole).Unbatch(), err
}

// Unbatch replaces each element by its rows.
func (d *Dataset) Unbatch() *Dataset {
	return d.transform(func(input cursor) step {
		var whole Element
		next, rows := 0, 0
		return func(env *runenv.Env) (element Element, err error) {
			for next == rows {
				whole, err = input.next(env)
				if err != nil {
					return nil, err
				}
				next = 0
				rows, err = rowCount(whole)
				if err != nil {
					return nil, err
				}
			}
			element = make(Element, len(whole))
			for i := 0; i < len(whole) && err == nil; i++ {
				element[i], err = Row(whole[i], next)
			}
			next++
			return element, err
		}
	})
}

func rowCount(element Element) (int, error) {
	rows := 0
	for i, t := range element {
		if t.Rank() == 0 || i > 0 && t.Shape()[0] != rows {
			return 0, fmt.Errorf("cannot slice %v: all must have the same first dimension", element)
		}
		rows = t.Shape()[0]
	}
	return rows, nil
}

// Window groups elements into datasets, one for each component. Each window has size elements
// that lie stride apart, and starts shift elements after the one before.
func (d *Dataset) Window(size, shift, stride int, dropRemainder bool) (*Dataset, error) {
	if _, err := (tensor.Shape{size, stride}).Count(); err != nil || min(size, shift, stride) < 1 {
		return nil, fmt.Errorf("a window cannot have size %d, shift %d and stride %d", size, shift, stride)
	}
	span := (size-1)*stride + 1
	return d.transform(func(input cursor) step {
		gathered := elementBuffer{name: "a window"}
		passed := 0 // elements to drop before the next window
		return func(env *runenv.Env) (_ Element, err error) {
			for ; passed > 0; passed-- {
				if len(gathered.elements) > 0 {
					gathered.dropFirst()
				} else if _, err = input.next(env); err != nil {
					return nil, err
				}
			}
			err = gathered.fill(env, input, span)
			if err != nil && (!errors.Is(err, ErrEnd) || dropRemainder || len(gathered.elements) == 0) {
				return nil, err
			}
			passed = shift
			return window(gathered.elements, stride), nil
		}
	}), nil
}

func window(elements []Element, stride int) Element {
	datasets := make(Element, len(elements[0]))
	for component := range datasets {
		var chosen []Element
		for i := 0; i < len(elements); i += stride {
			chosen = append(chosen, elements[i][component:component+1])
		}
		datasets[component] = Handle(Of(chosen...))
	}
	return datasets
}
