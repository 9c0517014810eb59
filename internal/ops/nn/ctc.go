package nn

import (
	"errors"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// CTCGreedyDecode takes the best class at each time, and drops the blanks. Inputs: scores [time, batch, classes], and each
// sequence's length. It gives the classes as a sparse matrix (indices, values, shape), then minus the sum of the best scores.
type CTCGreedyDecode struct {
	MergeRepeated bool
	Blank         int // counted from the end if negative
}

func (CTCGreedyDecode) Spec() graph.Spec {
	return graph.Spec{Name: "CTCGreedyDecode", Inputs: 2, Outputs: 4}
}

func (CTCGreedyDecode) Infer(in []graph.Desc) []graph.Desc {
	return append(kit.DescribeSparse(tensor.Int64, 2), graph.Describe(in[0].DType, in[0].Dim(1), 1))
}

func (o CTCGreedyDecode) Run(c *op.Call) error {
	x, lengths := c.In(0), kit.AppendInts(nil, c.In(1))
	if x.Rank() != 3 || x.Shape()[1] != len(lengths) || !x.DType().IsFloat() {
		return errors.New("want scores [time, batch, classes] and a length for each of the batch")
	}
	times, classes := x.Shape()[0], x.Shape()[2]
	blank := int(kit.CheckedIndex(int64(o.Blank), classes, true))
	scores, costs := kit.AsFloat64(c, x), kit.ZeroedTensor(c, tensor.Float64, len(lengths), 1)
	var decoded []int
	splits, p := []int{0}, kit.NewPoller(c)
	for sequence, length := range lengths {
		if length < 0 || length > times {
			return kit.Misfit("sequence %d has length %d, but there are %d times", sequence, length, times)
		}
		previous := -1
		for time := range length {
			p.Spend(kit.ScatteredCost + classes)
			row, best := scores[(time*len(lengths)+sequence)*classes:][:classes], 0
			for class, score := range row {
				if score > row[best] {
					best = class
				}
			}
			if best != blank && (best != previous || !o.MergeRepeated) {
				decoded = append(decoded, best)
			}
			op.Values[float64](costs)[sequence] -= row[best]
			previous = best
		}
		splits = append(splits, len(decoded))
	}
	kit.SetSparseRows(c, 0, 2, splits, true)
	kit.SetIndices(c, 1, tensor.Int64, decoded, len(decoded))
	c.Set(3, kit.AsType(c, costs, x.DType()))
	return nil
}
