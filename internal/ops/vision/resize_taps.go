package vision

import (
	"math"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// position is where in the input an output pixel lies. Which pixel is nearest can hang on
// the last bit, so this rounds as the formats' runtimes do. The conversions forbid fused multiply-adds.
func (o *Resize) position(a resizedAxis, output int) float32 {
	x, in, out := float32(output), float32(a.input), float32(a.output)
	shrink := func(x float32) float32 {
		if o.ByStep {
			return float32(x * o.step(a))
		}
		return x / a.scale
	}
	switch {
	case a.output == 1 && o.Coordinates == WithinRegion:
		return 0.5 * (a.start + a.end) * (in - 1)
	case a.output == 1 && (o.Coordinates == AlignCorners || o.Coordinates == HalfPixelOrFirst):
		return 0
	case o.Coordinates == WithinRegion && o.ByStep:
		return float32(a.start*(in-1)) + float32(x*((a.end-a.start)*(in-1)/(out-1)))
	case o.Coordinates == WithinRegion:
		return float32(a.start*(in-1)) + x*(a.end-a.start)*(in-1)/(out-1)
	case o.Coordinates == AlignCorners && !o.ByStep:
		return x * (in - 1) / (out - 1)
	case o.Coordinates == AlignCorners || o.Coordinates == Asymmetric:
		return shrink(x)
	case o.Coordinates == HalfPixelUnshifted:
		return shrink(x + 0.5)
	case o.Coordinates == HalfPixelSymmetric:
		return float32(in/2*(1-out/(a.scale*in))) + shrink(x+0.5) - 0.5
	default:
		return shrink(x+0.5) - 0.5
	}
}

// step is the distance in the input from one output pixel to the next.
func (o *Resize) step(a resizedAxis) float32 {
	if o.Coordinates == AlignCorners && a.output > 1 {
		return float32(a.input-1) / float32(a.output-1)
	}
	return float32(a.input) / float32(a.output)
}

// outside reports whether a position gets the extrapolation value.
func (o *Resize) outside(a resizedAxis, position float32) bool {
	return o.Coordinates == WithinRegion && !(position >= 0 && position <= float32(a.input-1))
}

// stretch is the factor by which the filter is narrower in the output than in the input.
func (o *Resize) stretch(a resizedAxis) float64 {
	if o.Antialias {
		return float64(min(a.scale, 1))
	}
	return 1
}

func (o *Resize) tapCount(a resizedAxis) int {
	switch o.Mode {
	case InterpolateNearest:
		return 1
	case InterpolateArea:
		return int(o.step(a)) + 2
	case InterpolateCubic:
		return 2 * int(math.Ceil(2/o.stretch(a)))
	default:
		return 2 * int(math.Ceil(1/o.stretch(a)))
	}
}

// blend returns the taps of every output pixel along one axis.
func (o *Resize) blend(c *op.Call, a resizedAxis) kernels.Blend {
	b, p := allocBlend(c, a.output, o.tapCount(a)), kit.NewPoller(c)
	o.setTaps(&p, &b, a)
	return b
}

func allocBlend(c *op.Call, outputs, taps int) kernels.Blend {
	indices, weights := c.Alloc(tensor.Int32, taps, outputs), c.Alloc(tensor.Float32, taps, outputs)
	return kernels.NewBlend(outputs, taps, op.Values[int32](indices), op.Values[float32](weights))
}

// setTaps leaves the outputs that lie outside without taps.
func (o *Resize) setTaps(p *kit.Poller, b *kernels.Blend, a resizedAxis) {
	inside := func(index int) int { return min(max(index, 0), a.input-1) }
	for output := range a.output {
		p.Spend(kit.ScatteredCost * b.Taps())
		switch position := o.position(a, output); {
		case o.outside(a, position):
		case o.Mode == InterpolateNearest:
			b.Set(output, 0, inside(int(o.Nearest.round(float64(position), a.scale))), 1)
		case o.Mode == InterpolateArea:
			step := max(o.step(a), math.SmallestNonzeroFloat32)
			end := float32(float32(output+1) * step)
			for tap := range b.Taps() {
				index := int(position) + tap
				b.Set(output, tap, inside(index), max(min(float32(index+1), end)-max(float32(index), position), 0)/step)
			}
		case o.Mode == InterpolateLinear && b.Taps() == 2: // excluding a tap beyond the edge is then the same as moving it there
			below := float32(math.Floor(float64(position)))
			b.Set(output, 0, inside(int(below)), 1-(position-below))
			b.Set(output, 1, inside(int(below)+1), position-below)
		default:
			o.setFilterTaps(b, a, output, float64(position))
		}
	}
}

func (o *Resize) setFilterTaps(b *kernels.Blend, a resizedAxis, output int, position float64) {
	below := math.Floor(position)
	if steps := float64(o.CubicSteps); steps > 0 {
		position = below + math.RoundToEven((position-below)*steps)/steps
	}
	first, total := int(below)-b.Taps()/2+1, 0.0
	weightOf := func(index int) float64 {
		distance := math.Abs(float64(index)-position) * o.stretch(a)
		switch {
		case o.ExcludeOutside && (index < 0 || index >= a.input):
			return 0
		case o.Mode == InterpolateCubic:
			return cubicFilter(distance, float64(o.CubicA))
		default:
			return max(1-distance, 0)
		}
	}
	for tap := range b.Taps() {
		total += weightOf(first + tap)
	}
	for tap := range b.Taps() {
		b.Set(output, tap, min(max(first+tap, 0), a.input-1), float32(weightOf(first+tap)/total))
	}
}

// cubicFilter is Keys's cubic convolution kernel.
func cubicFilter(distance, a float64) float64 {
	switch {
	case distance <= 1:
		return ((a+2)*distance-(a+3))*distance*distance + 1
	case distance < 2:
		return ((distance-5)*distance+8)*distance*a - 4*a
	default:
		return 0
	}
}

func (r NearestRule) round(position float64, scale float32) float64 {
	switch {
	case r == NearestHalfDown:
		return math.Ceil(position - 0.5)
	case r == NearestHalfUp:
		return math.Floor(position + 0.5)
	case r == NearestCeil || r == NearestCeilIfShrinking && scale < 1:
		return math.Ceil(position)
	default:
		return math.Floor(position)
	}
}
