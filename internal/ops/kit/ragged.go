package kit

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// A ragged tensor is its values and, for each ragged axis from the outermost on, row splits:
// row i has the items from splits[i] up to splits[i+1] of the next axis.

// RowSplitsOf ends the running kernel unless t divides at most that many items into rows.
func RowSplitsOf(t *tensor.Tensor, items int) []int {
	splits := AppendInts(nil, t)
	if t.Rank() != 1 || len(splits) == 0 || splits[0] != 0 || !slices.IsSorted(splits) || splits[len(splits)-1] > items {
		op.Check(fmt.Errorf("row splits must rise from 0 to at most %d, got %s", items, t.Sample(10)))
	}
	return splits
}

// LongestRow is the length of the longest row that the splits mark.
func LongestRow(splits []int) (longest int) {
	for row := 1; row < len(splits); row++ {
		longest = max(longest, splits[row]-splits[row-1])
	}
	return longest
}

// DescribeSparse describes the three outputs that make a sparse tensor: indices, values and shape.
func DescribeSparse(dtype tensor.DType, rank int) []graph.Desc {
	return []graph.Desc{graph.Describe(tensor.Int64, -1, rank), graph.Describe(dtype, -1), graph.Describe(tensor.Int64, rank)}
}

// SetSparseRows sets two outputs to the indices and the shape of a sparse matrix whose rows are filled from
// the left. Without rowAxis there is only one row, and it is a vector.
func SetSparseRows(c *op.Call, indicesOutput, shapeOutput int, splits []int, rowAxis bool) {
	shape := []int{len(splits) - 1, LongestRow(splits)}
	if !rowAxis {
		shape = shape[1:]
	}
	indices, p := op.Values[int64](c.Output(indicesOutput, tensor.Int64, splits[len(splits)-1], len(shape)))[:0], NewPoller(c)
	for row := range len(splits) - 1 {
		for column := range splits[row+1] - splits[row] {
			p.Spend(4)
			if rowAxis {
				indices = append(indices, int64(row))
			}
			indices = append(indices, int64(column))
		}
	}
	SetIndices(c, shapeOutput, tensor.Int64, shape, len(shape))
}
