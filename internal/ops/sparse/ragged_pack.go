package sparse

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// raggedValue is a ragged tensor inside one element of an opaque tensor.
type raggedValue struct {
	levels [][]int
	values *tensor.Tensor
}

func (r *raggedValue) HeldBytes() int64 {
	bytes := state.ElementSize(state.Element{r.values})
	for _, splits := range r.levels {
		bytes += int64(len(splits) * tensor.Int64.Size())
	}
	return bytes
}

// row returns one row of the outermost axis.
func (r raggedValue) row(i int) *raggedValue {
	row, first, end := new(raggedValue), r.levels[0][i], r.levels[0][i+1]
	for _, splits := range r.levels[1:] {
		own := slices.Clone(splits[first : end+1])
		first, end = splits[first], splits[end]
		for j := range own {
			own[j] -= first
		}
		row.levels = append(row.levels, own)
	}
	item := r.values.Shape()[1:]
	row.values = op.Must(tensor.New(r.values.DType(), append([]int{end - first}, item...)...))
	kit.SpanCopier(row.values, r.values)(0, first*item.Len(), row.values.Len())
	return row
}

// PackRagged wraps a ragged tensor in an opaque scalar, or with ByRow each of its rows in an element of a vector,
// so that lists and loops can carry them. Inputs: all row splits, values.
type PackRagged struct{ ByRow bool }

func (PackRagged) Spec() graph.Spec {
	return graph.Spec{Name: "PackRagged", Inputs: 1, Optional: graph.Many, Outputs: 1}
}

func (o PackRagged) Run(c *op.Call) error {
	last := len(c.Inputs()) - 1
	whole := raggedValue{nestedSplitsOf(c.Inputs()[:last], c.In(last)), c.In(last)}
	if !o.ByRow {
		whole.values = c.Keep(whole.values)
		op.Values[tensor.Object](c.Output(0, tensor.Opaque))[0].Value = &whole
		return nil
	}
	if last == 0 {
		return fmt.Errorf("packing the rows of a tensor that is not ragged is an %w", graph.ErrUnsupported)
	}
	rows := op.Values[tensor.Object](c.Output(0, tensor.Opaque, len(whole.levels[0])-1))
	budget := kit.NewBudget(c)
	for i := range rows {
		budget.Spend(1, state.ItemOverhead)
		rows[i].Value = whole.row(i)
	}
	return nil
}

// UnpackRagged undoes PackRagged, and gives Levels row splits and the values. Input: the opaque scalar or vector.
type UnpackRagged struct {
	Levels         int
	Values, Splits tensor.DType
}

func (o UnpackRagged) Spec() graph.Spec {
	return graph.Spec{Name: "UnpackRagged", Inputs: 1, Outputs: o.Levels + 1}
}

func (o UnpackRagged) Infer([]graph.Desc) []graph.Desc {
	return append(slices.Repeat(kit.One(graph.Describe(o.Splits, -1)), o.Levels), graph.Desc{DType: o.Values})
}

func (o UnpackRagged) Run(c *op.Call) error {
	packed := c.In(0)
	if packed.Rank() > min(1, o.Levels) {
		return errors.New("want a scalar, or a vector of rows")
	}
	levels, budget := slices.Repeat([][]int{{0}}, o.Levels), kit.NewBudget(c)
	var values []*tensor.Tensor
	for _, object := range op.Values[tensor.Object](packed) {
		r, ok := object.Value.(*raggedValue)
		if !ok || len(r.levels) != o.Levels-packed.Rank() || r.values.DType() != o.Values {
			return fmt.Errorf("want ragged tensors of %s with %d ragged axes", o.Values, o.Levels-packed.Rank())
		}
		own := r.levels
		if packed.Rank() == 1 {
			own = append([][]int{{0, r.length()}}, own...)
		}
		for i, splits := range own {
			budget.Spend(len(splits), tensor.Int64.Size()) // many elements may be one object
			before := levels[i][len(levels[i])-1]
			for _, split := range splits[1:] {
				levels[i] = append(levels[i], before+split)
			}
		}
		values = append(values, r.values)
	}
	for i, splits := range levels {
		kit.SetIndices(c, i, o.Splits, splits, len(splits))
	}
	if len(values) == 0 {
		c.Output(o.Levels, o.Values, 0)
	} else {
		c.Set(o.Levels, c.Apply(array.Concat{}, append(values, tensor.Scalar[int64](0))...))
	}
	return nil
}

func (r raggedValue) length() int {
	if len(r.levels) == 0 {
		return r.values.Shape()[0]
	}
	return len(r.levels[0]) - 1
}
