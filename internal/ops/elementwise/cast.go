package elementwise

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

// Cast converts x to another element type, as tensor.Copy does, and between real numbers and their decimal text.
type Cast struct{ To tensor.DType }

func (Cast) Spec() graph.Spec { return graph.Spec{Name: "Cast", Inputs: 1, Outputs: 1} }

func (o Cast) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(o.To)) }

func (o Cast) Run(c *op.Call) error {
	switch x := c.In(0); {
	case x.DType() == o.To:
		c.Set(0, x)
	case x.DType() == tensor.String && castsAsText(o.To):
		c.Set(0, c.Apply(o, castFromText(c, x, o.To)))
	case o.To == tensor.String && castsAsText(x.DType()):
		castToText(c, x)
	default:
		kit.ConvertInto(c, c.Output(0, o.To, x.Shape()...), x)
	}
	return nil
}

func castsAsText(dtype tensor.DType) bool { return dtype.IsPlain() && !dtype.IsComplex() }

// castFromText reads numbers into a type that loses nothing of what the wanted one can hold.
func castFromText(c *op.Call, x *tensor.Tensor, wanted tensor.DType) *tensor.Tensor {
	dtype := tensor.Int64
	if wanted.IsFloat() {
		dtype = tensor.Float64
	}
	numbers := c.Alloc(dtype, x.Shape()...)
	p := kit.NewPoller(c)
	for i, text := range op.Values[string](x) {
		p.Spend(kit.TextCost(text))
		text = strings.TrimSpace(text)
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || dtype == tensor.Int64 && !(value >= math.MinInt64 && value <= math.MaxUint64) {
			op.Check(fmt.Errorf("cannot convert %.40q to %s", text, wanted))
		}
		if dtype == tensor.Float64 {
			op.Values[float64](numbers)[i] = value
		} else if exact, err := strconv.ParseUint(text, 10, 64); err == nil {
			kit.Raw[uint64](numbers)[i] = exact
		} else if exact, err := strconv.ParseInt(text, 10, 64); err == nil {
			op.Values[int64](numbers)[i] = exact
		} else {
			op.Values[int64](numbers)[i] = int64(value)
		}
	}
	return numbers
}

var infinityAsONNXSpellsIt = strings.NewReplacer("+Inf", "INF", "Inf", "INF")

// castToText writes floats with eight digits, as ONNX Runtime does.
func castToText(c *op.Call, x *tensor.Tensor) {
	texts, p := op.Values[string](c.Output(0, tensor.String, x.Shape()...)), kit.NewPoller(c)
	switch {
	case x.DType().IsFloat():
		for i, v := range kit.AsFloat64(c, x) {
			p.Spend(kit.TextCost(""))
			texts[i] = infinityAsONNXSpellsIt.Replace(strconv.FormatFloat(v, 'g', 8, 64))
		}
	case x.DType() == tensor.Uint64:
		for i, v := range op.Values[uint64](x) {
			p.Spend(kit.TextCost(""))
			texts[i] = strconv.FormatUint(v, 10)
		}
	default:
		for i, v := range op.Values[int64](kit.AsType(c, x, tensor.Int64)) {
			p.Spend(kit.TextCost(""))
			texts[i] = strconv.FormatInt(v, 10)
		}
	}
}

// CastLike converts x to the element type of its second input. Passes turn it into a Cast once that type is known.
type CastLike struct{}

func (CastLike) Spec() graph.Spec { return graph.Spec{Name: "CastLike", Inputs: 2, Outputs: 1} }

func (CastLike) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(in[1].DType)) }

func (CastLike) Run(c *op.Call) error { return Cast{To: c.In(1).DType()}.Run(c) }

// Bitcast reads x's bytes as another type. A smaller type adds a last axis, and a larger one takes it away.
type Bitcast struct {
	To       tensor.DType
	SameSize bool // a type of another size is an error
}

func (Bitcast) Spec() graph.Spec { return graph.Spec{Name: "Bitcast", Inputs: 1, Outputs: 1} }

func (o Bitcast) Infer(in []graph.Desc) []graph.Desc {
	if shape, err := o.appendShape(nil, in[0].DType, in[0].Shape); in[0].Ranked && err == nil {
		return kit.One(graph.Describe(o.To, shape...))
	}
	return kit.OnlyType(o.To)
}

func (o Bitcast) appendShape(to []int, from tensor.DType, shape tensor.Shape) ([]int, error) {
	switch last := len(shape) - 1; {
	case !from.IsPlain() || !o.To.IsPlain() || o.SameSize && from.Size() != o.To.Size():
		return nil, fmt.Errorf("cannot read the bytes of %s as %s", from, o.To)
	case from.Size() == o.To.Size():
		return append(to, shape...), nil
	case from.Size() > o.To.Size():
		return append(append(to, shape...), from.Size()/o.To.Size()), nil
	case last < 0 || shape[last] != o.To.Size()/from.Size():
		return nil, fmt.Errorf("reading %s as %s needs a last dimension of %d", from, o.To, o.To.Size()/from.Size())
	default:
		return append(to, shape[:last]...), nil
	}
}

func (o Bitcast) Run(c *op.Call) error {
	var room kit.Dims
	x := c.In(0)
	bytes := c.Output(0, o.To, op.Must(o.appendShape(room[:0], x.DType(), x.Shape()))...).Bytes()
	copy(bytes, x.Bytes())
	if o.To == tensor.Bool { // other kernels rely on a bool being 0 or 1
		for i, b := range bytes {
			bytes[i] = min(b, 1)
		}
	}
	return nil
}
