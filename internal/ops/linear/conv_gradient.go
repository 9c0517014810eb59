package linear

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ConvFilterGradient gives the gradient of a Conv's filter.
// Inputs: the Conv's x, its filter's shape, and the gradient of its output.
type ConvFilterGradient struct {
	Window
	Depthwise bool // as in Conv
}

func (ConvFilterGradient) Spec() graph.Spec {
	return graph.Spec{Name: "ConvFilterGradient", Inputs: 3, Outputs: 1, Widen: true}
}

func (ConvFilterGradient) Infer(in []graph.Desc) []graph.Desc {
	if shape, ok := kit.KnownInts(in[1]); ok {
		return kit.One(graph.Describe(in[0].DType, shape...))
	}
	return kit.OnlyType(in[0].DType)
}

func (ConvFilterGradient) Cost(in, out []graph.Desc) float64 { return convCost(out[0], in[2]) }

var filterGradientLauncher kit.Launcher[kernels.ConvFilterGradient, *kernels.ConvFilterGradient]

func (o ConvFilterGradient) Run(c *op.Call) error {
	var room kit.Dims
	x, dy := c.In(0), c.In(2)
	dw := c.Output(0, x.DType(), kit.AppendInts(room[:0], c.In(1))...)
	forward := Conv{Window: o.Window, Depthwise: o.Depthwise}
	s, err := forward.Geometry(x.Shape(), dw.Shape())
	if err != nil {
		return err
	}
	if want := ConvOutputShape(room[:0], &s, x.Rank()); !want.Equal(dy.Shape()) {
		return fmt.Errorf("the gradient has shape %s, but the convolution gives %s", dy.Shape(), want.String())
	}
	if x.DType() != tensor.Float32 || dy.Len() == 0 {
		correlatePlainlyFor(x.DType())(c, s, dw)
		return nil
	}
	filterGradientLauncher.Run(c, &kernels.ConvFilterGradient{
		ConvShape: s, X: op.Values[float32](x), Y: op.Values[float32](dy), W: op.Values[float32](dw),
	})
	return nil
}

var correlatePlainlyFor = kit.ByNumberType(
	correlatePlainly[float32], correlatePlainly[float64],
	correlatePlainly[int8], correlatePlainly[int16], correlatePlainly[int32], correlatePlainly[int64],
	correlatePlainly[uint8], correlatePlainly[uint16], correlatePlainly[uint32], correlatePlainly[uint64],
)

func correlatePlainly[T kit.Number](c *op.Call, s kernels.ConvShape, dw *tensor.Tensor) {
	kit.ClearTensor(c, dw)
	if c.In(2).Len() > 0 {
		p := kit.NewPoller(c)
		kernels.PlainConvFilterGradient(op.Values[T](dw), op.Values[T](c.In(0)), op.Values[T](c.In(2)), &s, p.Spend)
	}
}
