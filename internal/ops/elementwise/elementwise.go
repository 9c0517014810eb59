package elementwise

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Clip gives min(max(x, low), high). Inputs: x, and the optional single values low and high.
type Clip struct{}

func (Clip) Spec() graph.Spec {
	return graph.Spec{Name: "Clip", Inputs: 1, Optional: 2, Outputs: 1, Widen: true}
}

func (Clip) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (Clip) Run(c *op.Call) error {
	x, low, high := c.In(0), c.In(1), c.In(2)
	if low != nil && low.Len() != 1 || high != nil && high.Len() != 1 {
		return fmt.Errorf("want single values as the bounds, got %s and %s", low, high)
	}
	if low == nil && high == nil {
		c.Set(0, x)
		return nil
	}
	result := c.OutputOver(0, x.DType(), x.Shape(), 0)
	if x.DType() == tensor.Float32 {
		bounds := Unary{Alpha: boundOr(low, math.Inf(-1)), Beta: boundOr(high, math.Inf(1))}
		if bounds.Alpha <= bounds.Beta { // which a NaN is not
			bounds.run(c, clipFloat32, vectorCost, result, x)
			return nil
		}
	}
	if low != nil {
		Maximum.combineInto(c, result, x, low)
		x = result
	}
	if high != nil {
		Minimum.combineInto(c, result, x, high)
	}
	return nil
}

func boundOr(bound *tensor.Tensor, otherwise float64) float32 {
	if bound == nil {
		return float32(otherwise)
	}
	return op.Value[float32](bound)
}

func clipFloat32(bounds Unary, result, x *tensor.Tensor, lo, hi int) {
	kernels.FnClip.Map(op.Values[float32](result)[lo:hi], op.Values[float32](x)[lo:hi], bounds.Alpha, bounds.Beta)
}

// AddN adds any number of tensors, which broadcast.
type AddN struct{}

func (AddN) Spec() graph.Spec {
	return graph.Spec{Name: "AddN", Inputs: 1, Optional: graph.Many, Outputs: 1, Widen: true}
}

func (AddN) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(kit.InferBroadcast(in[0].DType, in...))
}

func (AddN) Run(c *op.Call) error {
	terms := c.Inputs()
	switch len(terms) {
	case 1:
		c.Set(0, terms[0])
		return nil
	case 2:
		return Binary{Fn: Add}.Run(c)
	}
	// A term that is listed twice must not be overwritten before its second use.
	total, p := Add.combine(c, terms[0], terms[1]), kit.NewPoller(c)
	for _, term := range terms[2:] {
		p.Spend(total.Len())
		var room kit.Dims
		if total.Shape().Equal(kit.AppendBroadcast(room[:0], total.Shape(), term.Shape())) {
			Add.combineInto(c, total, total, term)
		} else {
			total = Add.combine(c, total, term)
		}
	}
	return nil
}

// LooseEqual is Equal, or NotEqual, but finds that tensors which do not broadcast differ, and says so in one bool.
type LooseEqual struct{ Not bool }

func (LooseEqual) Spec() graph.Spec {
	return graph.Spec{Name: "LooseEqual", Inputs: 2, Outputs: 1, Widen: true}
}

func (LooseEqual) Infer(in []graph.Desc) []graph.Desc {
	if !surelyBroadcast(in[0].Shape, in[1].Shape) {
		return kit.OnlyType(tensor.Bool)
	}
	return kit.One(kit.InferBroadcast(tensor.Bool, in...))
}

func (o LooseEqual) Run(c *op.Call) error {
	switch {
	case !surelyBroadcast(c.In(0).Shape(), c.In(1).Shape()):
		op.Values[bool](c.Output(0, tensor.Bool))[0] = o.Not
		return nil
	case o.Not:
		return Binary{Fn: NotEqual}.Run(c)
	default:
		return Binary{Fn: Equal}.Run(c)
	}
}

// surelyBroadcast takes shapes that may have unknown dimensions.
func surelyBroadcast(a, b tensor.Shape) bool {
	for fromEnd := 1; fromEnd <= len(a); fromEnd++ {
		if m, n := kit.DimFromEnd(a, fromEnd), kit.DimFromEnd(b, fromEnd); m != 1 && n != 1 && (m != n || m < 0) {
			return false
		}
	}
	return true
}

// CheckNumerics passes x on, or fails with the message if x holds a NaN or an infinity.
type CheckNumerics struct{ Message string }

func (CheckNumerics) Spec() graph.Spec {
	return graph.Spec{Name: "CheckNumerics", Inputs: 1, Outputs: 1, Effect: graph.Stateful}
}

func (CheckNumerics) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o CheckNumerics) Run(c *op.Call) error {
	var found []string
	for _, test := range []UnaryFn{IsInf, IsNaN} {
		if slices.Contains(op.Values[bool](c.Apply(Unary{Fn: test}, c.In(0))), true) {
			found = append(found, strings.TrimPrefix(test.String(), "Is"))
		}
	}
	if found != nil {
		return fmt.Errorf("%s: the tensor had %s values", o.Message, strings.Join(found, " and "))
	}
	c.Set(0, c.In(0))
	return nil
}
