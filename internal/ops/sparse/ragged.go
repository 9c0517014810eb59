package sparse

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// nestedSplitsOf is kit.RowSplitsOf for all axes.
func nestedSplitsOf(tensors []*tensor.Tensor, values *tensor.Tensor) [][]int {
	levels, items := make([][]int, len(tensors)), values.Shape()[kit.AxisOf(0, values.Rank())]
	for i, t := range slices.Backward(tensors) {
		levels[i] = kit.RowSplitsOf(t, items)
		items = len(levels[i]) - 1
	}
	return levels
}

// RowSplits turns the sorted row of each item into int64 row splits. Inputs: those rows, the number of rows.
type RowSplits struct{}

func (RowSplits) Spec() graph.Spec { return graph.Spec{Name: "RowSplits", Inputs: 2, Outputs: 1} }

func (RowSplits) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.Int64, -1)) }

func (RowSplits) Run(c *op.Call) error {
	ids, rows := kit.AppendInts(nil, c.In(0)), kit.IntOf(c.In(1))
	if rows < 0 || !slices.IsSorted(ids) || len(ids) > 0 && (ids[0] < 0 || ids[len(ids)-1] >= rows) {
		return fmt.Errorf("row ids must be sorted and below %d, got %s", rows, c.In(0).Sample(10))
	}
	splits, p := op.Values[int64](c.Output(0, tensor.Int64, rows+1)), kit.NewPoller(c)
	for row := range splits {
		p.Spend(kit.SearchCost)
		splits[row] = int64(sort.SearchInts(ids, row))
	}
	return nil
}

// RaggedToDense pads or cuts the rows of a ragged tensor to one length. Inputs: the shape, with -1 for
// whatever fits, or the scalar -1; values; the padding, broadcast to one value's shape; all row splits.
type RaggedToDense struct{}

func (RaggedToDense) Spec() graph.Spec {
	return graph.Spec{Name: "RaggedToDense", Inputs: 4, Optional: graph.Many, Outputs: 1}
}

func (RaggedToDense) Infer(in []graph.Desc) []graph.Desc {
	y := graph.Desc{DType: in[1].DType}
	if in[1].Rank() > 0 {
		y = graph.Describe(y.DType, append(slices.Repeat([]int{-1}, len(in)-2), in[1].Shape[1:]...)...)
	}
	if shape, _ := kit.KnownInts(in[0]); in[0].Rank() == 1 && len(shape) == y.Rank() {
		for axis, dim := range shape {
			y.Shape[axis] = max(y.Shape[axis], dim)
		}
	}
	return kit.One(y)
}

func (RaggedToDense) Run(c *op.Call) error {
	values := c.In(1)
	levels, item := nestedSplitsOf(c.Inputs()[3:], values), values.Shape()[1:]
	shape := append(raggedBounds(levels), item...)
	if c.In(0).Rank() > 0 {
		wanted := kit.AppendInts(nil, c.In(0))
		for axis := range min(len(wanted), len(shape)) {
			if wanted[axis] < 0 {
				wanted[axis] = shape[axis]
			}
		}
		if len(wanted) != len(shape) || !item.Equal(wanted[len(levels)+1:]) {
			return fmt.Errorf("a ragged tensor of shape %s cannot take shape %v", shape, wanted)
		}
		shape = wanted
	}
	y := kit.FilledWith(c, c.In(2), shape)
	take, size := kit.SpanCopier(y, values), item.Len()
	// place puts items of an axis, as many as fit, in the output's row of that axis.
	var place func(axis, first, count, row int)
	place = func(axis, first, count, row int) {
		count = min(count, shape[axis])
		if axis == len(levels) {
			take(row*shape[axis]*size, first*size, count*size)
			return
		}
		for i := range count {
			splits := levels[axis][first+i:]
			place(axis+1, splits[0], splits[1]-splits[0], row*shape[axis]+i)
		}
	}
	place(0, 0, len(levels[0])-1, 0)
	c.Set(0, y)
	return nil
}

// raggedBounds is the least shape that holds all rows.
func raggedBounds(levels [][]int) tensor.Shape {
	shape := tensor.Shape{len(levels[0]) - 1}
	for _, splits := range levels {
		shape = append(shape, kit.LongestRow(splits))
	}
	return shape
}

// RaggedToSparse gives a ragged tensor as a sparse one. Inputs: all row splits, values.
type RaggedToSparse struct{}

func (RaggedToSparse) Spec() graph.Spec {
	return graph.Spec{Name: "RaggedToSparse", Inputs: 2, Optional: graph.Many, Outputs: 3}
}

func (RaggedToSparse) Infer(in []graph.Desc) []graph.Desc {
	return kit.DescribeSparse(in[len(in)-1].DType, -1)
}

func (RaggedToSparse) Run(c *op.Call) error {
	last := len(c.Inputs()) - 1
	values := c.In(last)
	levels := nestedSplitsOf(c.Inputs()[:last], values)
	shape := append(raggedBounds(levels), values.Shape()[1:]...)
	dst := op.Values[int64](c.Output(0, tensor.Int64, values.Len(), len(shape)))
	p := kit.NewPoller(c)
	for entry := range values.Len() {
		p.Spend(kit.SearchCost * len(shape))
		index, item := dst[entry*len(shape):], entry
		for axis := len(shape) - 1; axis > len(levels); axis-- {
			index[axis], item = int64(item%shape[axis]), item/shape[axis]
		}
		for axis, splits := range slices.Backward(levels) {
			row := sort.SearchInts(splits, item+1) - 1
			if row == len(splits)-1 {
				return errors.New("the row splits end before the values do")
			}
			index[axis+1], item = int64(item-splits[row]), row
		}
		index[0] = int64(item)
	}
	c.Set(1, c.View(values, 0, values.Len()))
	kit.SetIndices(c, 2, tensor.Int64, shape, len(shape))
	return nil
}

// RaggedGather picks rows of a ragged tensor. Inputs: Levels row splits, values, indices.
// Outputs: ResultLevels row splits, of which the first stand for the axes of the indices, and values.
type RaggedGather struct{ Levels, ResultLevels int }

func (o RaggedGather) Spec() graph.Spec {
	return graph.Spec{Name: "RaggedGather", Inputs: o.Levels + 2, Outputs: o.ResultLevels + 1}
}

func (o RaggedGather) Infer(in []graph.Desc) []graph.Desc {
	return append(slices.Repeat(kit.One(graph.Describe(in[0].DType, -1)), o.ResultLevels), graph.Desc{DType: in[o.Levels].DType})
}

func (o RaggedGather) Run(c *op.Call) error {
	values, indices := c.In(o.Levels), c.In(o.Levels+1)
	if o.Levels < 1 || o.ResultLevels != o.Levels+indices.Rank()-1 {
		return fmt.Errorf("these indices do not give %d ragged axes", o.ResultLevels)
	}
	levels, rows, budget := nestedSplitsOf(c.Inputs()[:o.Levels], values), kit.AppendInts(nil, indices), kit.NewBudget(c)
	var results [][]int
	for axis := 1; axis < indices.Rank(); axis++ {
		budget.Spend(indices.Shape()[:axis].Len(), tensor.Int64.Size())
		splits := make([]int, indices.Shape()[:axis].Len()+1)
		for row := range splits {
			splits[row] = row * indices.Shape()[axis]
		}
		results = append(results, splits)
	}
	for _, splits := range levels {
		items, ends := []int(nil), []int{0}
		for _, row := range rows {
			if row < 0 || row >= len(splits)-1 {
				return kit.Misfit("index %d is out of range for %d rows", row, len(splits)-1)
			}
			budget.Spend(splits[row+1]-splits[row], tensor.Int64.Size())
			for item := splits[row]; item < splits[row+1]; item++ {
				items = append(items, item)
			}
			ends = append(ends, len(items))
		}
		rows, results = items, append(results, ends)
	}
	for i, splits := range results[len(results)-o.ResultLevels:] { // a scalar index removes the outermost axis
		kit.SetIndices(c, i, c.In(0).DType(), splits, len(splits))
	}
	item := values.Shape()[1:]
	take := kit.SpanCopier(c.Output(o.ResultLevels, values.DType(), append([]int{len(rows)}, item...)...), values)
	for i, row := range rows {
		budget.Poller.Spend(kit.ScatteredCost + item.Len())
		take(i*item.Len(), row*item.Len(), item.Len())
	}
	return nil
}

// RaggedRange gives row splits and values, with a range in each row. Inputs: starts, limits and steps,
// each a vector or a scalar for all rows.
type RaggedRange struct{ Splits tensor.DType }

func (RaggedRange) Spec() graph.Spec { return graph.Spec{Name: "RaggedRange", Inputs: 3, Outputs: 2} }

func (o RaggedRange) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(o.Splits, -1), graph.Describe(in[0].DType, -1)}
}

func (o RaggedRange) Run(c *op.Call) error {
	rows := 1
	for _, x := range c.Inputs() {
		if x.Rank() > 0 {
			rows = x.Len()
		}
	}
	if slices.ContainsFunc(c.Inputs(), func(x *tensor.Tensor) bool { return x.Rank() > 1 || x.Rank() == 1 && x.Len() != rows }) {
		return errors.New("want scalars, or vectors of one length")
	}
	budget := kit.NewBudget(c)
	budget.Spend(rows, state.ItemOverhead)
	parts, splits := make([]*tensor.Tensor, rows), make([]int, rows+1)
	for row := range parts {
		at := func(i int) *tensor.Tensor { return c.View(c.In(i), row*c.In(i).Rank()) }
		parts[row] = c.Apply(array.Range{}, at(0), at(1), at(2))
		budget.Spend(parts[row].Len(), parts[row].DType().Size())
		splits[row+1] = splits[row] + parts[row].Len()
	}
	y := c.Output(1, c.In(0).DType(), splits[rows])
	for row, part := range parts {
		kit.SpanCopier(y, part)(splits[row], 0, part.Len())
	}
	kit.SetIndices(c, 0, o.Splits, splits, len(splits))
	return nil
}
