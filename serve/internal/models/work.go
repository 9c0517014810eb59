package models

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/builtin"
	"github.com/gerun/gerun/serve/internal/batch"
	"github.com/gerun/gerun/tensor"
	"github.com/gerun/gerun/text"
)

// tensorWork merges requests along the first axis of their tensors.
type tensorWork struct {
	program *gerun.Program
	// hasRows says that the model leaves that axis free in all its inputs and outputs.
	hasRows bool
}

func newTensorWork(program *gerun.Program) tensorWork {
	isFree := func(d graph.Desc) bool { return !d.Ranked || d.Rank() > 0 && d.Shape[0] < 0 }
	w := tensorWork{program: program, hasRows: true}
	for _, input := range program.Plan().Inputs {
		w.hasRows = w.hasRows && (isFree(input.Desc) || input.Optional)
	}
	for _, output := range program.Outputs() {
		w.hasRows = w.hasRows && isFree(output.Desc)
	}
	return w
}

func (w tensorWork) Measure(feeds gerun.Feeds) (rows int, key string) {
	var parts strings.Builder
	for _, name := range slices.Sorted(maps.Keys(feeds)) {
		t := feeds[name]
		if !w.hasRows || t.Rank() == 0 || t.Shape()[0] == 0 || rows > 0 && t.Shape()[0] != rows {
			return 1, ""
		}
		rows = t.Shape()[0]
		fmt.Fprintf(&parts, "%q %s %v;", name, t.DType(), t.Shape()[1:])
	}
	return max(rows, 1), parts.String()
}

func (w tensorWork) Run(ctx context.Context, requests []gerun.Feeds) ([][]*tensor.Tensor, error) {
	feeds, err := joinRows(ctx, requests)
	if err != nil {
		return nil, err
	}
	results, err := w.program.Run(ctx, feeds)
	if err != nil {
		return nil, err
	}
	outputs := Tensors(results)
	if len(requests) == 1 {
		return [][]*tensor.Tensor{outputs}, nil
	}
	total, _ := w.Measure(feeds)
	if slices.ContainsFunc(outputs, func(t *tensor.Tensor) bool { return t.Rank() == 0 || t.Shape()[0] != total }) {
		return nil, batch.ErrRowsLost
	}
	parts, first := make([][]*tensor.Tensor, len(requests)), 0
	for i, request := range requests {
		rows, _ := w.Measure(request)
		for _, t := range outputs {
			part, err := evaluate(ctx, builtin.Slice{}, t, tensor.Vector(int64(first)), tensor.Vector(int64(first+rows)))
			if err != nil {
				return nil, err
			}
			parts[i] = append(parts[i], part)
		}
		first += rows
	}
	return parts, nil
}

// Tensors lists a run's results.
func Tensors(results gerun.Results) (tensors []*tensor.Tensor) {
	for _, t := range results.All() {
		tensors = append(tensors, t)
	}
	return tensors
}

func joinRows(ctx context.Context, requests []gerun.Feeds) (gerun.Feeds, error) {
	if len(requests) == 1 {
		return requests[0], nil
	}
	joined := gerun.Feeds{}
	for name := range requests[0] {
		var parts []*tensor.Tensor
		for _, feeds := range requests {
			parts = append(parts, feeds[name])
		}
		whole, err := evaluate(ctx, builtin.Concat{}, append(parts, tensor.Scalar[int64](0))...)
		if err != nil {
			return nil, err
		}
		joined[name] = whole
	}
	return joined, nil
}

func evaluate(ctx context.Context, d builtin.Description, inputs ...*tensor.Tensor) (*tensor.Tensor, error) {
	o, err := builtin.New(d)
	if err != nil {
		return nil, err
	}
	outputs, err := op.Eval(ctx, o, inputs...)
	if err != nil {
		return nil, err
	}
	return outputs[0], nil
}

func (tensorWork) Equal(a, b gerun.Feeds) bool { return maps.EqualFunc(a, b, equal) }

func (tensorWork) Alike(a, b []*tensor.Tensor) bool {
	return slices.EqualFunc(a, b, func(x, y *tensor.Tensor) bool {
		if !x.DType().IsFloat() || !x.Shape().Equal(y.Shape()) {
			return equal(x, y)
		}
		return batch.Close(asFloat64(x), asFloat64(y))
	})
}

func asFloat64(t *tensor.Tensor) []float64 {
	wide, _ := t.Convert(tensor.Float64) // which every float converts to
	values, _ := tensor.Data[float64](wide)
	return values
}

func equal(a, b *tensor.Tensor) bool {
	textsOfA, _ := tensor.Data[string](a) // nil for numbers, as Bytes is for strings
	textsOfB, _ := tensor.Data[string](b)
	return a.Shape().Equal(b.Shape()) && slices.Equal(textsOfA, textsOfB) && bytes.Equal(a.Bytes(), b.Bytes())
}

// textWork merges requests for embeddings. The embedder then groups their texts by length.
type textWork struct{ embedder *text.Embedder }

func (textWork) Measure(texts []string) (rows int, key string) { return len(texts), "texts" }

func (w textWork) Run(ctx context.Context, requests [][]string) ([][]text.Embedding, error) {
	embeddings, err := w.embedder.Embed(ctx, slices.Concat(requests...)...)
	if err != nil {
		return nil, err
	}
	results := make([][]text.Embedding, len(requests))
	for i, texts := range requests {
		results[i], embeddings = embeddings[:len(texts)], embeddings[len(texts):]
	}
	return results, nil
}

func (textWork) Equal(a, b []string) bool { return slices.Equal(a, b) }

func (textWork) Alike(a, b []text.Embedding) bool {
	return slices.EqualFunc(a, b, func(x, y text.Embedding) bool { return batch.Close(x.Vector, y.Vector) })
}
