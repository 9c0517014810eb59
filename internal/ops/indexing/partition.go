package indexing

import (
	"errors"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Partition deals the slices of x out to N results. Inputs: x, and for each slice the number of its result.
type Partition struct{ N int }

func (o Partition) Spec() graph.Spec { return graph.Spec{Name: "Partition", Inputs: 2, Outputs: o.N} }

func (o Partition) Infer(in []graph.Desc) []graph.Desc {
	return slices.Repeat(kit.One(describeSlices(in[0], in[1])), o.N)
}

// describeSlices describes some of the slices of x that have one index each.
func describeSlices(x, indices graph.Desc) graph.Desc {
	if !indices.Ranked || indices.Rank() > x.Rank() {
		return graph.Desc{DType: x.DType}
	}
	return graph.Describe(x.DType, append([]int{-1}, x.Shape[indices.Rank():]...)...)
}

// SliceShape is the shape of the slices of x that have one index each, or ends the running kernel.
func SliceShape(x, indices *tensor.Tensor) tensor.Shape {
	if indices.Rank() > x.Rank() || !x.Shape()[:indices.Rank()].Equal(indices.Shape()) {
		op.Check(kit.Misfit("the shape of %s does not start with that of its indices, %s", x, indices))
	}
	return x.Shape()[indices.Rank():]
}

func (o Partition) Run(c *op.Call) error {
	x, slice := c.In(0), SliceShape(c.In(0), c.In(1))
	rows, p := make([][]int64, o.N), kit.NewPoller(c)
	for row, part := range kit.CheckedIndices(c, c.In(1), o.N, false) {
		p.Spend(kit.ScatteredCost)
		rows[part] = append(rows[part], int64(row))
	}
	for part, taken := range rows {
		GatherRows(c, c.Output(part, x.DType(), append([]int{len(taken)}, slice...)...), x, taken, slice.Len())
	}
	return nil
}

// Stitch puts slices at the rows that their indices name, and zeros at the others. A later slice wins.
// Inputs: some tensors of indices, then as many of slices.
type Stitch struct{}

func (Stitch) Spec() graph.Spec {
	return graph.Spec{Name: "Stitch", Inputs: 2, Optional: graph.Many, Outputs: 1}
}

func (Stitch) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(describeSlices(in[len(in)/2], in[0]))
}

func (Stitch) Run(c *op.Call) error {
	indices, parts := c.Inputs()[:len(c.Inputs())/2], c.Inputs()[len(c.Inputs())/2:]
	if len(indices) != len(parts) {
		return errors.New("want as many tensors of indices as of slices")
	}
	slice, length := SliceShape(parts[0], indices[0]), 0
	for i, part := range parts {
		if !SliceShape(part, indices[i]).Equal(slice) {
			return errors.New("the slices differ in shape")
		}
		for _, row := range kit.CheckedIndices(c, indices[i], math.MaxInt32, false) {
			length = max(length, int(row)+1)
		}
	}
	var room kit.Dims
	result := kit.ZeroedTensor(c, parts[0].DType(), append(append(room[:0], length), slice...)...)
	for i, part := range parts {
		ScatterRows(c, result, part, kit.WideIndices(c, indices[i]), slice.Len(), UpdateSet)
	}
	c.Set(0, result)
	return nil
}
