package array

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ListDims gives an int64 vector of constants and multiples of dimensions. Its inputs are the results of Shape, as int64.
// A pass makes it, and vouches for the entries.
type ListDims struct{ Entries []DimEntry }

// DimEntry is Factor times an element of an input or, if Constant, only Factor.
type DimEntry struct {
	Constant    bool
	Input, Axis int
	Factor      int64
}

func (ListDims) Spec() graph.Spec {
	return graph.Spec{Name: "ListDims", Inputs: 1, Optional: graph.Many, Outputs: 1}
}

func (o ListDims) Infer(in []graph.Desc) []graph.Desc {
	d := graph.Describe(tensor.Int64, len(o.Entries))
	for _, shape := range in {
		if shape.Value == nil {
			return kit.One(d)
		}
	}
	list := make([]int64, len(o.Entries))
	o.fill(list, func(input int) *tensor.Tensor { return in[input].Value })
	d.Value = tensor.Vector(list...)
	return kit.One(d)
}

func (o ListDims) Run(c *op.Call) error {
	o.fill(op.Values[int64](c.Output(0, tensor.Int64, len(o.Entries))), c.In)
	return nil
}

func (o ListDims) fill(list []int64, shape func(input int) *tensor.Tensor) {
	for i, e := range o.Entries {
		list[i] = e.Factor
		if !e.Constant {
			list[i] *= op.Values[int64](shape(e.Input))[e.Axis]
		}
	}
}
