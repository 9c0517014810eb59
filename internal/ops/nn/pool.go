package nn

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// PoolKind is how Pool makes one pixel of a window.
type PoolKind uint8

const (
	PoolMax PoolKind = iota
	PoolAverage
	PoolPaddedAverage // counts the padding as zeros
	PoolSum
)

func (k PoolKind) String() string { return [...]string{"Max", "Average", "PaddedAverage", "Sum"}[k] }

// Pool slides a window over x, [batch, spatial..., channels], in one to three dimensions.
type Pool struct {
	linear.Window
	Kind   PoolKind
	Kernel []int
	Ceil   bool // keep a last window that reaches beyond the padding, unless it starts after the input
	// Overhang keeps one window that is longer than the padded input, by less than a stride.
	// With CountOverhang, what it reaches beyond counts as padding.
	Overhang, CountOverhang bool
}

func (Pool) Spec() graph.Spec { return graph.Spec{Name: "Pool", Inputs: 1, Outputs: 1, Widen: true} }

func (o Pool) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	if o.validate() != nil {
		return kit.OnlyType(x.DType)
	}
	shape := []int{x.Dim(0)}
	for i := range o.Kernel {
		length := x.Dim(1 + i)
		if length >= 0 {
			length = max(o.axis(i, length).Output, -1)
		}
		shape = append(shape, length)
	}
	return kit.One(graph.Describe(x.DType, append(shape, x.Dim(-1))...))
}

func (o Pool) Cost(_, out []graph.Desc) float64 {
	return op.Elements(out[0]) * op.Elements(graph.Desc{Shape: o.Kernel})
}

func (o Pool) Run(c *op.Call) error {
	if o.suitsBytes(c.In(0).DType()) {
		maxPoolBytes(c, o.geometry(c.In(0).Shape()))
		return nil
	}
	var room kit.Dims
	x, g := poolable(c, c.In(0)), o.geometry(c.In(0).Shape())
	y := c.Alloc(x.DType(), g.appendOutputShape(room[:0])...)
	switch {
	case y.Len() == 0:
	case x.DType() == tensor.Float32 && g.axes[0].Kernel == 1:
		width := g.axes[2].Output
		kit.RunJob(c, g.outputPixels()/width, 50+width*g.windowCost(), poolJob{g, kit.Raw[float32](y), kit.Raw[float32](x), kit.NewPoller(c)})
	default:
		poolFor(x.DType())(c, g, y, x)
	}
	c.Set(0, kit.AsType(c, y, c.In(0).DType()))
	return nil
}

// poolable returns x as floats that hold its values exactly.
func poolable(c *op.Call, x *tensor.Tensor) *tensor.Tensor {
	switch dtype := x.DType(); {
	case dtype.IsInteger() && dtype.Size() <= 2:
		return kit.AsType(c, x, tensor.Float32)
	case dtype.IsInteger() && dtype.Size() == 4:
		return kit.AsType(c, x, tensor.Float64)
	case !dtype.IsFloat():
		op.Check(kit.UnsupportedType(dtype))
	}
	return x
}

func (o *Pool) validate() error {
	if len(o.Kernel) < 1 || len(o.Kernel) > len(poolGeometry{}.axes) {
		return fmt.Errorf("pooling in %d dimensions is not supported", len(o.Kernel))
	}
	return cmp.Or(linear.CheckPerAxis("kernel sizes", o.Kernel, len(o.Kernel), 1), o.Check(len(o.Kernel)))
}

// poolAxis is how the window slides along one axis.
type poolAxis struct {
	kernels.ConvAxis
	end int // of the input with its padding
}

func (o *Pool) axis(i, input int) poolAxis {
	a := poolAxis{o.Slide(i, input, o.Kernel[i]), math.MaxInt / 2}
	if o.Padding != linear.PadExplicit {
		return a
	}
	a.end = input + kit.PerAxis(o.Pads, len(o.Kernel)+i, 0)
	if o.Overhang && input > 0 {
		a.Output = (a.Pad+a.end-(a.Kernel-1)*a.Dilation-1)/a.Stride + 1
	}
	if o.CountOverhang {
		a.end = max(a.end, (a.Kernel-1)*a.Dilation+1-a.Pad)
	}
	if o.Ceil {
		a.Output = (a.Pad + a.end - (a.Kernel-1)*a.Dilation + 2*a.Stride - 2) / a.Stride
		if (a.Output-1)*a.Stride >= input+a.Pad {
			a.Output--
		}
	}
	return a
}

// window returns the first input that an output reads, and how many it reads and counts with the padding.
func (a *poolAxis) window(output int) (first, count, padded int) {
	first = output*a.Stride - a.Pad
	if first >= 0 && first+(a.Kernel-1)*a.Dilation < a.Input {
		return first, a.Kernel, a.Kernel
	}
	before := func(limit int) int { return min(max(limit-first+a.Dilation-1, 0)/a.Dilation, a.Kernel) }
	count = before(a.Input) - before(0)
	if count == 0 {
		return 0, 0, before(a.end)
	}
	return first + before(0)*a.Dilation, count, before(a.end)
}

// poolGeometry is a Pool laid over one input. With fewer than three dimensions, the first axes have length one.
type poolGeometry struct {
	kind                     PoolKind
	batch, channels, spatial int
	axes                     [3]poolAxis
}

// geometry ends the running kernel if the window does not suit the shape.
func (o *Pool) geometry(shape tensor.Shape) poolGeometry {
	op.Check(o.validate())
	if len(shape) != len(o.Kernel)+2 {
		op.Check(fmt.Errorf("want an input of rank %d", len(o.Kernel)+2))
	}
	unit := poolAxis{kernels.UnitAxis, 1}
	g := poolGeometry{o.Kind, shape[0], shape[len(shape)-1], len(o.Kernel), [3]poolAxis{unit, unit, unit}}
	for i := range o.Kernel {
		a := o.axis(i, shape[1+i])
		if a.Output < 0 {
			op.Check(kit.Misfit("a window of %d does not fit in a length of %d", a.Kernel, a.Input))
		}
		g.axes[len(g.axes)-g.spatial+i] = a
	}
	return g
}

func (g *poolGeometry) appendOutputShape(shape []int) []int {
	shape = append(shape, g.batch)
	for _, a := range g.axes[len(g.axes)-g.spatial:] {
		shape = append(shape, a.Output)
	}
	return append(shape, g.channels)
}

func (g *poolGeometry) outputPixels() int {
	return g.batch * g.axes[0].Output * g.axes[1].Output * g.axes[2].Output
}

// taps is the most pixels that a window reads.
func (g *poolGeometry) taps() int {
	taps := 1
	for _, a := range g.axes {
		taps *= min(a.Kernel, a.Input)
	}
	return taps
}

// windowCost is that of one output pixel in the vector kernels.
func (g *poolGeometry) windowCost() int { return g.taps() * (1 + g.channels/16) }

// divisor is what a window's sum is divided by.
func (k PoolKind) divisor(count int, padded float64) float64 {
	return max([...]float64{PoolAverage: float64(count), PoolPaddedAverage: padded, PoolSum: 1}[k], 1)
}

// poolJob's items are output rows. Its window is flat along the first axis.
type poolJob struct {
	poolGeometry
	dst, src []float32
	poller   kit.Poller
}

func (j poolJob) Run(lo, hi int) {
	d, h, w := &j.axes[0], &j.axes[1], &j.axes[2]
	p := kernels.Pooling{
		Channels: j.channels, PixelStep: w.Stride * j.channels, RowStep: h.Dilation * w.Input * j.channels, ColumnStep: w.Dilation * j.channels,
	}
	wholeEnd := min((w.Input+w.Pad-(w.Kernel-1)*w.Dilation-1)/w.Stride+1, w.Output) // of the windows that are not cut short
	cost := j.windowCost()
	most := kit.PollInterval>>bits.Len(uint(cost)) + 1 // pixels in one call
	for row := lo; row < hi; row++ {
		plane := row / h.Output
		z, planes, _ := d.window(plane % d.Output)
		y, rows, paddedRows := h.window(row % h.Output)
		src := j.src[((plane/d.Output*d.Input+z)*h.Input+y)*w.Input*j.channels:]
		for output := 0; output < w.Output; output += p.Pixels {
			x, columns, paddedColumns := w.window(output)
			p.Pixels, p.Rows, p.Columns = 1, planes*rows, columns
			if columns == w.Kernel {
				p.Pixels = min(wholeEnd-output, most)
			}
			j.poller.Spend(p.Pixels * cost)
			dst, window := j.dst[(row*w.Output+output)*j.channels:], src[min(x*j.channels, len(src)):]
			if j.kind == PoolMax {
				p.Max(dst, window)
			} else {
				p.Sum(dst, window, float32(1/j.kind.divisor(p.Rows*columns, float64(paddedRows)*float64(paddedColumns))))
			}
		}
	}
}

// DynamicPool is a Pool whose kernel sizes and strides are inputs. Inputs: x, then both lists, which
// have a one for the batch and for the channels.
type DynamicPool struct {
	Kind    PoolKind
	Padding linear.Padding
}

func (DynamicPool) Spec() graph.Spec {
	return graph.Spec{Name: "DynamicPool", Inputs: 3, Outputs: 1, Widen: true}
}

func (DynamicPool) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(kit.DescribeRank(in[0].DType, in[0].Rank()))
}

func (o DynamicPool) Run(c *op.Call) error {
	var lists [2][]int
	for i := range lists {
		list := kit.AppendInts(nil, c.In(1+i))
		if len(list) < 3 || list[0] != 1 || list[len(list)-1] != 1 {
			return fmt.Errorf("%v does not have a one for the batch and for the channels", list)
		}
		lists[i] = list[1 : len(list)-1]
	}
	return Pool{Window: linear.Window{Strides: lists[1], Padding: o.Padding}, Kind: o.Kind, Kernel: lists[0]}.Run(c)
}
