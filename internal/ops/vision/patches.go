package vision

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ImagePatches gives, at each place of a window, all that it covers as one pixel, in the order (row, column, channel).
type ImagePatches struct {
	Kernel [2]int
	Window linear.Window
}

func (ImagePatches) Spec() graph.Spec { return graph.Spec{Name: "ImagePatches", Inputs: 1, Outputs: 1} }

func (o ImagePatches) check() error {
	return cmp.Or(linear.CheckPerAxis("kernel sizes", o.Kernel[:], 2, 1), o.Window.Check(2))
}

func (o ImagePatches) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	shape := []int{x.Dim(0), -1, -1, kit.DimProduct(o.Kernel[0], o.Kernel[1], x.Dim(3))}
	for i, kernel := range o.Kernel {
		if x.Dim(i+1) >= 0 && o.check() == nil {
			shape[i+1] = max(o.Window.Slide(i, x.Dim(i+1), kernel).Output, -1)
		}
	}
	return kit.One(graph.Describe(x.DType, shape...))
}

func (o ImagePatches) Run(c *op.Call) error {
	x := c.In(0)
	op.Check(o.check())
	if x.Rank() != 4 {
		return errors.New("want a batch of images")
	}
	var axes [2]kernels.ConvAxis
	var margins [4]array.PadMargin
	for i, kernel := range o.Kernel {
		a := o.Window.Slide(i, x.Shape()[i+1], kernel)
		if a.Output < 0 {
			return errors.New("the window is larger than the image")
		}
		reach := (a.Output-1)*a.Stride + (kernel-1)*a.Dilation + 1
		axes[i], margins[i+1] = a, array.PadMargin{Before: a.Pad, After: max(reach-a.Pad-a.Input, 0)}
	}
	padded := array.Pad{}.Apply(c, x, margins[:], nil)
	var room kit.StridedDims
	source, down, across := kit.AppendStridedDims(room[:0], padded.Shape()), axes[0], axes[1]
	walk := []kit.StridedDim{
		source[0],
		{Count: down.Output, From: down.Stride * source[1].From}, {Count: across.Output, From: across.Stride * source[2].From},
		{Count: down.Kernel, From: down.Dilation * source[1].From}, {Count: across.Kernel, From: across.Dilation * source[2].From},
		source[3],
	}
	c.Set(0, kit.ReadStrided(c, padded, 0, walk, []int{x.Shape()[0], down.Output, across.Output, kit.DimProduct(down.Kernel, across.Kernel, x.Shape()[3])}))
	return nil
}

// Col2Im adds up overlapping patches into channels-first images.
// Inputs: the patches as (batch, channels × taps, places), the image's spatial shape, the kernel's shape.
type Col2Im struct{ Window linear.Window }

func (Col2Im) Spec() graph.Spec {
	return graph.Spec{Name: "Col2Im", Inputs: 3, Outputs: 1, Widen: true}
}

func (Col2Im) Infer(in []graph.Desc) []graph.Desc {
	x, image := in[0], kit.DescribeFromShape(in[0].DType, in[1])
	if !image.Ranked {
		return kit.One(image)
	}
	channels, _ := kit.DimQuotient(x.Dim(1), kit.KnownCount(kit.DescribeFromShape(x.DType, in[2])))
	return kit.One(graph.Describe(x.DType, append([]int{x.Dim(0), channels}, image.Shape...)...))
}

func (o Col2Im) Run(c *op.Call) error {
	x, image, kernel := c.In(0), kit.AppendShapeInput(nil, c.In(1)), kit.AppendInts(nil, c.In(2))
	if x.Rank() != 3 || len(kernel) != len(image) {
		return errors.New("want patches of rank 3, and an image and a kernel of one rank")
	}
	op.Check(cmp.Or(linear.CheckPerAxis("kernel sizes", kernel, len(image), 1), o.Window.Check(len(image))))
	axes, places := make([]kernels.ConvAxis, len(image)), 1
	for i := range axes {
		axes[i] = o.Window.Slide(i, image[i], kernel[i])
		places = kit.DimProduct(places, axes[i].Output)
	}
	channels, ok := kit.DimQuotient(x.Shape()[1], kit.DimProduct(kernel...))
	if !ok || places != x.Shape()[2] {
		return fmt.Errorf("the patches are not those of a kernel of %v on an image of %v", kernel, image)
	}
	result := kit.ZeroedTensor(c, x.DType(), append([]int{x.Shape()[0], channels}, image...)...)
	if x.Len() > 0 && result.Len() > 0 {
		pixels := kit.IndexScratch(c, kit.DimProduct(kernel...)*places)
		p := kit.NewPoller(c)
		locateTaps(&p, pixels, axes, places)
		area := tensor.Shape(image).Len()
		for plane := range result.Len() / area {
			p.Spend(kit.ScatteredCost * len(pixels))
			indexing.ScatterRowsAt(c, result, plane*area, x, plane*len(pixels), pixels, 1, indexing.UpdateAdd)
		}
	}
	c.Set(0, result)
	return nil
}

// locateTaps finds the pixel that each tap of a kernel meets at each place, or -1 in the padding.
func locateTaps(p *kit.Poller, pixels []int64, axes []kernels.ConvAxis, places int) {
	for i := range pixels {
		p.Spend(kit.ScatteredCost * len(axes))
		tap, place, pixel, step := i/places, i%places, 0, 1
		for _, a := range slices.Backward(axes) {
			at := place%a.Output*a.Stride + tap%a.Kernel*a.Dilation - a.Pad
			if at < 0 || at >= a.Input {
				pixel = -1
				break
			}
			tap, place, pixel, step = tap/a.Kernel, place/a.Output, pixel+at*step, step*a.Input
		}
		pixels[i] = int64(pixel)
	}
}
