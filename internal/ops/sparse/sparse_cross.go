package sparse

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dgryski/go-farm"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/text"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// SparseCross gives, as a sparse matrix, every way to take one string or int64 from each input's row.
// Inputs: the sparse matrices' indices, their values and their shapes; the dense matrices; a separator.
type SparseCross struct {
	Sparse, Dense int
	// Hashed gives each combination's hash, modulo Buckets if that is positive, instead of joining it.
	Hashed  bool
	Seed    uint64
	Buckets int64
}

func (o SparseCross) Spec() graph.Spec {
	return graph.Spec{Name: "SparseCross", Inputs: 3*o.Sparse + o.Dense + 1, Outputs: 3}
}

func (o SparseCross) Infer([]graph.Desc) []graph.Desc {
	if o.Hashed {
		return kit.DescribeSparse(tensor.Int64, 2)
	}
	return kit.DescribeSparse(tensor.String, 2)
}

// crossedColumn is one input's values, in order of row.
type crossedColumn struct {
	splits []int
	texts  []string
	hashes []uint64
}

func (o SparseCross) Run(c *op.Call) error {
	columns := o.columns(c)
	if len(columns) == 0 || slices.ContainsFunc(columns, func(column crossedColumn) bool { return len(column.splits) != len(columns[0].splits) }) {
		return errors.New("want matrices with the same number of rows")
	}
	budget, splits := kit.NewBudget(c), make([]int, len(columns[0].splits))
	for row := 1; row < len(splits); row++ {
		counts := make(tensor.Shape, len(columns))
		for i, column := range columns {
			counts[i] = column.splits[row] - column.splits[row-1]
		}
		budget.Spend(op.Must(counts.Count()), tensor.String.Size())
		splits[row] = splits[row-1] + counts.Len()
	}
	kit.SetSparseRows(c, 0, 2, splits, true)
	y, picks := c.Output(1, o.Infer(nil)[1].DType, splits[len(splits)-1]), make([]int, len(columns))
	for row := range len(splits) - 1 {
		for at := splits[row]; at < splits[row+1]; at++ {
			budget.Poller.Spend(kit.ScatteredCost * len(columns))
			rest := at - splits[row]
			for i, column := range slices.Backward(columns) {
				count := column.splits[row+1] - column.splits[row]
				picks[i], rest = column.splits[row]+rest%count, rest/count
			}
			if o.Hashed {
				op.Values[int64](y)[at] = o.hash(columns, picks)
			} else {
				op.Values[string](y)[at] = joinCrossed(columns, picks, op.Value[string](c.In(3*o.Sparse+o.Dense)), budget)
			}
		}
	}
	return nil
}

func (o SparseCross) hash(columns []crossedColumn, picks []int) int64 {
	h := o.Seed
	for i, column := range columns {
		h = text.ChainHashes(h, column.hashes[picks[i]])
	}
	return int64(h % uint64(cmp.Or(max(o.Buckets, 0), math.MaxInt64)))
}

func joinCrossed(columns []crossedColumn, picks []int, separator string, budget *kit.Budget) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = column.texts[picks[i]]
	}
	return budget.Join(parts, separator)
}

func (o SparseCross) columns(c *op.Call) (columns []crossedColumn) {
	for i := range o.Sparse {
		s, splits := sparseLayoutOf(c.In(i), c.In(o.Sparse+i), c.In(2*o.Sparse+i)), []int{0}
		for row, count := range s.rowCounts(c) {
			splits = append(splits, splits[row]+int(count))
		}
		columns = append(columns, newCrossedColumn(c, c.In(o.Sparse+i), splits, s.sorted(c, 1)))
	}
	for _, x := range c.Inputs()[3*o.Sparse:][:o.Dense] {
		if x.Rank() != 2 {
			op.Check(fmt.Errorf("want a matrix, got %s", x))
		}
		kit.NewBudget(c).Spend(x.Shape()[0], tensor.Int64.Size())
		splits := make([]int, x.Shape()[0]+1)
		for row := range splits {
			splits[row] = row * x.Shape()[1]
		}
		columns = append(columns, newCrossedColumn(c, x, splits, sparseLayout{entries: x.Len()}.sorted(c, 0)))
	}
	return columns
}

func newCrossedColumn(c *op.Call, values *tensor.Tensor, splits, order []int) crossedColumn {
	column, p := crossedColumn{splits: splits}, kit.NewPoller(c)
	for _, i := range order {
		if values.DType() == tensor.String {
			s := op.Values[string](values)[i]
			column.texts, column.hashes = append(column.texts, s), append(column.hashes, farm.Fingerprint64([]byte(s)))
		} else {
			v := op.Values[int64](values)[i]
			column.texts, column.hashes = append(column.texts, strconv.FormatInt(v, 10)), append(column.hashes, uint64(v))
		}
		p.Spend(kit.TextCost(column.texts[len(column.texts)-1]))
	}
	return column
}
