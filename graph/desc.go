package graph

import (
	"slices"

	"github.com/gerun/gerun/tensor"
)

// Desc is what is certain about a tensor before the graph runs. The zero value says nothing.
type Desc struct {
	DType tensor.DType
	// Ranked says that the rank is known. Shape then has -1 for each dimension that is not.
	Ranked bool
	Shape  tensor.Shape
	// Value is set for constants.
	Value *tensor.Tensor
	// Holds describes the value inside a variable or a list.
	Holds *Desc
}

// Describe returns a description of known rank.
func Describe(dtype tensor.DType, shape ...int) Desc {
	return Desc{DType: dtype, Ranked: true, Shape: slices.Clone(shape)}
}

// Rank is the number of dimensions, or -1 if that is not known.
func (d Desc) Rank() int {
	if !d.Ranked {
		return -1
	}
	return len(d.Shape)
}

// Dim is one dimension, counted from the end if negative, or -1 if it is not known.
func (d Desc) Dim(axis int) int {
	if axis < 0 {
		axis += len(d.Shape)
	}
	if !d.Ranked || axis < 0 || axis >= len(d.Shape) {
		return -1
	}
	return d.Shape[axis]
}

// Static reports whether the whole shape is known.
func (d Desc) Static() bool {
	return d.Ranked && !slices.ContainsFunc(d.Shape, func(dim int) bool { return dim < 0 })
}

// As describes a tensor of d's shape with elements of the given type.
func (d Desc) As(dtype tensor.DType) Desc {
	return Desc{DType: dtype, Ranked: d.Ranked, Shape: d.Shape}
}

// Like describes a tensor of d's type and shape, whatever its value.
func (d Desc) Like() Desc { return d.As(d.DType) }

// Admits reports whether t has the type and shape described.
func (d Desc) Admits(t *tensor.Tensor) bool {
	if d.DType != tensor.Unknown && d.DType != t.DType() {
		return false
	}
	return !d.Ranked || slices.EqualFunc(d.Shape, t.Shape(), func(want, got int) bool { return want < 0 || want == got })
}

// String writes the description as float32[?,3], with [...] for an unknown rank.
func (d Desc) String() string {
	if !d.Ranked {
		return d.DType.String() + "[...]"
	}
	return d.DType.String() + d.Shape.String()
}
