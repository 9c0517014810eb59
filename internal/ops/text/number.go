package text

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// FormatText writes each element of x as C's printf would.
type FormatText struct {
	Flag             string // none, or one of printf's: space, +, - or 0
	Width, Precision int    // negative for the default
	Verb             byte   // for floating-point numbers: f, e or g
}

func (FormatText) Spec() graph.Spec { return graph.Spec{Name: "FormatText", Inputs: 1, Outputs: 1} }

func (FormatText) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(tensor.String)) }

func (o FormatText) Run(c *op.Call) error {
	const mostDigits = 1_000_000 // package fmt takes no more
	if max(o.Width, o.Precision) > mostDigits {
		return fmt.Errorf("a width or precision must not be above %d", mostDigits)
	}
	x, format := c.In(0), "%"+o.Flag+"*"
	kit.NewBudget(c).Spend(x.Len(), max(o.Width, o.Precision, 1))
	o.Width = max(o.Width, 0)
	dst := op.Values[string](c.Output(0, tensor.String, x.Shape()...))
	switch dtype := x.DType(); {
	case dtype == tensor.String:
		formatEach(c, dst, func(s string) string { return fmt.Sprintf(format+"s", o.Width, s) })
	case dtype == tensor.Bool:
		formatEach(c, dst, strconv.FormatBool)
	case dtype == tensor.Uint64:
		formatEach(c, dst, func(v uint64) string { return fmt.Sprintf(format+"d", o.Width, v) })
	case dtype.IsInteger():
		formatEach(c, dst, func(v int64) string { return fmt.Sprintf(format+"d", o.Width, v) })
	case dtype.IsComplex():
		formatEach(c, dst, func(v complex128) string { return "(" + o.float(real(v)) + "," + o.float(imag(v)) + ")" })
	default:
		formatEach(c, dst, o.float)
	}
	return nil
}

func formatEach[T tensor.Element](c *op.Call, dst []string, format func(T) string) {
	budget := kit.NewBudget(c)
	for i, v := range op.Values[T](kit.AsType(c, c.In(0), tensor.DTypeOf[T]())) {
		dst[i] = format(v)
		budget.Spend(1, len(dst[i]))
	}
}

func (o FormatText) float(v float64) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		word := strings.ToLower(strings.TrimPrefix(fmt.Sprint(v), "+"))
		if word[0] != '-' {
			word = strings.Trim(o.Flag, "-0") + word
		}
		return fmt.Sprintf("%"+strings.Trim(o.Flag, "0")+"*s", o.Width, word)
	}
	if o.Precision < 0 {
		o.Precision = 6
	}
	return fmt.Sprintf("%"+o.Flag+"*.*"+string(o.Verb), o.Width, o.Precision, v)
}

// ParseNumbers reads a number from each string of x. White space around it is allowed.
type ParseNumbers struct{ DType tensor.DType }

func (ParseNumbers) Spec() graph.Spec { return graph.Spec{Name: "ParseNumbers", Inputs: 1, Outputs: 1} }

func (o ParseNumbers) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(o.DType)) }

func (o ParseNumbers) Run(c *op.Call) error {
	texts, y := op.Values[string](c.In(0)), c.Output(0, o.DType, c.In(0).Shape()...)
	p := kit.NewPoller(c)
	for i, s := range texts {
		p.Spend(kit.TextCost(s))
		if err := ParseElement(y, i, s); err != nil {
			return err
		}
	}
	return nil
}

// ParseElement sets element i of y from its text.
func ParseElement(y *tensor.Tensor, i int, text string) error {
	s := strings.Trim(text, asciiSpace)
	var err error
	switch y.DType() {
	case tensor.String:
		op.Values[string](y)[i] = text
	case tensor.Float32:
		var v float64
		v, err = parseCFloat(s, 32)
		op.Values[float32](y)[i] = float32(v)
	case tensor.Float64:
		op.Values[float64](y)[i], err = parseCFloat(s, 64)
	case tensor.Int32:
		var v int64
		v, err = strconv.ParseInt(s, 10, 32)
		op.Values[int32](y)[i] = int32(v)
	case tensor.Int64:
		op.Values[int64](y)[i], err = strconv.ParseInt(s, 10, 64)
	case tensor.Uint32:
		var v uint64
		v, err = strconv.ParseUint(s, 10, 32)
		op.Values[uint32](y)[i] = uint32(v)
	case tensor.Uint64:
		op.Values[uint64](y)[i], err = strconv.ParseUint(s, 10, 64)
	default:
		return kit.UnsupportedType(y.DType())
	}
	if err != nil {
		return fmt.Errorf("%.60q is not a valid %s", text, y.DType())
	}
	return nil
}

// parseCFloat is strconv.ParseFloat with C's rules: NaN may have a sign, a hexadecimal number needs no
// exponent, digits are not separated, and what is too large is infinite.
func parseCFloat(s string, bitSize int) (float64, error) {
	switch unsigned := strings.ToLower(strings.TrimLeft(s, "+-")); {
	case strings.Contains(s, "_"):
		return 0, strconv.ErrSyntax
	case unsigned == "nan":
		return math.NaN(), nil
	case strings.HasPrefix(unsigned, "0x") && !strings.Contains(unsigned, "p"):
		s += "p0"
	}
	v, err := strconv.ParseFloat(s, bitSize)
	if errors.Is(err, strconv.ErrRange) {
		return v, nil
	}
	return v, err
}
