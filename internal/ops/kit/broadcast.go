package kit

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// AppendBroadcast appends the shape that all the shapes stretch to by numpy's rules, or ends the running kernel.
func AppendBroadcast(to []int, shapes ...tensor.Shape) []int {
	rank := 0
	for _, shape := range shapes {
		rank = max(rank, len(shape))
	}
	for fromEnd := rank; fromEnd > 0; fromEnd-- {
		size := 1
		for _, shape := range shapes {
			switch d := DimFromEnd(shape, fromEnd); {
			case size == 1:
				size = d
			case d != 1 && d != size:
				op.Check(Misfit("the shapes do not broadcast: sizes %d and %d meet at axis %d", size, d, -fromEnd))
			}
		}
		to = append(to, size)
	}
	return to
}

// InferBroadcast is AppendBroadcast for Infer.
func InferBroadcast(dtype tensor.DType, in ...graph.Desc) graph.Desc {
	rank := 0
	for _, d := range in {
		if !d.Ranked {
			return graph.Desc{DType: dtype}
		}
		rank = max(rank, d.Rank())
	}
	shape := make(tensor.Shape, rank)
	for axis := range shape {
		shape[axis] = 1
		for _, d := range in {
			if size := DimFromEnd(d.Shape, rank-axis); size != 1 && (shape[axis] == 1 || shape[axis] < 0) {
				shape[axis] = size
			}
		}
	}
	return graph.Desc{DType: dtype, Ranked: true, Shape: shape}
}

// BroadcastTensor returns x under a valid shape that it stretches to, or ends the running kernel.
func BroadcastTensor(c *op.Call, x *tensor.Tensor, shape []int) *tensor.Tensor {
	var room StridedDims
	walk, step, fits := AppendStridedDims(room[:0], shape), 1, x.Rank() <= len(shape)
	for back := 1; back <= len(walk); back++ {
		w, dim := &walk[len(walk)-back], DimFromEnd(x.Shape(), back)
		w.From = 0
		if dim != 1 {
			w.From, fits = step, fits && dim == w.Count
		}
		step *= dim
	}
	if !fits {
		op.Check(Misfit("cannot broadcast %s to %s", x.Shape(), FormatInts(shape)))
	}
	return ReadStrided(c, x, 0, walk, shape)
}
