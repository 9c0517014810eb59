package text

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// JoinText joins the strings at each position of its inputs, which have one shape or are scalars.
type JoinText struct{ Separator string }

func (JoinText) Spec() graph.Spec {
	return graph.Spec{Name: "JoinText", Inputs: 1, Optional: graph.Many, Outputs: 1}
}

func (JoinText) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(in[max(slices.IndexFunc(in, func(d graph.Desc) bool { return d.Rank() != 0 }), 0)].As(tensor.String))
}

func (o JoinText) Run(c *op.Call) error {
	var shape tensor.Shape
	columns := make([][]string, len(c.Inputs()))
	for i, x := range c.Inputs() {
		columns[i] = op.Values[string](x)
		if len(shape) == 0 {
			shape = x.Shape()
		} else if x.Rank() > 0 && !x.Shape().Equal(shape) {
			return errors.New("the inputs must have one shape, or be scalars")
		}
	}
	dst, parts, budget := op.Values[string](c.Output(0, tensor.String, shape...)), make([]string, len(columns)), kit.NewBudget(c)
	for i := range dst {
		for j, column := range columns {
			parts[j] = column[i%len(column)]
		}
		dst[i] = budget.Join(parts, o.Separator)
	}
	return nil
}

// ReduceText joins strings along axes, in the order listed. Inputs: x, axes.
type ReduceText struct {
	Separator string
	KeepDims  bool
}

func (ReduceText) Spec() graph.Spec { return graph.Spec{Name: "ReduceText", Inputs: 2, Outputs: 1} }

func (o ReduceText) Infer(in []graph.Desc) []graph.Desc {
	return reduce.Reduce{KeepDims: o.KeepDims}.Infer(in)
}

func (o ReduceText) Run(c *op.Call) error {
	x, budget := c.In(0), kit.NewBudget(c)
	reduced := make([]bool, x.Rank())
	var order []int
	for _, axis := range kit.AppendInts(nil, c.In(1)) {
		axis = kit.AxisOf(axis, x.Rank())
		if reduced[axis] {
			return fmt.Errorf("axis %d is listed twice", axis)
		}
		reduced[axis], order = true, slices.Insert(order, 0, axis)
	}
	var kept []int
	for axis, gone := range reduced {
		if !gone {
			kept = append(kept, axis)
		}
	}
	dst := op.Values[string](c.Output(0, tensor.String, reduce.Reduce{KeepDims: o.KeepDims}.AppendShape(nil, x.Shape(), reduced)...))
	src := op.Values[string](array.PermuteAxes(c, x, append(kept, order...)))
	for i := range dst {
		count := len(src) / len(dst)
		dst[i] = budget.Join(src[i*count:][:count], o.Separator)
	}
	return nil
}

// NGrams joins each run of neighbouring strings. Inputs and outputs: strings, and the splits that divide them into rows.
type NGrams struct {
	Widths                       []int
	Separator, LeftPad, RightPad string
	Padding                      int  // pads on each side of a row, at most the width less one; negative means that many
	KeepShort                    bool // a row too short for any n-gram gives one of all its strings
}

func (NGrams) Spec() graph.Spec { return graph.Spec{Name: "NGrams", Inputs: 2, Outputs: 2} }

func (NGrams) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(tensor.String, -1), in[1].Like()}
}

func (o NGrams) Run(c *op.Call) error {
	if slices.ContainsFunc(o.Widths, func(width int) bool { return width < 1 }) {
		return fmt.Errorf("the widths %v must be positive", o.Widths)
	}
	words, budget := op.Values[string](c.In(0)), kit.NewBudget(c)
	splits := kit.RowSplitsOf(c.In(1), len(words))
	grams, ends := []string(nil), make([]int, len(splits))
	for row := 1; row < len(splits) && len(words) > 0; row++ {
		line := words[splits[row-1]:splits[row]]
		for _, width := range o.Widths {
			grams = o.appendGrams(grams, line, width, budget)
		}
		if o.KeepShort && len(grams) == ends[row-1] && len(line) > 0 {
			grams = o.appendGrams(grams, line, len(line)+2*max(o.Padding, 0), budget)
		}
		ends[row] = len(grams)
	}
	c.Set(0, tensor.Vector(grams...))
	kit.SetIndices(c, 1, c.In(1).DType(), ends, len(ends))
	return nil
}

func (o NGrams) appendGrams(grams, line []string, width int, budget *kit.Budget) []string {
	pads := width - 1
	if o.Padding >= 0 {
		pads = min(pads, o.Padding)
	}
	budget.Spend(pads, 2*tensor.String.Size())
	if pads > 0 {
		line = slices.Concat(slices.Repeat([]string{o.LeftPad}, pads), line, slices.Repeat([]string{o.RightPad}, pads))
	}
	count := max(len(line)-width+1, 0)
	budget.Spend(count, max(width, tensor.String.Size()))
	for i := range count {
		grams = append(grams, budget.Join(line[i:i+width], o.Separator))
	}
	return grams
}

// JoinSegments joins, in order, the strings that have the same segment. Inputs: x, the segments of its leading axes, their number.
type JoinSegments struct{ Separator string }

func (JoinSegments) Spec() graph.Spec { return graph.Spec{Name: "JoinSegments", Inputs: 3, Outputs: 1} }

func (JoinSegments) Infer([]graph.Desc) []graph.Desc { return kit.OnlyType(tensor.String) }

func (o JoinSegments) Run(c *op.Call) error {
	x, segments, count := c.In(0), c.In(1), kit.IntOf(c.In(2))
	item := indexing.SliceShape(x, segments)
	dst := op.Values[string](c.Output(0, tensor.String, append([]int{count}, item...)...))
	ids, size, budget := kit.CheckedIndices(c, segments, count, false), item.Len(), kit.NewBudget(c)
	parts := make([][]string, len(dst))
	for i, s := range op.Values[string](x) {
		budget.Poller.Spend(kit.SearchCost)
		at := int(ids[i/size])*size + i%size
		parts[at] = append(parts[at], s)
	}
	for i := range dst {
		dst[i] = budget.Join(parts[i], o.Separator)
	}
	return nil
}
