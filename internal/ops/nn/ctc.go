package nn

import (
	"errors"
	"math"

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
	s := ctcScoresOf(c, c.In(0), c.In(1))
	blank, costs := int(kit.CheckedIndex(int64(o.Blank), s.classes, true)), kit.ZeroedTensor(c, tensor.Float64, len(s.lengths), 1)
	var decoded []int
	splits, p := []int{0}, kit.NewPoller(c)
	for sequence, length := range s.lengths {
		previous := -1
		for time := range length {
			p.Spend(kit.ScatteredCost + s.classes)
			row, best := s.row(time, sequence), 0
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
	c.Set(3, kit.AsType(c, costs, c.In(0).DType()))
	return nil
}

// ctcScores are the scores [time, batch, classes] of sequences that may end early.
type ctcScores struct {
	values  []float64
	lengths []int
	classes int
}

// ctcScoresOf ends the running kernel unless each length is within the scores.
func ctcScoresOf(c *op.Call, x, lengths *tensor.Tensor) ctcScores {
	if x.Rank() != 3 || x.Shape()[1] != lengths.Len() || x.Shape()[2] == 0 || !x.DType().IsFloat() {
		op.Check(errors.New("want scores [time, batch, classes] and a length for each of the batch"))
	}
	s := ctcScores{kit.AsFloat64(c, x), kit.AppendInts(nil, lengths), x.Shape()[2]}
	for sequence, length := range s.lengths {
		if length < 0 || length > x.Shape()[0] {
			op.Check(kit.Misfit("sequence %d has length %d, but there are %d times", sequence, length, x.Shape()[0]))
		}
	}
	return s
}

func (s ctcScores) row(time, sequence int) []float64 {
	return s.values[(time*len(s.lengths)+sequence)*s.classes:][:s.classes]
}

var logZero = math.Inf(-1)

// logSum adds two numbers that are given, as the result is, by their logarithms.
func logSum(a, b float64) float64 {
	if min(a, b) == logZero {
		return max(a, b)
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}
