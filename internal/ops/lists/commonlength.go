package lists

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// CommonLength gives the length, as an int64, of inputs that a loop walks side by side, and fails if they differ in it.
// An input is a list or a tensor.
type CommonLength struct {
	Axes []int // to measure each tensor along, or none for the first
}

func (CommonLength) Spec() graph.Spec {
	return graph.Spec{Name: "CommonLength", Inputs: 1, Optional: graph.Many, Outputs: 1}
}

func (CommonLength) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.Int64)) }

func (o CommonLength) Run(c *op.Call) error {
	common := o.length(c.Inputs()[0], 0)
	for i, t := range c.Inputs() {
		if length := o.length(t, i); length != common {
			return kit.Misfit("the inputs differ in length: %d and %d", common, length)
		}
	}
	op.Values[int64](c.Output(0, tensor.Int64))[0] = int64(common)
	return nil
}

func (o CommonLength) length(t *tensor.Tensor, input int) int {
	if t.DType() == tensor.Opaque {
		return listOf(t).Len()
	}
	return t.Shape()[kit.AxisOf(kit.PerAxis(o.Axes, input, 0), t.Rank())]
}
