package nn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// PoolGradient gives the gradient of a Pool's input. Inputs: for a max pool that input and for the
// others its shape, then the gradient of the output.
type PoolGradient struct{ Pool Pool }

func (PoolGradient) Spec() graph.Spec {
	return graph.Spec{Name: "PoolGradient", Inputs: 2, Outputs: 1, Widen: true}
}

func (o PoolGradient) Infer(in []graph.Desc) []graph.Desc {
	if o.Pool.Kind == PoolMax {
		return kit.One(in[0].As(in[1].DType))
	}
	return kit.One(kit.DescribeFromShape(in[1].DType, in[0]))
}

func (o PoolGradient) Cost(in, _ []graph.Desc) float64 { return o.Pool.Cost(nil, in[1:]) }

func (o PoolGradient) Run(c *op.Call) error {
	var room, outputRoom kit.Dims
	shape, dy := c.In(0).Shape(), c.In(1)
	if o.Pool.Kind != PoolMax {
		shape = kit.AppendInts(room[:0], c.In(0))
	}
	dx, g := kit.ZeroedOutput(c, 0, dy.DType(), shape...), o.Pool.geometry(shape)
	if want := g.appendOutputShape(outputRoom[:0]); !dy.Shape().Equal(want) {
		return fmt.Errorf("want a gradient of shape %s", kit.FormatInts(want))
	}
	var maxima []int64
	if o.Pool.Kind == PoolMax {
		maxima = kit.IndexScratch(c, dy.Len())
		locateMaximaFor(dy.DType())(c, g, maxima, c.In(0))
	}
	spreadGradientFor(dy.DType())(c, g, dx, dy, maxima)
	return nil
}

// Unpool puts the values of a channels-first x back where a max pool found them, among zeros.
// Inputs: x, flat indices into the result, and optionally its shape (else the least that pools to x's).
type Unpool struct{ Pool Pool }

func (Unpool) Spec() graph.Spec {
	return graph.Spec{Name: "Unpool", Inputs: 2, Optional: 1, Outputs: 1}
}

func (o Unpool) Infer(in []graph.Desc) []graph.Desc {
	if kit.IsGiven(in, 2) {
		return kit.One(kit.DescribeFromShape(in[0].DType, in[2]))
	}
	shape, err := o.shape(in[0].Shape)
	return kit.DescribeShape(in[0].DType, shape, err)
}

func (o Unpool) shape(pooled tensor.Shape) ([]int, error) {
	p, shape := &o.Pool, slices.Clone(pooled)
	if err := p.validate(); err != nil || len(shape) != len(p.Kernel)+2 {
		return nil, cmp.Or(err, fmt.Errorf("want an input of rank %d", len(p.Kernel)+2))
	}
	for i, kernel := range p.Kernel {
		if length := &shape[2+i]; *length >= 0 {
			*length = max((*length-1)*kit.PerAxis(p.Strides, i, 1)+kernel-kit.PerAxis(p.Pads, i, 0)-kit.PerAxis(p.Pads, len(p.Kernel)+i, 0), -1)
		}
	}
	return shape, nil
}

func (o Unpool) Run(c *op.Call) error {
	x, shape := c.In(0), op.Must(o.shape(c.In(0).Shape()))
	if !x.DType().IsPlain() {
		return kit.UnsupportedType(x.DType())
	}
	if !c.In(1).Shape().Equal(x.Shape()) {
		return errors.New("want an index for each value")
	}
	if c.In(2) != nil {
		shape = kit.AppendInts(nil, c.In(2))
	}
	y := kit.ZeroedOutput(c, 0, x.DType(), shape...)
	indexing.ScatterRows(c, y, x, kit.CheckedIndices(c, c.In(1), y.Len(), false), 1, indexing.UpdateSet)
	return nil
}
