package array

import (
	"fmt"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Shape gives x's dimensions as a vector of Type, which is int64 if not set.
type Shape struct{ Type tensor.DType }

func (Shape) Spec() graph.Spec { return graph.Spec{Name: "Shape", Inputs: 1, Outputs: 1} }

func (o Shape) Infer(in []graph.Desc) []graph.Desc {
	d := graph.Describe(kit.IndexTypeOr64(o.Type), in[0].Rank())
	if in[0].Ranked {
		d = withKnownDims(d, in[0].Shape...)
	}
	return kit.One(d)
}

// withKnownDims gives d its value, which lets passes fold the node, if all the numbers are known and fit any index type.
func withKnownDims(d graph.Desc, values ...int) graph.Desc {
	known := make([]int32, len(values))
	for i, v := range values {
		if v < 0 || v > math.MaxInt32 {
			return d
		}
		known[i] = int32(v)
	}
	if value, err := tensor.Wrap(known, d.Shape...); err == nil {
		value, err = value.Convert(d.DType)
		if err == nil {
			d.Value = value
		}
	}
	return d
}

func (o Shape) Run(c *op.Call) error {
	c.Set(0, kit.TensorOfInts(c, o.Type, c.In(0).Shape(), c.In(0).Rank()))
	return nil
}

// Size gives the number of x's elements as a scalar of Type, which is int64 if not set.
type Size struct{ Type tensor.DType }

func (Size) Spec() graph.Spec { return graph.Spec{Name: "Size", Inputs: 1, Outputs: 1} }

func (o Size) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(withKnownDims(graph.Describe(kit.IndexTypeOr64(o.Type)), kit.KnownCount(in[0])))
}

func (o Size) Run(c *op.Call) error {
	c.Set(0, kit.TensorOfInts(c, o.Type, []int{c.In(0).Len()}))
	return nil
}

// Rank gives the number of x's dimensions as an int32 scalar.
type Rank struct{}

func (Rank) Spec() graph.Spec { return graph.Spec{Name: "Rank", Inputs: 1, Outputs: 1} }

func (Rank) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(withKnownDims(graph.Describe(tensor.Int32), in[0].Rank()))
}

func (Rank) Run(c *op.Call) error {
	c.Set(0, kit.TensorOfInts(c, tensor.Int32, []int{c.In(0).Rank()}))
	return nil
}

// EnsureShape passes x on, or fails if Want does not admit it.
type EnsureShape struct{ Want graph.Desc }

func (EnsureShape) Spec() graph.Spec { return graph.Spec{Name: "EnsureShape", Inputs: 1, Outputs: 1} }

func (o EnsureShape) Infer(in []graph.Desc) []graph.Desc {
	if !o.Want.Ranked {
		return kit.One(in[0].Like())
	}
	d := graph.Describe(in[0].DType, o.Want.Shape...)
	for i, dim := range d.Shape {
		if dim < 0 {
			d.Shape[i] = in[0].Dim(i)
		}
	}
	return kit.One(d)
}

func (o EnsureShape) Run(c *op.Call) error {
	if !o.Want.Admits(c.In(0)) {
		return fmt.Errorf("the shape is not %s", o.Want.Shape)
	}
	c.Set(0, c.In(0))
	return nil
}
