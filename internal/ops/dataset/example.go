package dataset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/decode"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ParseExample reads features from serialised Example records.
//
// Inputs: records, each dense feature's default, then tensors that together hold the keys of the sparse, the
// dense and the ragged features. Outputs, a group at a time: the sparse features' indices, their values and
// their shapes; the dense features; the ragged features' values, and their row splits.
type ParseExample struct {
	Sparse []tensor.DType
	// Dense features have these shapes in each record. One whose first dimension is -1 is padded with its
	// default to the longest. Any other takes its default when absent, and is required if that is empty.
	Dense                []graph.Desc
	Ragged, RaggedSplits []tensor.DType
}

func (o ParseExample) Spec() graph.Spec {
	return graph.Spec{
		Name: "ParseExample", Inputs: 1 + len(o.Dense), Optional: graph.Many,
		Outputs: 3*len(o.Sparse) + len(o.Dense) + 2*len(o.Ragged),
	}
}

func (o ParseExample) Infer(in []graph.Desc) []graph.Desc {
	out, rank := make([]graph.Desc, 3*len(o.Sparse)), -1
	if in[0].Ranked {
		rank = in[0].Rank() + 1
	}
	for i, dtype := range o.Sparse {
		for part, d := range kit.DescribeSparse(dtype, rank) {
			out[part*len(o.Sparse)+i] = d
		}
	}
	for _, d := range o.Dense {
		batched := in[0].As(d.DType)
		for _, dim := range d.Shape {
			batched = kit.WithLastAxis(batched, dim)
		}
		out = append(out, batched)
	}
	for _, dtype := range slices.Concat(o.Ragged, o.RaggedSplits) {
		out = append(out, graph.Describe(dtype, -1))
	}
	return out
}

// exampleFeature is what the records hold under one key.
type exampleFeature struct {
	key     string
	column  decode.Column
	splits  []int
	present []bool
}

func (o ParseExample) Run(c *op.Call) error {
	if c.In(0).Rank() > 1 {
		return errors.New("want one record or a vector of them")
	}
	features, err := o.read(c)
	if err != nil {
		return err
	}
	sparse, dense := len(o.Sparse), len(o.Dense)
	for i, f := range features[:sparse] {
		kit.SetSparseRows(c, i, 2*sparse+i, f.splits, c.In(0).Rank() == 1)
		c.Set(sparse+i, f.column.Values())
	}
	for i, f := range features[sparse:][:dense] {
		y, err := f.dense(c, o.Dense[i].Shape, c.In(1+i))
		if err != nil {
			return fmt.Errorf("feature %q: %w", f.key, err)
		}
		c.Set(3*sparse+i, y)
	}
	for i, f := range features[sparse+dense:] {
		c.Set(3*sparse+dense+i, f.column.Values())
		kit.SetIndices(c, 3*sparse+dense+len(o.Ragged)+i, o.RaggedSplits[i], f.splits, len(f.splits))
	}
	return nil
}

func (o ParseExample) read(c *op.Call) ([]exampleFeature, error) {
	var keys []string
	for _, t := range c.Inputs()[1+len(o.Dense):] {
		keys = append(keys, op.Values[string](t)...)
	}
	dtypes := slices.Clone(o.Sparse)
	for _, d := range o.Dense {
		dtypes = append(dtypes, d.DType)
	}
	dtypes = append(dtypes, o.Ragged...)
	if len(keys) != len(dtypes) || len(o.Ragged) != len(o.RaggedSplits) {
		return nil, fmt.Errorf("want a key for each of %d features, got %d", len(dtypes), len(keys))
	}
	features, slots := make([]exampleFeature, len(keys)), make(map[string]int, len(keys))
	for i, key := range keys {
		features[i], slots[key] = exampleFeature{key: key, column: decode.Column{DType: dtypes[i]}, splits: []int{0}}, i
	}
	encoded, budget := make([][]byte, len(keys)), kit.NewBudget(c)
	for row, record := range op.Values[string](c.In(0)) {
		budget.Poller.Spend(kit.TextCost(record))
		clear(encoded)
		err := decode.Features([]byte(record), func(key, feature []byte) {
			if slot, wanted := slots[string(key)]; wanted {
				encoded[slot] = feature
			}
		})
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", row, err)
		}
		for i := range features {
			f := &features[i]
			before := f.column.Len()
			present, err := f.column.Append(encoded[slots[f.key]])
			if err != nil {
				return nil, fmt.Errorf("feature %q of record %d: %w", f.key, row, err)
			}
			// Many records may be one string, so their size bounds nothing.
			budget.Spend(1, tensor.Int64.Size()+max(len(encoded[slots[f.key]]), (f.column.Len()-before)*f.column.DType.Size()))
			f.splits, f.present = append(f.splits, f.column.Len()), append(f.present, present)
		}
	}
	return features, nil
}

func (f *exampleFeature) dense(c *op.Call, shape tensor.Shape, otherwise *tensor.Tensor) (*tensor.Tensor, error) {
	if len(shape) > 0 && shape[0] < 0 {
		return f.padded(c, shape[1:], otherwise)
	}
	y, size := c.Alloc(f.column.DType, slices.Concat(c.In(0).Shape(), shape)...), shape.Len()
	take, fallBack := kit.SpanCopier(y, f.column.Values()), kit.SpanCopier(y, otherwise)
	for row, present := range f.present {
		switch count := f.splits[row+1] - f.splits[row]; {
		case present && count == size:
			take(row*size, f.splits[row], size)
		case present:
			return nil, fmt.Errorf("record %d has %d values, but shape %s needs %d", row, count, shape, size)
		case otherwise.Len() == size:
			fallBack(row*size, 0, size)
		default:
			return nil, fmt.Errorf("it is required, but record %d does not have it", row)
		}
	}
	return y, nil
}

func (f *exampleFeature) padded(c *op.Call, item tensor.Shape, padding *tensor.Tensor) (*tensor.Tensor, error) {
	size, longest := max(op.Must(item.Count()), 1), kit.LongestRow(f.splits)
	y := kit.FilledWith(c, padding, slices.Concat(c.In(0).Shape(), []int{longest / size}, item))
	take := kit.SpanCopier(y, f.column.Values())
	for row := range f.present {
		count := f.splits[row+1] - f.splits[row]
		if count%size != 0 || count > 0 && item.Len() == 0 {
			return nil, fmt.Errorf("record %d has %d values, which do not make items of shape %s", row, count, item)
		}
		take(row*longest, f.splits[row], count)
	}
	return y, nil
}
