package dataset

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/decode"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ParseFeatureList reads one list of features from serialised SequenceExample records. Its steps make a ragged tensor.
// Inputs: one record or a vector of them, the key, and whether a record may lack the list.
// Outputs: the values, the splits of the steps among the records, and the splits of the values among the steps.
type ParseFeatureList struct{ DType tensor.DType }

func (ParseFeatureList) Spec() graph.Spec {
	return graph.Spec{Name: "ParseFeatureList", Inputs: 3, Outputs: 3}
}

func (o ParseFeatureList) Infer([]graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(o.DType, -1), graph.Describe(tensor.Int64, -1), graph.Describe(tensor.Int64, -1)}
}

func (o ParseFeatureList) Run(c *op.Call) error {
	if c.In(0).Rank() > 1 {
		return errors.New("want one record or a vector of them")
	}
	key, optional, budget := op.Value[string](c.In(1)), op.Value[bool](c.In(2)), kit.NewBudget(c)
	column, records, steps := decode.Column{DType: o.DType}, []int{0}, []int{0}
	for row, record := range op.Values[string](c.In(0)) {
		budget.Poller.Spend(kit.TextCost(record))
		present, err := decode.FeatureList([]byte(record), key, func(feature []byte) error {
			before := column.Len()
			_, err := column.Append(feature)
			budget.Spend(1, tensor.Int64.Size()+max(len(feature), (column.Len()-before)*o.DType.Size()))
			steps = append(steps, column.Len())
			return err
		})
		if err != nil {
			return fmt.Errorf("feature list %q of record %d: %w", key, row, err)
		}
		if !present && !optional {
			return fmt.Errorf("feature list %q is required, but record %d does not have it", key, row)
		}
		records = append(records, len(steps)-1)
	}
	c.Set(0, column.Values())
	kit.SetIndices(c, 1, tensor.Int64, records, len(records))
	kit.SetIndices(c, 2, tensor.Int64, steps, len(steps))
	return nil
}

// StepsToDense lays out what ParseFeatureList gives as [records, steps, item...], padded with zeros.
// It also gives the number of steps in each record.
type StepsToDense struct{ Item tensor.Shape }

func (StepsToDense) Spec() graph.Spec { return graph.Spec{Name: "StepsToDense", Inputs: 3, Outputs: 2} }

func (o StepsToDense) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(in[0].DType, append([]int{-1, -1}, o.Item...)...), graph.Describe(tensor.Int64, -1)}
}

func (o StepsToDense) Run(c *op.Call) error {
	values, size := c.In(0), op.Must(o.Item.Count())
	steps := kit.RowSplitsOf(c.In(2), values.Len())
	records := kit.RowSplitsOf(c.In(1), len(steps)-1)
	for step := range len(steps) - 1 {
		if count := steps[step+1] - steps[step]; count != size {
			return fmt.Errorf("a step has %d values, but shape %s needs %d", count, o.Item, size)
		}
	}
	longest, lengths := kit.LongestRow(records), make([]int, len(records)-1)
	take := kit.SpanCopier(kit.ZeroedOutput(c, 0, values.DType(), append([]int{len(lengths), longest}, o.Item...)...), values)
	for row := range lengths {
		lengths[row] = records[row+1] - records[row]
		take(row*longest*size, records[row]*size, lengths[row]*size)
	}
	kit.SetIndices(c, 1, tensor.Int64, lengths, len(lengths))
	return nil
}
