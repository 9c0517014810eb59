package quant

import (
	"cmp"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/kernels/integer"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Product is a MatMul or a Conv of 8-bit integers less their zero points, with exact sums.
// It gives those as int32 or, with scales, as float32 or, with the result's scale too, quantised again.
//
// The weights' zero point and scale may have a value for each index of the result's last axis.
// In a MatMul, x's zero point may have one for each row.
type Product struct {
	Convolve bool
	linear.Window
	Groups int
	Clip   Clip // of a quantised result
}

// The inputs of a Product after x and the weights, all optional.
const (
	XZeroInput = 2 + iota
	WZeroInput
	BiasInput // int32
	XScaleInput
	WScaleInput
	YScaleInput
	YZeroInput
	ShiftInput // is added to a float32 result, and has a value for each index of its last axis
)

func (o Product) Spec() graph.Spec {
	if o.Convolve {
		return graph.Spec{Name: "QuantizedConv", Inputs: 2, Optional: ShiftInput - 1, Outputs: 1}
	}
	return graph.Spec{Name: "QuantizedMatMul", Inputs: 2, Optional: ShiftInput - 1, Outputs: 1}
}

func (o *Product) conv() *linear.Conv { return &linear.Conv{Window: o.Window, Groups: o.Groups} }

func (o Product) Infer(in []graph.Desc) []graph.Desc {
	y := linear.MatMul{}.Infer(in[:2])[0]
	if o.Convolve {
		y = o.conv().Infer(in[:2])[0]
	}
	switch {
	case kit.IsGiven(in, YZeroInput):
		return kit.One(y.As(in[YZeroInput].DType))
	case kit.IsGiven(in, YScaleInput):
		return kit.One(y.As(tensor.Uint8))
	case kit.IsGiven(in, XScaleInput):
		return kit.One(y.As(tensor.Float32))
	default:
		return kit.One(y.As(tensor.Int32))
	}
}

func (o Product) Cost(in, out []graph.Desc) float64 {
	if o.Convolve {
		return o.conv().Cost(in, out)
	}
	return linear.MatMul{}.Cost(in, out)
}

func (o Product) Run(c *op.Call) error { return o.run(c, nil) }

var convLauncher kit.Launcher[integer.Conv, *integer.Conv]

// run uses the filter if the weights are packed already.
func (o *Product) run(c *op.Call, filter *integer.Filter) error {
	x, w := c.In(0), c.In(1)
	checkBytes(x, c.In(XZeroInput))
	checkBytes(w, c.In(WZeroInput))
	if !o.Convolve && w.Rank() > 2 {
		return o.runBatch(c)
	}
	var room kit.Dims
	s, shape, err := o.geometry(room[:0], x.Shape(), w.Shape())
	if err != nil {
		return err
	}
	if zero, bias := c.In(XZeroInput), c.In(BiasInput); zero != nil && zero.Len() != 1 || bias != nil && !isPerColumn(bias, s.Out) || s.In == 0 {
		return o.runApart(c, filter, shape)
	}
	k := integer.Conv{ConvShape: s, X: bytesOf(x), Zero: zeroPoint(c.In(XZeroInput)), Filter: filter}
	if bias := c.In(BiasInput); bias != nil {
		k.Bias = op.Values[int32](bias)
	}
	if o.output(c, &k.Output, shape, s.Out).Len() == 0 {
		return nil
	}
	if filter == nil {
		kit.CheckScratch(c, "the packed weights", integer.PackedSize(&s), 1)
		k.Filter = integer.Pack(op.Must(weightsOf(w, c.In(WZeroInput), s.Out)), &s, false)
	}
	convLauncher.Run(c, &k)
	return nil
}

// geometry appends the result's shape, for a convolution or for weights that are one matrix or vector.
func (o *Product) geometry(to []int, x, w tensor.Shape) (kernels.ConvShape, tensor.Shape, error) {
	if o.Convolve {
		s, err := o.conv().Geometry(x, w)
		if err != nil {
			return s, nil, err
		}
		return s, linear.ConvOutputShape(to, &s, len(x)), nil
	}
	shape, err := linear.ProductShape(to, x, w)
	if err != nil {
		return kernels.ConvShape{}, nil, err
	}
	return integer.ProductShape(x[:len(x)-1].Len(), w[0], w[1:].Len()), shape, nil
}

// output allocates the result, and tells the kernel how to make it of the sums.
func (o *Product) output(c *op.Call, k *integer.Output, shape tensor.Shape, columns int) *tensor.Tensor {
	if c.In(XScaleInput) == nil {
		y := c.Output(0, tensor.Int32, shape...)
		k.Sums = op.Values[int32](y)
		return y
	}
	k.XScale, k.WScales = scaleOf(c, c.In(XScaleInput)), op.Values[float32](weightScales(c, columns))
	if c.In(YScaleInput) != nil {
		k.Levels = o.Clip.levels(quantizerOf(c, c.In(YScaleInput), c.In(YZeroInput)))
		y := c.Output(0, byteType(k.Levels.Signed), shape...)
		k.Bytes = y.Bytes()
		return y
	}
	if shift := c.In(ShiftInput); shift != nil {
		k.Shifts = op.Values[float32](shift)
		if len(k.Shifts) != columns {
			op.Check(fmt.Errorf("want a shift for each of %d columns", columns))
		}
	}
	y := c.Output(0, tensor.Float32, shape...)
	k.Floats = op.Values[float32](y)
	return y
}

func weightScales(c *op.Call, columns int) *tensor.Tensor {
	scales := cmp.Or(c.In(WScaleInput), unitScale)
	if scales.Len() != 1 && !isPerColumn(scales, columns) {
		op.Check(fmt.Errorf("want one scale for the weights, or one for each of %d columns", columns))
	}
	return kit.AsType(c, scales, tensor.Float32)
}

func isPerColumn(t *tensor.Tensor, columns int) bool {
	return t.Len() == columns && kit.DimFromEnd(t.Shape(), 1) == columns
}
