package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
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
		return onlyType(in[3].DType)
	}
	return one(graph.Describe(in[3].DType, -1, describeFromShape(in[3].DType, in[2]).Dim(0)))
}

func (o RowBincount) Run(c *op.Call) error {
	values, size := wideIndices(c, c.In(1)), intOf(c.In(2))
	rows, shape := o.rowsOf(c)
	shape = append(shape, size)
	total, bins := op.Must(shape.Count()), c.Alloc(tensor.Int64, c.In(1).Shape()...)
	for i, value := range values {
		if value < 0 {
			return fmt.Errorf("value %d is negative", value)
		}
		if op.Values[int64](bins)[i] = int64(total); value < int64(size) && i < len(rows) {
			op.Values[int64](bins)[i] = int64(rows[i]*size) + value
		}
	}
	c.Set(0, c.View(c.Apply(Bincount{Presence: o.Presence}, bins, tensor.Scalar(int64(total)), c.In(3)), 0, shape...))
	return nil
}

// rowsOf returns the row of each value, and the result's shape without its last axis.
func (o RowBincount) rowsOf(c *op.Call) (rows []int, shape tensor.Shape) {
	if !o.Sparse {
		splits := rowSplitsOf(c.In(0), c.In(1).Len())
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

// JoinSegments joins, in order, the strings that have the same segment. Inputs: x, the segments of its leading axes, their number.
type JoinSegments struct{ Separator string }

func (JoinSegments) Spec() graph.Spec { return graph.Spec{Name: "JoinSegments", Inputs: 3, Outputs: 1} }

func (JoinSegments) Infer([]graph.Desc) []graph.Desc { return onlyType(tensor.String) }

func (o JoinSegments) Run(c *op.Call) error {
	x, segments, count := c.In(0), c.In(1), intOf(c.In(2))
	if segments.Rank() > x.Rank() || !segments.Shape().Equal(x.Shape()[:segments.Rank()]) {
		return errors.New("the segments must have the shape of the strings' leading axes")
	}
	item := x.Shape()[segments.Rank():]
	dst := op.Values[string](c.Output(0, tensor.String, append([]int{count}, item...)...))
	ids, size, budget := checkedIndices(c, segments, count, false), item.Len(), newBudget(c)
	parts := make([][]string, len(dst))
	for i, s := range op.Values[string](x) {
		budget.pace.spend(searchCost)
		at := int(ids[i/size])*size + i%size
		parts[at] = append(parts[at], s)
	}
	for i := range dst {
		dst[i] = budget.join(parts[i], o.Separator)
	}
	return nil
}
