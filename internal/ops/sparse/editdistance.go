package sparse

import (
	"errors"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// EditDistance gives the Levenshtein distances between the sequences along the last axes of two sparse tensors, as float32.
// Inputs: the three of the hypothesis, and the three of the truth.
type EditDistance struct{ Normalize bool } // divide by the length of the truth

func (EditDistance) Spec() graph.Spec { return graph.Spec{Name: "EditDistance", Inputs: 6, Outputs: 1} }

func (EditDistance) Infer([]graph.Desc) []graph.Desc { return kit.OnlyType(tensor.Float32) }

func (o EditDistance) Run(c *op.Call) error {
	layouts := [2]sparseLayout{sparseLayoutOf(c.In(0), c.In(1), c.In(2)), sparseLayoutOf(c.In(3), c.In(4), c.In(5))}
	rank := len(layouts[0].shape)
	if rank < 2 || len(layouts[1].shape) != rank {
		return errors.New("want two sparse tensors of one rank, which is at least 2")
	}
	shape := make(tensor.Shape, rank-1)
	for axis := range shape {
		shape[axis] = max(layouts[0].shape[axis], layouts[1].shape[axis])
	}
	dst := op.Values[float32](kit.ZeroedOutput(c, 0, tensor.Float32, shape...))
	// Numbering the values lets one loop compare those of any type.
	values := c.Apply(array.Concat{}, c.In(1), c.In(4), tensor.Scalar[int64](0))
	symbols, pairs := op.Values[int64](c.ApplyAll(indexing.Unique{}, values)[1]), map[int][2][]int64{}
	for side, s := range layouts {
		for entry := range s.entries {
			at := sparseLayout{indices: s.index(entry), shape: shape}.offset(0)
			pair := pairs[at]
			pair[side] = append(pair[side], symbols[side*layouts[0].entries+entry])
			pairs[at] = pair
		}
	}
	p := kit.NewPoller(c)
	for at, pair := range pairs {
		dst[at] = float32(editDistance(&p, pair[0], pair[1]))
		if o.Normalize {
			dst[at] /= float32(len(pair[1]))
		}
	}
	return nil
}

func editDistance(p *kit.Poller, a, b []int64) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		p.Spend(2 * len(row))
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
