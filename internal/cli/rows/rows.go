// Package rows cuts and joins tensors along an axis, on the host.
package rows

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// Whole is the axis of a tensor that is not cut into rows.
const Whole = -1

// Axes gives the axis along which each input or output has its rows, by name. The default is the first.
type Axes map[string]int

// Resized returns a shape with another size along one axis.
func Resized(shape tensor.Shape, axis, size int) tensor.Shape {
	shape = slices.Clone(shape)
	shape[axis] = size
	return shape
}

// Without returns the shape of one row.
func Without(shape tensor.Shape, axis int) tensor.Shape {
	return slices.Delete(slices.Clone(shape), axis, axis+1)
}

// Cut returns a copy of count rows, from first on. They must exist.
func Cut(t *tensor.Tensor, axis, first, count int) (*tensor.Tensor, error) {
	part, err := tensor.New(t.DType(), Resized(t.Shape(), axis, count)...)
	if err == nil {
		move(part, 0, t, first, axis, count)
	}
	return part, err
}

// Join puts one or more tensors together along an axis that they all have.
func Join(parts []*tensor.Tensor, axis int) (*tensor.Tensor, error) {
	first, total := parts[0], 0
	if len(parts) == 1 {
		return first, nil
	}
	for _, part := range parts {
		if !Alike(first, part, axis) {
			return nil, fmt.Errorf("cannot join %s and %s along axis %d", first, part, axis)
		}
		total += part.Shape()[axis]
	}
	joined, err := tensor.New(first.DType(), Resized(first.Shape(), axis, total)...)
	if err != nil {
		return nil, err
	}
	at := 0
	for _, part := range parts {
		move(joined, at, part, 0, axis, part.Shape()[axis])
		at += part.Shape()[axis]
	}
	return joined, nil
}

// Alike reports whether two tensors have rows of one type and shape.
func Alike(a, b *tensor.Tensor, axis int) bool {
	return a.DType() == b.DType() && a.Rank() == b.Rank() && Without(a.Shape(), axis).Equal(Without(b.Shape(), axis))
}

// Pad repeats the last row until there are count.
func Pad(t *tensor.Tensor, axis, count int) (*tensor.Tensor, error) {
	have := t.Shape()[axis]
	last, err := Cut(t, axis, have-1, 1)
	if err != nil {
		return nil, err
	}
	return Join(append([]*tensor.Tensor{t}, slices.Repeat([]*tensor.Tensor{last}, count-have)...), axis)
}

func move(dst *tensor.Tensor, to int, src *tensor.Tensor, from, axis, count int) {
	inner := src.Shape()[axis+1:].Len()
	for outer := range src.Shape()[:axis].Len() {
		d, s, n := (outer*dst.Shape()[axis]+to)*inner, (outer*src.Shape()[axis]+from)*inner, count*inner
		if size := src.DType().Size(); src.DType() == tensor.String {
			copy(memory.As[string](dst)[d:], memory.As[string](src)[s:s+n])
		} else {
			copy(dst.Bytes()[d*size:], src.Bytes()[s*size:(s+n)*size])
		}
	}
}
