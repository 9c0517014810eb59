package array

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
)

// BroadcastTo repeats x's dimensions of 1 to reach a shape. Inputs: x, shape.
type BroadcastTo struct {
	Mutual bool // the shape is broadcast to x's as well
}

func (BroadcastTo) Spec() graph.Spec { return graph.Spec{Name: "BroadcastTo", Inputs: 2, Outputs: 1} }

func (o BroadcastTo) Infer(in []graph.Desc) []graph.Desc {
	want := kit.DescribeFromShape(in[0].DType, in[1])
	if o.Mutual {
		return kit.One(kit.InferBroadcast(want.DType, in[0], want))
	}
	return kit.One(want)
}

func (o BroadcastTo) Run(c *op.Call) error {
	var given, mutual kit.Dims
	x, shape := c.In(0), kit.AppendShapeInput(given[:0], c.In(1))
	if o.Mutual {
		shape = kit.AppendBroadcast(mutual[:0], x.Shape(), shape)
	}
	c.Set(0, kit.BroadcastTensor(c, x, shape))
	return nil
}

// Tile repeats x along each axis. Inputs: x, and the number of repeats for each.
type Tile struct{}

func (Tile) Spec() graph.Spec { return graph.Spec{Name: "Tile", Inputs: 2, Outputs: 1} }

func (Tile) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	shape, ok := kit.KnownInts(in[1])
	if !ok {
		return kit.One(kit.DescribeRank(x.DType, max(x.Rank(), kit.KnownCount(in[1]))))
	}
	for i, repeats := range shape {
		shape[i] = kit.DimProduct(x.Dim(i), repeats)
	}
	return kit.One(graph.Describe(x.DType, shape...))
}

func (Tile) Run(c *op.Call) error {
	var given kit.Dims
	x, shape := c.In(0), kit.AppendShapeInput(given[:0], c.In(1))
	if len(shape) != x.Rank() {
		return fmt.Errorf("want %d repeats, got %d", x.Rank(), len(shape))
	}
	var inOrder kit.StridedDims
	var room [2 * len(inOrder)]kit.StridedDim
	walk := room[:0]
	for i, w := range kit.AppendStridedDims(inOrder[:0], x.Shape()) {
		walk = append(walk, kit.StridedDim{Count: shape[i]}, w)
		shape[i] = kit.DimProduct(shape[i], w.Count)
		if shape[i] < 0 {
			return errors.New("the result has too many elements to count")
		}
	}
	c.Set(0, kit.ReadStrided(c, x, 0, walk, shape))
	return nil
}
