package importer

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/tensor"
)

// Unary adds an element-wise function of x that has no parameters.
func (b *Builder) Unary(fn elementwise.UnaryFn, x graph.Port) graph.Port {
	return b.Add(elementwise.Unary{Fn: fn}, x)
}

// Binary adds an element-wise function of x and y.
func (b *Builder) Binary(fn elementwise.BinaryFn, x, y graph.Port) graph.Port {
	return b.Add(elementwise.Binary{Fn: fn}, x, y)
}

// BinaryWith adds an element-wise function of x and a number.
func (b *Builder) BinaryWith(fn elementwise.BinaryFn, x graph.Port, y float64) graph.Port {
	return b.Binary(fn, x, b.Like(y, x))
}

// Dimension gives one of x's dimensions as an int64 scalar.
func (b *Builder) Dimension(x graph.Port, axis int) graph.Port {
	return b.Add(indexing.Gather{}, b.Add(array.Shape{}, x), b.Int(axis))
}

// ChannelsLast moves the channels of an image from axis 1 to the end, where gerun's ops have them.
func (b *Builder) ChannelsLast(x graph.Port) graph.Port {
	return b.Add(array.MoveAxis{From: 1, To: -1}, x)
}

// ChannelsFirst undoes ChannelsLast.
func (b *Builder) ChannelsFirst(x graph.Port) graph.Port {
	return b.Add(array.MoveAxis{From: -1, To: 1}, x)
}

// EuclideanNorm is the root of the sum of squares over some axes.
func (b *Builder) EuclideanNorm(over reduce.Reduce, x, axes graph.Port) graph.Port {
	over.Kind = reduce.ReduceSum
	return b.Unary(elementwise.Sqrt, b.Add(over, b.Unary(elementwise.Square, x), axes))
}

// LineUp gives y trailing dimensions of 1, so that it broadcasts against x with its first axis at the given axis of x.
// The added nodes fold away once both ranks are known.
func (b *Builder) LineUp(y, x graph.Port, axis int) graph.Port {
	number := func(v int) graph.Port { return b.Const(tensor.Scalar(int32(v))) }
	rank := number(-axis)
	if axis >= 0 {
		rank = b.Binary(elementwise.Add, b.Add(array.Rank{}, x), rank)
	}
	own := b.Add(array.Rank{}, y)
	return b.Add(array.ExpandDims{}, y, b.Add(array.Range{}, own, b.Binary(elementwise.Maximum, own, rank), number(1)))
}

// InFloats applies an expansion to x, of the given type if that is known, in floats that are wide enough for its steps.
func (b *Builder) InFloats(x graph.Port, dtype tensor.DType, expand func(x graph.Port) graph.Port) graph.Port {
	wide := tensor.Float32
	if dtype.IsInteger() {
		wide = tensor.Float64
	} else if dtype != tensor.Float16 && dtype != tensor.BFloat16 {
		return expand(x)
	}
	return b.Add(elementwise.Cast{To: dtype}, expand(b.Add(elementwise.Cast{To: wide}, x)))
}
