package nn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Dilation is grey-scale dilation: the largest sum of a pixel and the filter's value over each window, channel by channel.
// Inputs: images [batch, height, width, channels] and a filter [height, width, channels].
type Dilation struct{ linear.Window }

func (Dilation) Spec() graph.Spec { return graph.Spec{Name: "Dilation", Inputs: 2, Outputs: 1} }

func (Dilation) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(in[0].DType, in[0].Dim(0), -1, -1, in[0].Dim(3)))
}

func (o Dilation) Run(c *op.Call) error {
	y := c.Alloc(tensor.Float64, o.outputShape(c)...)
	dst := op.Values[float64](y)
	o.eachLargest(c, func(output, _, _ int, sum float64) { dst[output] = sum })
	c.Set(0, kit.AsType(c, y, c.In(0).DType()))
	return nil
}

// outputShape ends the running kernel unless the window suits the first two inputs.
func (o Dilation) outputShape(c *op.Call) tensor.Shape {
	x, filter := c.In(0).Shape(), c.In(1).Shape()
	kit.SameTypes(c.In(0), c.In(1))
	op.Check(o.Check(2))
	if len(x) != 4 || len(filter) != 3 || x[3] != filter[2] || filter[0]*filter[1] == 0 {
		op.Check(errors.New("want images [batch, height, width, channels] and a filter [height, width, channels]"))
	}
	shape := tensor.Shape{x[0], o.Slide(0, x[1], filter[0]).Output, o.Slide(1, x[2], filter[1]).Output, x[3]}
	if slices.Min(shape) < 0 {
		op.Check(errors.New("the filter is larger than the image"))
	}
	return shape
}

// eachLargest calls visit for each element of the output, with the elements of the image and the filter whose sum it is.
// Those are -1 for a window that meets no pixel.
func (o Dilation) eachLargest(c *op.Call, visit func(output, pixel, tap int, sum float64)) {
	shape, x, filter := o.outputShape(c), kit.AsFloat64(c, c.In(0)), kit.AsFloat64(c, c.In(1))
	h, w := o.Slide(0, c.In(0).Shape()[1], c.In(1).Shape()[0]), o.Slide(1, c.In(0).Shape()[2], c.In(1).Shape()[1])
	channels, p := shape[3], kit.NewPoller(c)
	for output := range shape.Len() {
		p.Spend(kit.FormulaCost + 3*h.Kernel*w.Kernel)
		channel, place := output%channels, output/channels
		top, left, picture := place/w.Output%h.Output*h.Stride-h.Pad, place%w.Output*w.Stride-w.Pad, place/w.Output/h.Output
		largest, bestPixel, bestTap := math.Inf(-1), -1, -1
		for i := range h.Kernel {
			for j := range w.Kernel {
				row, column := top+i*h.Dilation, left+j*w.Dilation
				if row < 0 || row >= h.Input || column < 0 || column >= w.Input {
					continue
				}
				pixel, tap := ((picture*h.Input+row)*w.Input+column)*channels+channel, (i*w.Kernel+j)*channels+channel
				if sum := x[pixel] + filter[tap]; sum > largest {
					largest, bestPixel, bestTap = sum, pixel, tap
				}
			}
		}
		visit(output, bestPixel, bestTap, largest)
	}
}

// DilationGradient gives a Dilation's gradients by its images and by its filter. Inputs: those two, and the gradient by its output.
type DilationGradient struct{ Dilation Dilation }

func (DilationGradient) Spec() graph.Spec {
	return graph.Spec{Name: "DilationGradient", Inputs: 3, Outputs: 2}
}

func (DilationGradient) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{in[0].Like(), in[1].Like()}
}

func (o DilationGradient) Run(c *op.Call) error {
	if want := o.Dilation.outputShape(c); !c.In(2).Shape().Equal(want) {
		return fmt.Errorf("want a gradient of shape %s", want)
	}
	byImage, byFilter := kit.ZeroedTensor(c, tensor.Float64, c.In(0).Shape()...), kit.ZeroedTensor(c, tensor.Float64, c.In(1).Shape()...)
	slopes, pixels, taps := kit.AsFloat64(c, c.In(2)), op.Values[float64](byImage), op.Values[float64](byFilter)
	o.Dilation.eachLargest(c, func(output, pixel, tap int, _ float64) {
		if pixel >= 0 {
			pixels[pixel] += slopes[output]
			taps[tap] += slopes[output]
		}
	})
	c.Set(0, kit.AsType(c, byImage, c.In(0).DType()))
	c.Set(1, kit.AsType(c, byFilter, c.In(0).DType()))
	return nil
}
