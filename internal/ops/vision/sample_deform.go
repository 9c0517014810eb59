package vision

import (
	"errors"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// DeformConv is a Conv each of whose taps is moved by an offset and weighed by a mask. Inputs, all channels-last: x,
// the filter, offsets whose channels are [offset groups, kernel..., spatial axes], and optionally a bias and
// a mask whose channels are [offset groups, kernel...]. It samples in float32.
type DeformConv struct {
	linear.Window
	Groups, OffsetGroups int
}

func (DeformConv) Spec() graph.Spec {
	return graph.Spec{Name: "DeformConv", Inputs: 3, Optional: 2, Outputs: 1, Widen: true}
}

func (DeformConv) Infer(in []graph.Desc) []graph.Desc {
	if in[2].Rank() < 1 {
		return kit.One(kit.DescribeRank(in[0].DType, in[0].Rank()))
	}
	out := graph.Describe(in[0].DType, in[2].Shape...)
	out.Shape[out.Rank()-1] = in[1].Dim(-1)
	return kit.One(out)
}

func (DeformConv) Cost(in, out []graph.Desc) float64 {
	return 2 * op.Elements(out[0]) * op.Elements(in[1]) / float64(max(in[1].Dim(-1), 1))
}

// Run lays out the samples of each output pixel as a row, over which the filter, as one row too, takes a single step.
func (o DeformConv) Run(c *op.Call) error {
	x, filter, offsets, mask := c.In(0), c.In(1), c.In(2), c.In(4)
	spatial := x.Rank() - 2
	if spatial < 1 || filter.Rank() != x.Rank() || filter.Len() == 0 {
		return errors.New("want an image and a filter of the same rank")
	}
	op.Check(o.Check(spatial))
	channels := x.Shape()[spatial+1]
	if o.OffsetGroups < 1 || channels == 0 || channels%o.OffsetGroups != 0 {
		return fmt.Errorf("%d channels do not make %d offset groups", channels, o.OffsetGroups)
	}
	job := deformJob{
		sampler: newSampler(InterpolateLinear, x.Shape()[1:spatial+1], o.OffsetGroups), src: kit.AsFloat32(c, x), offsets: kit.AsFloat32(c, offsets),
		channels: channels, kernel: filter.Shape()[:spatial].Len(),
	}
	shape := []int{x.Shape()[0]}
	for i := range spatial {
		job.axes[i] = o.Slide(i, x.Shape()[1+i], filter.Shape()[i])
		shape = append(shape, job.axes[i].Output)
	}
	if want := append(shape, job.groups*job.kernel*spatial); !offsets.Shape().Equal(want) { //nolint:gocritic // Shape stays as it is.
		return fmt.Errorf("want offsets of shape %v, with the channels last", want)
	}
	if mask != nil {
		job.mask = kit.AsFloat32(c, mask)
		if !mask.Shape().Equal(append(shape, job.groups*job.kernel)) {
			return errors.New("want a mask with one value for each offset")
		}
	}
	pixels, filterShape := tensor.Shape(shape).Len(), filter.Shape()[spatial:]
	samples := c.Alloc(tensor.Float32, 1, pixels, job.kernel, channels)
	job.dst, job.pixels = kit.Raw[float32](samples), tensor.Shape(shape[1:]).Len()
	kit.RunJob(c, pixels, job.kernel*(50*job.groups+channels), job)
	inputs := []*tensor.Tensor{kit.AsType(c, samples, x.DType()), c.View(filter, 0, 1, job.kernel, filterShape[0], filterShape[1])}
	if c.In(3) != nil {
		inputs = append(inputs, c.In(3))
	}
	c.Set(0, c.View(c.Apply(linear.Conv{Groups: o.Groups}, inputs...), 0, append(shape, filterShape[1])...))
	return nil
}

// deformJob's items are output pixels.
type deformJob struct {
	sampler
	axes                     [3]kernels.ConvAxis
	dst, src, offsets, mask  []float32
	channels, kernel, pixels int // the last two count taps, and one image's output pixels
}

func (j deformJob) Run(lo, hi int) {
	size, row := tensor.Shape(j.lengths[:j.spatial]).Len()*j.channels, j.kernel*j.channels
	eachImage(lo, hi, j.pixels, func(image, lo, hi int) {
		j.sample(j.dst[lo*row:hi*row], j.src[image*size:], j.channels/j.groups, func(i int) samplePoint {
			pixel, tap, p := lo+i/j.groups/j.kernel, i/j.groups%j.kernel, samplePoint{group: i % j.groups, weight: 1}
			at := (pixel*j.groups+p.group)*j.kernel + tap
			if j.mask != nil {
				p.weight = j.mask[at]
			}
			for axis := j.spatial - 1; axis >= 0; axis-- {
				a := &j.axes[axis]
				p.at[axis] = float32(pixel%a.Output*a.Stride+tap%a.Kernel*a.Dilation-a.Pad) + j.offsets[at*j.spatial+axis]
				pixel, tap = pixel/a.Output, tap/a.Kernel
			}
			return p
		})
	})
}
