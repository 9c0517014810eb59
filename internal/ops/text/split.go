package text

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// SplitText splits a vector of strings into a sparse matrix: indices, values, shape. Inputs: x, separator.
type SplitText struct {
	// AnyByte splits at each byte of the separator or, if it has none, into bytes.
	// Otherwise the whole separator splits or, if it is empty, runs of white space do.
	AnyByte   bool
	SkipEmpty bool // with AnyByte
	MaxSplits int  // without AnyByte, if positive
}

func (SplitText) Spec() graph.Spec { return graph.Spec{Name: "SplitText", Inputs: 2, Outputs: 3} }

func (SplitText) Infer([]graph.Desc) []graph.Desc { return kit.DescribeSparse(tensor.String, 2) }

func (o SplitText) Run(c *op.Call) error {
	if c.In(0).Rank() != 1 {
		return errors.New("want a vector of strings")
	}
	separator, budget := op.Value[string](c.In(1)), kit.NewBudget(c)
	pieces, splits := []string(nil), []int{0}
	for _, s := range op.Values[string](c.In(0)) {
		budget.Poller.Spend(kit.TextCost(s))
		if o.AnyByte {
			pieces = o.appendSplitAtBytes(pieces, s, separator, budget)
		} else {
			pieces = appendSplit(pieces, s, separator, cmp.Or(o.MaxSplits, -1), budget)
		}
		splits = append(splits, len(pieces))
	}
	kit.SetSparseRows(c, 0, 2, splits, true)
	c.Set(1, tensor.Vector(pieces...))
	return nil
}

func (o SplitText) appendSplitAtBytes(pieces []string, s, separators string, budget *kit.Budget) []string {
	start := 0
	for i := 0; s != "" && i <= len(s); i++ {
		budget.Poller.Spend(4 + len(separators)/16)
		switch {
		case separators == "" && i < len(s):
			budget.Spend(1, tensor.String.Size())
			pieces = append(pieces, s[i:i+1])
		case separators != "" && (i == len(s) || strings.IndexByte(separators, s[i]) >= 0):
			if i > start || !o.SkipEmpty {
				budget.Spend(1, tensor.String.Size())
				pieces = append(pieces, s[start:i])
			}
			start = i + 1
		}
	}
	return pieces
}

// appendSplit is Python's str.split. A negative number of splits means all.
func appendSplit(pieces []string, s, separator string, splits int, budget *kit.Budget) []string {
	for ; ; splits-- {
		var at int
		if separator != "" {
			at = strings.Index(s, separator)
		} else {
			s = strings.TrimLeft(s, asciiSpace)
			if s == "" {
				return pieces
			}
			at = strings.IndexAny(s, asciiSpace)
		}
		budget.Spend(1, tensor.String.Size())
		if at < 0 || splits == 0 {
			return append(pieces, s)
		}
		pieces, s = append(pieces, s[:at]), s[at+len(separator):]
	}
}

// SplitTextPadded splits each string of x along a new last axis, padded with empty strings, and counts the pieces.
// An empty string has none.
type SplitTextPadded struct {
	Separator string // empty means runs of white space
	MaxSplits int    // negative means all
}

func (SplitTextPadded) Spec() graph.Spec {
	return graph.Spec{Name: "SplitTextPadded", Inputs: 1, Outputs: 2}
}

func (SplitTextPadded) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{kit.WithLastAxis(in[0].As(tensor.String), -1), in[0].As(tensor.Int64)}
}

func (o SplitTextPadded) Run(c *op.Call) error {
	x, budget := c.In(0), kit.NewBudget(c)
	rows, counts := make([][]string, x.Len()), op.Values[int64](c.Output(1, tensor.Int64, x.Shape()...))
	for i, s := range op.Values[string](x) {
		budget.Poller.Spend(kit.TextCost(s))
		if s != "" {
			rows[i] = appendSplit(nil, s, o.Separator, o.MaxSplits, budget)
		}
		if last := len(rows[i]) - 1; last >= 0 && o.Separator == "" {
			rows[i][last] = strings.TrimRight(rows[i][last], asciiSpace)
		}
		counts[i] = int64(len(rows[i]))
	}
	setPaddedText(c, x.Shape(), rows, "")
	return nil
}

// setPaddedText sets the first output to rows, along an axis after those of shape.
func setPaddedText(c *op.Call, shape tensor.Shape, rows [][]string, pad string) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	dst := op.Values[string](c.Output(0, tensor.String, append(slices.Clone(shape), width)...))
	for i := range dst {
		dst[i] = pad
		if i%width < len(rows[i/width]) {
			dst[i] = rows[i/width][i%width]
		}
	}
}
