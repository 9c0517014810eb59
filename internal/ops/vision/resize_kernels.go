package vision

import (
	"math"
	"slices"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// resample takes the axes that change, in order, and tensors that are not empty.
func (o *Resize) resample(c *op.Call, x *tensor.Tensor, shape tensor.Shape, axes []resizedAxis) *tensor.Tensor {
	var y *tensor.Tensor
	if o.Mode == InterpolateNearest {
		y = o.pickNearest(c, x, shape, axes)
	} else {
		y = o.interpolate(c, kit.AsType(c, x, tensor.Float32), shape, axes)
		if x.DType().IsInteger() {
			o.roundPixels(kit.NewPoller(c), op.Values[float32](y), x.DType())
		}
	}
	y = kit.AsType(c, y, x.DType())
	if o.Coordinates == WithinRegion {
		o.extrapolate(c, y, axes)
	}
	return y
}

func (o *Resize) interpolate(c *op.Call, x *tensor.Tensor, shape tensor.Shape, axes []resizedAxis) *tensor.Tensor {
	if len(axes) == 2 && axes[1].axis == axes[0].axis+1 && o.Mode == InterpolateLinear && !o.Antialias {
		if channels := shape[axes[1].axis+1:].Len(); channels > 1 {
			y, row := c.Alloc(tensor.Float32, shape...), axes[1].output*channels
			kit.RunJob(c, y.Len()/row, blendCost(axes[1].output, channels), bilinearJob{
				dst: op.Values[float32](y), src: op.Values[float32](x), channels: channels,
				down: o.blend(c, axes[0]), across: o.blend(c, axes[1]), height: axes[0], width: axes[1],
			})
			return y
		}
	}
	// Inner axes cost the most for each element, so they go when the tensor is smallest.
	for _, a := range axes {
		if a.output < a.input {
			x = blendAxis(c, x, a, o.blend(c, a))
		}
	}
	for _, a := range slices.Backward(axes) {
		if a.output >= a.input {
			x = blendAxis(c, x, a, o.blend(c, a))
		}
	}
	return x
}

// blendCost is for two taps.
func blendCost(pixels, channels int) int {
	if channels == 1 {
		return pixels
	}
	return pixels * (3 + channels/4)
}

// blendAxis resamples one axis of a float32 tensor.
func blendAxis(c *op.Call, x *tensor.Tensor, a resizedAxis, blend kernels.Blend) *tensor.Tensor {
	var room kit.Dims
	shape := append(room[:0], x.Shape()...)
	shape[a.axis] = a.output
	y, l := c.Alloc(tensor.Float32, shape...), kit.LinesAlong(x.Shape(), a.axis)
	job := axisBlendJob{dst: op.Values[float32](y), src: op.Values[float32](x), blend: blend, axis: a, channels: l.Inner}
	kit.RunJob(c, l.Outer*a.output, blendCost(job.blend.Taps()/2, l.Inner), job)
	return y
}

// axisBlendJob's items are output pixels.
type axisBlendJob struct {
	dst, src []float32
	blend    kernels.Blend
	axis     resizedAxis
	channels int
}

func (j axisBlendJob) Run(lo, hi int) {
	in, out := j.axis.input, j.axis.output
	for line := lo / out; line*out < hi; line++ {
		j.blend.Apply(j.dst[line*out*j.channels:], j.src[line*in*j.channels:], j.channels, max(lo-line*out, 0), min(hi-line*out, out))
	}
}

// bilinearJob's items are output rows.
type bilinearJob struct {
	dst, src      []float32
	down, across  kernels.Blend
	height, width resizedAxis
	channels      int
}

func (j bilinearJob) Run(lo, hi int) {
	inRow, outRow := j.width.input*j.channels, j.width.output*j.channels
	for row := lo; row < hi; row++ {
		image, y := row/j.height.output, row%j.height.output
		top, _ := j.down.At(y, 0)
		bottom, fraction := j.down.At(y, 1)
		j.across.Bilinear(j.dst[row*outRow:], j.src[image*j.height.input*inRow:], j.channels, top*inRow, bottom*inRow, fraction)
	}
}

func (o *Resize) pickNearest(c *op.Call, x *tensor.Tensor, shape tensor.Shape, axes []resizedAxis) *tensor.Tensor {
	y, last := c.Alloc(x.DType(), shape...), axes[len(axes)-1]
	channels := shape[last.axis+1:].Len()
	job := nearestJob{dst: y, src: x, across: o.blend(c, last), width: last, channels: channels}
	job.rows = kit.IndexScratch(c, shape[:last.axis].Len())
	job.rows[0] = 0
	known := 1 // rows so far, to which each axis adds a digit
	for axis, length := range shape[:last.axis] {
		var picks kernels.Blend
		if axes[0].axis == axis {
			picks, axes = o.blend(c, axes[0]), axes[1:]
		}
		for row := known - 1; row >= 0; row-- {
			base := job.rows[row] * int64(x.Shape()[axis])
			for i := range length {
				source := i
				if picks.Taps() > 0 {
					source, _ = picks.At(i, 0)
				}
				job.rows[row*length+i] = base + int64(source)
			}
		}
		known *= length
	}
	kit.RunJob(c, known, blendCost(last.output, channels), job)
	return y
}

// nearestJob's items are output rows, which run along the last axis that changes.
type nearestJob struct {
	dst, src *tensor.Tensor
	rows     []int64 // the source of each
	across   kernels.Blend
	width    resizedAxis
	channels int
}

func (j nearestJob) Run(lo, hi int) {
	const mostForBlend = 16 // channels; more are copied faster
	dst, src, pixel := j.dst.Bytes(), j.src.Bytes(), j.channels*j.dst.DType().Size()
	in, out := j.width.input, j.width.output
	for row := lo; row < hi; row++ {
		source, to := int(j.rows[row]), dst[row*out*pixel:][:out*pixel]
		switch {
		case row > lo && j.rows[row] == j.rows[row-1]:
			copy(to, dst[(row-1)*out*pixel:])
		case j.dst.DType() == tensor.Float32 && j.channels <= mostForBlend:
			j.across.Apply(kit.Raw[float32](j.dst)[row*out*j.channels:], kit.Raw[float32](j.src)[source*in*j.channels:], j.channels, 0, out)
		default:
			for i := range out {
				column, _ := j.across.At(i, 0)
				copy(to[i*pixel:][:pixel], src[(source*in+column)*pixel:])
			}
		}
	}
}

// roundPixels readies interpolated values for an integer type. Plain linear interpolation
// truncates, and the other filters round and saturate, as in ONNX Runtime.
func (o *Resize) roundPixels(p kit.Poller, values []float32, dtype tensor.DType) {
	bias := 0.5
	if o.Mode == InterpolateLinear && !o.Antialias {
		bias = 1e-4 // so that a rounding error does not turn a whole number into the one below
	}
	least, most := math.Inf(-1), math.Inf(1)
	switch dtype {
	case tensor.Uint8:
		least, most = 0, math.MaxUint8
	case tensor.Int8:
		least, most = math.MinInt8, math.MaxInt8
	default:
	}
	for i, v := range values {
		p.Spend(4)
		values[i] = float32(min(max(math.Trunc(float64(v)+math.Copysign(bias, float64(v))), least), most))
	}
}

func (o *Resize) extrapolate(c *op.Call, y *tensor.Tensor, axes []resizedAxis) {
	value := c.Alloc(tensor.Float32)
	op.Values[float32](value)[0] = o.Extrapolation
	element, dst := kit.AsType(c, value, y.DType()).Bytes(), y.Bytes()
	p := kit.NewPoller(c)
	for _, a := range axes {
		l := kit.LinesAlong(y.Shape(), a.axis)
		for output := range a.output {
			if !o.outside(a, o.position(a, output)) {
				continue
			}
			for line := range l.Count() {
				p.Spend(kit.ScatteredCost)
				copy(dst[(l.Start(line)+output*l.Inner)*len(element):], element)
			}
		}
	}
}
