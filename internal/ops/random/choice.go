package random

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Multinomial draws classes, as int64, for each row of a matrix of log-probabilities, which need not be normalised.
// Inputs: key, the matrix, the number of draws for each row.
type Multinomial struct{}

func (Multinomial) Spec() graph.Spec { return graph.Spec{Name: "Multinomial", Inputs: 3, Outputs: 1} }

func (Multinomial) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(tensor.Int64, in[1].Dim(0), -1))
}

func (Multinomial) Run(c *op.Call) error {
	if c.In(1).Rank() != 2 || c.In(1).Shape()[1] == 0 {
		return errors.New("the log-probabilities must be a matrix with at least one class")
	}
	rows, classes, draws := c.In(1).Shape()[0], c.In(1).Shape()[1], kit.IntOf(c.In(2))
	out := op.Values[int64](c.Output(0, tensor.Int64, rows, draws))
	totals := c.Alloc(tensor.Float64, rows, classes)
	kit.ConvertInto(c, totals, c.In(1))
	all, p := op.Values[float64](totals), kit.NewPoller(c)
	for row := range slices.Chunk(all, classes) {
		if !accumulateOdds(&p, row) {
			return errors.New("a row of log-probabilities has no finite value")
		}
	}
	randomBlocks(c, len(out), func(random *rand.Rand, lo, hi int) {
		for i := lo; i < hi; i++ {
			row := all[i/draws*classes:][:classes]
			mark := random.Float64() * row[classes-1]
			out[i] = int64(sort.Search(classes-1, func(class int) bool { return row[class] > mark }))
		}
	})
	return nil
}

// accumulateOdds turns log-probabilities into running totals of their odds. One that is not finite counts as impossible.
func accumulateOdds(p *kit.Poller, row []float64) (possible bool) {
	largest := math.Inf(-1)
	for i, x := range row {
		p.Spend(kit.ScatteredCost)
		if math.IsNaN(x) || math.IsInf(x, 0) {
			row[i] = math.Inf(-1)
		}
		largest = max(largest, row[i])
	}
	total := 0.0
	for i, x := range row {
		p.Spend(kit.ScatteredCost)
		total += math.Exp(x - largest)
		row[i] = total
	}
	return total > 0
}

// Dropout zeroes a random share of x while training, and scales the rest up to make good for it. It also gives
// the mask of what it kept. Inputs: key, x, the share, whether it is training.
type Dropout struct{}

func (Dropout) Spec() graph.Spec { return graph.Spec{Name: "Dropout", Inputs: 4, Outputs: 2} }

func (Dropout) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{in[1].Like(), in[1].As(tensor.Bool)}
}

func (Dropout) Run(c *op.Call) error {
	x, share := c.In(1), 0.0
	if op.Value[bool](c.In(3)) {
		share = op.Value[float64](kit.AsType(c, c.In(2), tensor.Float64))
	}
	if math.IsNaN(share) || share < 0 || share >= 1 {
		return fmt.Errorf("the ratio must be at least 0 and less than 1, got %g", share)
	}
	mask := c.Output(1, tensor.Bool, x.Shape()...)
	kept := op.Values[bool](mask)
	randomBlocks(c, len(kept), func(random *rand.Rand, lo, hi int) {
		for i := lo; i < hi; i++ {
			kept[i] = random.Float64() >= share
		}
	})
	like := elementwise.Cast{To: x.DType()}
	scale := c.Apply(elementwise.Binary{Fn: elementwise.Mul}, c.Apply(like, mask), c.Apply(like, tensor.Scalar(1/(1-share))))
	c.Set(0, c.Apply(elementwise.Binary{Fn: elementwise.Mul}, x, scale))
	return nil
}
