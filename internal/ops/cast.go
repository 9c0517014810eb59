package ops

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Cast converts x to another element type, as tensor.Copy does.
type Cast struct{ To tensor.DType }

func (Cast) Spec() graph.Spec { return graph.Spec{Name: "Cast", Inputs: 1, Outputs: 1} }

func (o Cast) Infer(in []graph.Desc) []graph.Desc { return one(in[0].As(o.To)) }

func (o Cast) Run(c *op.Call) error {
	x := c.In(0)
	if x.DType() == o.To {
		c.Set(0, x)
		return nil
	}
	return tensor.Copy(c.Output(0, o.To, x.Shape()...), x)
}

// CastLike converts x to the element type of its second input. Passes turn it into a Cast once that type is known.
type CastLike struct{}

func (CastLike) Spec() graph.Spec { return graph.Spec{Name: "CastLike", Inputs: 2, Outputs: 1} }

func (CastLike) Infer(in []graph.Desc) []graph.Desc { return one(in[0].As(in[1].DType)) }

func (CastLike) Run(c *op.Call) error { return Cast{To: c.In(1).DType()}.Run(c) }
