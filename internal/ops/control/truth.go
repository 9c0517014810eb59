package control

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Truth turns any tensor into a predicate. A scalar is true unless it is zero or "", and any other tensor unless it is empty.
type Truth struct{}

func (Truth) Spec() graph.Spec { return graph.Spec{Name: "Truth", Inputs: 1, Outputs: 1} }

func (Truth) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.Bool)) }

func (Truth) Run(c *op.Call) error {
	var truth bool
	switch x := c.In(0); {
	case x.Rank() > 0:
		truth = x.Len() > 0
	case x.DType() == tensor.Bool:
		truth = op.Value[bool](x)
	case x.DType() == tensor.String:
		truth = op.Value[string](x) != ""
	default:
		truth = op.Value[float64](op.Must(x.Convert(tensor.Float64))) != 0
	}
	op.Values[bool](c.Output(0, tensor.Bool))[0] = truth
	return nil
}
