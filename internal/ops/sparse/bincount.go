package sparse

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// RowBincount is Bincount for each row of a ragged or sparse matrix. Inputs: row splits, values, size, weights.
// A sparse one has its indices in place of the splits, and its shape as a last input.
type RowBincount struct{ Sparse, Presence bool }

func (o RowBincount) Spec() graph.Spec {
	if o.Sparse {
		return graph.Spec{Name: "RowBincount", Inputs: 5, Outputs: 1}
	}
	return graph.Spec{Name: "RowBincount", Inputs: 4, Outputs: 1}
}

func (o RowBincount) Infer(in []graph.Desc) []graph.Desc {
	if o.Sparse {
		return kit.OnlyType(in[3].DType)
	}
	return kit.One(graph.Describe(in[3].DType, -1, kit.DescribeFromShape(in[3].DType, in[2]).Dim(0)))
}

func (o RowBincount) Run(c *op.Call) error {
	values, size := kit.WideIndices(c, c.In(1)), kit.IntOf(c.In(2))
	rows, shape := o.rowsOf(c)
	shape = append(shape, size)
	total, bins := op.Must(shape.Count()), c.Alloc(tensor.Int64, c.In(1).Shape()...)
	for i, value := range values {
		if value < 0 {
			return fmt.Errorf("value %d is negative", value)
		}
		op.Values[int64](bins)[i] = int64(total)
		if value < int64(size) && i < len(rows) {
			op.Values[int64](bins)[i] = int64(rows[i]*size) + value
		}
	}
	c.Set(0, c.View(c.Apply(Bincount{Presence: o.Presence}, bins, tensor.Scalar(int64(total)), c.In(3)), 0, shape...))
	return nil
}

// rowsOf returns the row of each value, and the result's shape without its last axis.
func (o RowBincount) rowsOf(c *op.Call) (rows []int, shape tensor.Shape) {
	if !o.Sparse {
		splits := kit.RowSplitsOf(c.In(0), c.In(1).Len())
		for row, end := range splits[1:] {
			rows = append(rows, slices.Repeat([]int{row}, end-len(rows))...)
		}
		return rows, tensor.Shape{len(splits) - 1}
	}
	sparse := sparseLayoutOf(c.In(0), c.In(1), c.In(4))
	rows = make([]int, sparse.entries)
	if len(sparse.shape) < 2 {
		return rows, nil
	}
	for entry := range rows {
		rows[entry] = sparse.index(entry)[0]
	}
	return rows, tensor.Shape{sparse.shape[0]}
}

// Bincount adds up a weight for each value below size. Inputs: the values, size, and weights, which are ones if empty.
type Bincount struct {
	PerRow   bool // a matrix of values is counted row by row
	Presence bool // give 1 for a value that occurs at all
}

func (Bincount) Spec() graph.Spec { return graph.Spec{Name: "Bincount", Inputs: 3, Outputs: 1} }

func (o Bincount) Infer(in []graph.Desc) []graph.Desc {
	dtype, size := in[2].DType, kit.DescribeFromShape(in[2].DType, in[1]).Dim(0)
	switch {
	case o.PerRow && !in[0].Ranked:
		return kit.OnlyType(dtype)
	case o.PerRow && in[0].Rank() == 2:
		return kit.One(graph.Describe(dtype, in[0].Dim(0), size))
	default:
		return kit.One(graph.Describe(dtype, size))
	}
}

func (o Bincount) Run(c *op.Call) error {
	x, size, weights, how := c.In(0), kit.IntOf(c.In(1)), c.In(2), indexing.UpdateAdd
	shape, each := []int{size}, x.Len()
	if o.PerRow && x.Rank() == 2 {
		shape, each = []int{x.Shape()[0], size}, x.Shape()[1]
	}
	if o.Presence {
		how = indexing.UpdateSet
	}
	if weights.Len() == 0 || o.Presence {
		weights = kit.BroadcastTensor(c, kit.AsType(c, kit.IntegerOne, weights.DType()), x.Shape())
	}
	if !weights.Shape().Equal(x.Shape()) {
		return errors.New("the values and the weights differ in shape")
	}
	result, bins := kit.ZeroedTensor(c, weights.DType(), shape...), kit.IndexScratch(c, x.Len())
	p := kit.NewPoller(c)
	for i, value := range kit.WideIndices(c, x) {
		p.Spend(kit.ScatteredCost)
		if value < 0 {
			return fmt.Errorf("value %d is negative", value)
		}
		bins[i] = -1
		if value < int64(size) {
			bins[i] = int64(i/each*size) + value
		}
	}
	indexing.ScatterRows(c, result, weights, bins, 1, how)
	c.Set(0, result)
	return nil
}
