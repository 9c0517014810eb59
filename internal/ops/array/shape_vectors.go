package array

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// BroadcastShapes gives the shape that two shapes broadcast to.
type BroadcastShapes struct{}

func (BroadcastShapes) Spec() graph.Spec {
	return graph.Spec{Name: "BroadcastShapes", Inputs: 2, Outputs: 1}
}

func (BroadcastShapes) Infer(in []graph.Desc) []graph.Desc {
	a, b := kit.DescribeFromShape(tensor.Unknown, in[0]), kit.DescribeFromShape(tensor.Unknown, in[1])
	return kit.One(graph.Describe(in[0].DType, kit.InferBroadcast(tensor.Unknown, a, b).Rank()))
}

func (BroadcastShapes) Run(c *op.Call) error {
	var a, b, room kit.Dims
	shape := kit.AppendBroadcast(room[:0], kit.AppendShapeInput(a[:0], c.In(0)), kit.AppendShapeInput(b[:0], c.In(1)))
	c.Set(0, kit.TensorOfInts(c, c.In(0).DType(), shape, len(shape)))
	return nil
}

// BroadcastAxes gives, for each of two shapes, the axes to sum a gradient over to undo their broadcast.
type BroadcastAxes struct{}

func (BroadcastAxes) Spec() graph.Spec {
	return graph.Spec{Name: "BroadcastAxes", Inputs: 2, Outputs: 2}
}

func (BroadcastAxes) Infer(in []graph.Desc) []graph.Desc {
	return slices.Repeat(kit.One(graph.Describe(in[0].DType, -1)), 2)
}

func (BroadcastAxes) Run(c *op.Call) error {
	var a, b, room kit.Dims
	shapes := [2]tensor.Shape{kit.AppendShapeInput(a[:0], c.In(0)), kit.AppendShapeInput(b[:0], c.In(1))}
	rank := len(kit.AppendBroadcast(room[:0], shapes[0], shapes[1]))
	if shapes[0].Equal(shapes[1]) {
		rank = 0 // TensorFlow lists axes of length 1 only when the shapes differ
	}
	for i, shape := range shapes {
		axes := room[:0]
		for axis := range rank {
			if kit.DimFromEnd(shape, rank-axis) == 1 {
				axes = append(axes, axis)
			}
		}
		c.Set(i, kit.TensorOfInts(c, c.In(0).DType(), axes, len(axes)))
	}
	return nil
}

// ConcatOffsets gives the coordinates at which each of N tensors starts in their Concat. Inputs: axis, then their shapes.
type ConcatOffsets struct{ N int }

func (o ConcatOffsets) Spec() graph.Spec {
	return graph.Spec{Name: "ConcatOffsets", Inputs: 1 + o.N, Outputs: o.N}
}

func (ConcatOffsets) Infer(in []graph.Desc) []graph.Desc {
	var offsets []graph.Desc
	for _, shape := range in[1:] {
		offsets = append(offsets, shape.Like())
	}
	return offsets
}

func (ConcatOffsets) Run(c *op.Call) error {
	start := 0
	for i, given := range c.Inputs()[1:] {
		var firstRoom, room kit.Dims
		first, shape := kit.AppendInts(firstRoom[:0], c.In(1)), kit.AppendInts(room[:0], given)
		axis := kit.AxisOf(kit.IntOf(c.In(0)), len(first))
		if len(shape) != len(first) || !slices.Equal(shape[:axis], first[:axis]) || !slices.Equal(shape[axis+1:], first[axis+1:]) {
			return kit.Misfit("shapes %s and %s differ outside axis %d", kit.FormatInts(first), kit.FormatInts(shape), axis)
		}
		clear(first)
		first[axis], start = start, start+shape[axis]
		c.Set(i, kit.TensorOfInts(c, given.DType(), first, given.Shape()...))
	}
	return nil
}
