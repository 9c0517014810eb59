package importer

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

// Unary adds an element-wise function of x that has no parameters.
func (b *Builder) Unary(fn ops.UnaryFn, x graph.Port) graph.Port { return b.Add(ops.Unary{Fn: fn}, x) }

// Binary adds an element-wise function of x and y.
func (b *Builder) Binary(fn ops.BinaryFn, x, y graph.Port) graph.Port {
	return b.Add(ops.Binary{Fn: fn}, x, y)
}

// BinaryWith adds an element-wise function of x and a number.
func (b *Builder) BinaryWith(fn ops.BinaryFn, x graph.Port, y float64) graph.Port {
	return b.Binary(fn, x, b.Like(y, x))
}

// LineUp gives y trailing dimensions of 1, so that it broadcasts against x with its first axis at the given axis of x.
// The added nodes fold away once both ranks are known.
func (b *Builder) LineUp(y, x graph.Port, axis int) graph.Port {
	number := func(v int) graph.Port { return b.Const(tensor.Scalar(int32(v))) } //nolint:gosec // An axis out of range fails either way.
	rank := number(-axis)
	if axis >= 0 {
		rank = b.Binary(ops.Add, b.Add(ops.Rank{}, x), rank)
	}
	own := b.Add(ops.Rank{}, y)
	return b.Add(ops.ExpandDims{}, y, b.Add(ops.Range{}, own, b.Binary(ops.Maximum, own, rank), number(1)))
}
