package array

import (
	"cmp"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
)

// CenterCropPad crops x, or pads it with zeros, about its centre. Inputs: x, and the new lengths of Axes, or else of all.
type CenterCropPad struct{ Axes []int }

func (CenterCropPad) Spec() graph.Spec {
	return graph.Spec{Name: "CenterCropPad", Inputs: 2, Outputs: 1}
}

func (o CenterCropPad) Infer(in []graph.Desc) []graph.Desc {
	x, lengths := in[0], kit.DescribeFromShape(in[0].DType, in[1])
	if len(o.Axes) == 0 || !x.Ranked {
		if len(o.Axes) == 0 && lengths.Ranked {
			return kit.One(lengths)
		}
		return kit.One(kit.DescribeRank(x.DType, x.Rank()))
	}
	result := graph.Describe(x.DType, x.Shape...)
	for i, axis := range o.Axes {
		if axis, ok := kit.KnownAxis(axis, x.Rank()); ok {
			result.Shape[axis] = lengths.Dim(i)
		}
	}
	return kit.One(result)
}

func (o CenterCropPad) Run(c *op.Call) error {
	x, lengths := c.In(0), kit.AppendShapeInput(nil, c.In(1))
	if want := cmp.Or(len(o.Axes), x.Rank()); len(lengths) != want {
		return fmt.Errorf("want %d lengths, got %d", want, len(lengths))
	}
	margins := make([]PadMargin, x.Rank())
	for i, length := range lengths {
		axis := kit.AxisOf(kit.PerAxis(o.Axes, i, i), x.Rank())
		change := length - x.Shape()[axis]
		margins[axis] = PadMargin{change / 2, change - change/2}
	}
	c.Set(0, Pad{}.Apply(c, x, margins, nil))
	return nil
}
