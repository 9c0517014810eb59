package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Template writes its inputs between the pieces of a text, of which there is one more.
type Template struct {
	Pieces []string
	Ends   int // how many entries to show at each end of an axis, or all if negative
}

func (o Template) Spec() graph.Spec {
	return graph.Spec{Name: "Template", Inputs: len(o.Pieces) - 1, Outputs: 1}
}

func (Template) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.String)) }

func (o Template) Run(c *op.Call) error {
	w := templateWriter{ends: o.Ends, budget: kit.NewBudget(c)}
	for i, x := range c.Inputs() {
		w.write(o.Pieces[i])
		w.shape, w.element = x.Shape(), elementText(c, x)
		if x.Len() == 0 {
			w.write("[]")
		} else {
			w.axis(0, 0)
		}
	}
	w.write(o.Pieces[len(o.Pieces)-1])
	op.Values[string](c.Output(0, tensor.String))[0] = w.text.String()
	return nil
}

type templateWriter struct {
	text    strings.Builder
	budget  *kit.Budget
	ends    int
	shape   tensor.Shape
	element func(int) string
}

func (w *templateWriter) write(s string) {
	w.budget.Spend(1, len(s))
	w.text.WriteString(s)
}

// axis writes one row of an axis, nested and indented as numpy does.
func (w *templateWriter) axis(axis, row int) {
	if axis == len(w.shape) {
		w.write(w.element(row))
		return
	}
	length, gap := w.shape[axis], strings.Repeat("\n", len(w.shape)-axis-1)+strings.Repeat(" ", axis+1)
	if axis == len(w.shape)-1 {
		gap = " "
	}
	w.write("[")
	for i := 0; i < length; i++ {
		if i > 0 {
			w.write(gap)
		}
		if i == w.ends && length-w.ends > w.ends {
			w.write("...")
			i = length - w.ends - 1
		} else {
			w.axis(axis+1, row*length+i)
		}
	}
	w.write("]")
}

func elementText(c *op.Call, x *tensor.Tensor) func(int) string {
	switch dtype := x.DType(); {
	case dtype == tensor.String:
		return func(i int) string { return quoteAsC(op.Values[string](x)[i]) }
	case dtype == tensor.Uint64:
		return func(i int) string { return fmt.Sprint(op.Values[uint64](x)[i]) }
	case dtype.IsFloat():
		values := kit.AsFloat64(c, x)
		return func(i int) string { return floatText(values[i], dtype) }
	default:
		values := op.Values[int64](kit.AsType(c, x, tensor.Int64))
		return func(i int) string { return fmt.Sprint(values[i]) }
	}
}

// floatText uses the digits that the type always keeps, or if those change the value, enough to restore it.
func floatText(value float64, dtype tensor.DType) string {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(value), "+"))
	}
	bits, few, enough := 32, 6, 9
	if dtype == tensor.Float64 {
		bits, few, enough = 64, 15, 17
	}
	text := strconv.FormatFloat(value, 'g', few, bits)
	if back, _ := strconv.ParseFloat(text, bits); back != value {
		return strconv.FormatFloat(value, 'g', enough, bits)
	}
	return text
}

// quoteAsC escapes ASCII as C does, and leaves other bytes alone.
func quoteAsC(s string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(s) {
		if at := strings.IndexByte("\n\r\t\"'\\", b); at >= 0 {
			quoted = append(quoted, '\\', `nrt"'\`[at])
		} else if b < ' ' || b == 0x7f {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}
