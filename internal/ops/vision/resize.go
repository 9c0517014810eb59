package vision

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Interpolation is how a value between pixels is found.
type Interpolation uint8

const (
	InterpolateNearest Interpolation = iota
	InterpolateLinear
	InterpolateCubic
	InterpolateArea // the mean of all that the output pixel covers
)

// Coordinates is where in the input an output pixel lies.
type Coordinates uint8

const (
	HalfPixel          Coordinates = iota // both images cover the same area
	HalfPixelSymmetric                    // as HalfPixel, but centred when the scaled length is not whole
	HalfPixelOrFirst                      // as HalfPixel, but a lone output is the first input
	HalfPixelUnshifted                    // half an input pixel further on than HalfPixel
	AlignCorners                          // the first and the last pixels coincide
	Asymmetric                            // the first pixels coincide
	WithinRegion                          // as AlignCorners, with the corners of the region
)

// NearestRule picks the nearest pixel.
type NearestRule uint8

const (
	NearestHalfDown NearestRule = iota
	NearestHalfUp
	NearestFloor
	NearestCeil
	NearestCeilIfShrinking // and otherwise the floor
)

// AspectRule says whether the sizes asked for are exact, or bounds for a result in the input's proportions.
type AspectRule uint8

const (
	AspectStretch AspectRule = iota
	AspectNotLarger
	AspectNotSmaller
)

// Resize resamples x along some axes, in any layout. Inputs: x, then either sizes or scales, then a
// region, as all starts and then all ends in fractions of the input. It interpolates in float32.
type Resize struct {
	// Axes are what the entries of sizes, scales and region refer to, or nil for all axes in order.
	// Nothing else depends on the layout.
	Axes           []int
	Mode           Interpolation
	Coordinates    Coordinates
	Nearest        NearestRule
	Aspect         AspectRule
	Antialias      bool    // widen the filter when shrinking
	ExcludeOutside bool    // leave out taps beyond the edge, rather than repeat the edge
	CubicA         float32 // the cubic filter's slope at distance one
	CubicSteps     int     // if set, round a cubic's position to one of this many steps between two pixels
	ByStep         bool    // multiply by input/output length rather than divide by the scale, which rounds differently
	Extrapolation  float32 // the value where the region lies outside the input
}

func (Resize) Spec() graph.Spec {
	return graph.Spec{Name: "Resize", Inputs: 1, Optional: 3, Outputs: 1, Widen: true}
}

func (o Resize) Infer(in []graph.Desc) []graph.Desc {
	x := in[0]
	if !x.Ranked {
		return kit.One(x.Like())
	}
	out := graph.Describe(x.DType, x.Shape...)
	var given [2]*tensor.Tensor // sizes and scales
	for i, d := range in[1:min(len(in), 3)] {
		if d.Value != op.Absent {
			given[i] = d.Value
		}
	}
	axes, err := o.plan(nil, x.Shape, given[0], given[1])
	for _, a := range axes {
		out.Shape[a.axis] = a.output
	}
	for i := range out.Shape {
		if err != nil && (o.Axes == nil || slices.Contains(o.Axes, i) || slices.Contains(o.Axes, i-x.Rank())) {
			out.Shape[i] = -1
		}
	}
	return kit.One(out)
}

func (o Resize) Cost(_, out []graph.Desc) float64 {
	return [...]float64{1, 8, 16, 16}[o.Mode] * op.Elements(out[0])
}

func (o Resize) Run(c *op.Call) error {
	var room [len(kit.Dims{})]resizedAxis
	var shapeRoom kit.Dims
	x := c.In(0)
	if !x.DType().IsPlain() || x.DType().IsComplex() && o.Mode != InterpolateNearest {
		return kit.UnsupportedType(x.DType())
	}
	axes, err := o.plan(room[:0], x.Shape(), c.In(1), c.In(2))
	if err != nil {
		return err
	}
	if o.Coordinates == WithinRegion {
		setRegion(c, axes, c.In(3))
	}
	shape := append(shapeRoom[:0], x.Shape()...)
	for _, a := range axes {
		shape[a.axis] = a.output
	}
	axes = slices.DeleteFunc(axes, resizedAxis.unchanged)
	slices.SortFunc(axes, func(a, b resizedAxis) int { return a.axis - b.axis })
	switch {
	case len(axes) == 0:
		c.Set(0, x)
	case slices.Contains(shape, 0):
		c.Output(0, x.DType(), shape...)
	case x.Len() == 0:
		return errors.New("the input has no pixels")
	default:
		c.Set(0, o.resample(c, x, shape, axes))
	}
	return nil
}

// resizedAxis is what happens to one axis. Its lengths are -1 where Infer does not know them.
type resizedAxis struct {
	axis, input, output int
	scale, start, end   float32
}

func (a resizedAxis) unchanged() bool {
	return a.input == a.output && (a.input == 0 || a.scale == 1 && a.start == 0 && a.end == 1)
}

// longestResizedAxis is the limit of the kernels' tables.
const longestResizedAxis = math.MaxInt32 - 1

// plan appends the axes that sizes or scales speak of. The other of these two is nil or empty.
func (o Resize) plan(axes []resizedAxis, shape tensor.Shape, sizes, scales *tensor.Tensor) ([]resizedAxis, error) {
	bySize, given := sizes != nil && sizes.Len() > 0, scales
	if bySize == (scales != nil && scales.Len() > 0) {
		return nil, errors.New("want either sizes or scales")
	} else if bySize {
		given = sizes
	}
	count := len(shape)
	if o.Axes != nil {
		count = len(o.Axes)
	}
	if given.Len() != count {
		return nil, fmt.Errorf("got %d sizes or scales for %d axes", given.Len(), count)
	}
	for i := range count {
		axis, ok := i, true
		if o.Axes != nil {
			axis, ok = kit.KnownAxis(o.Axes[i], len(shape))
		}
		if !ok || slices.ContainsFunc(axes, func(a resizedAxis) bool { return a.axis == axis }) {
			return nil, fmt.Errorf("axes %v are not distinct axes of rank %d", o.Axes, len(shape))
		}
		axes = append(axes, resizedAxis{axis: axis, input: shape[axis], end: 1})
	}
	if bySize {
		return axes, o.setSizes(axes, sizes)
	}
	return axes, setScales(axes, scales)
}

func setScales(axes []resizedAxis, scales *tensor.Tensor) error {
	values, err := tensor.Data[float32](scales)
	for i, scale := range values {
		if !(scale > 0) {
			return fmt.Errorf("scale %v is not positive", scale)
		}
		if err := axes[i].scaleBy(scale, 0); err != nil {
			return err
		}
	}
	return err
}

// scaleBy adds a bias to the new length before rounding it down.
func (a *resizedAxis) scaleBy(scale float32, bias float64) error {
	length := float64(scale*float32(a.input)) + bias
	a.scale = scale
	switch {
	case a.input < 0 || scale == 1:
		a.output = a.input
	case length <= longestResizedAxis && a.input <= longestResizedAxis:
		a.output = int(length)
	default:
		return fmt.Errorf("length %d scaled by %v is too long", a.input, scale)
	}
	return nil
}

func (o Resize) setSizes(axes []resizedAxis, sizes *tensor.Tensor) error {
	if !sizes.DType().IsInteger() {
		return fmt.Errorf("want integer sizes, got %s", sizes)
	}
	var room kit.Dims
	least, most := float32(math.Inf(1)), float32(0)
	for i, size := range kit.AppendInts(room[:0], sizes) {
		a := &axes[i]
		if size < 0 || max(size, a.input) > longestResizedAxis {
			return fmt.Errorf("cannot resize a length of %d to %d", a.input, size)
		}
		a.output, a.scale = size, float32(size)/float32(a.input)
		least, most = min(least, a.scale), max(most, a.scale)
	}
	if o.Aspect == AspectStretch {
		return nil
	}
	if slices.ContainsFunc(axes, func(a resizedAxis) bool { return a.input <= 0 }) {
		return errors.New("the input has no proportions to keep")
	}
	for i := range axes {
		if err := axes[i].scaleBy([...]float32{AspectNotLarger: least, AspectNotSmaller: most}[o.Aspect], 0.5); err != nil {
			return err
		}
	}
	return nil
}

func setRegion(c *op.Call, axes []resizedAxis, region *tensor.Tensor) {
	if region == nil || region.Len() != 2*len(axes) {
		op.Check(fmt.Errorf("want a region of %d values", 2*len(axes)))
	}
	bounds := kit.AsFloat32(c, region)
	for i := range axes {
		axes[i].start, axes[i].end = bounds[i], bounds[len(axes)+i]
	}
}
