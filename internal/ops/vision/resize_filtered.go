package vision

import (
	"errors"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ImageFilter weighs a pixel by its distance from a sample.
type ImageFilter int

const (
	FilterBox ImageFilter = iota
	FilterTriangle
	FilterGaussian
	FilterKeys
	FilterMitchell
	FilterLanczos1
	FilterLanczos3
	FilterLanczos5
)

func (f ImageFilter) radius() float64 { return [...]float64{1, 1, 1.5, 2, 2, 1, 3, 5}[f] }

func (f ImageFilter) weight(x float64) float64 {
	switch r := f.radius(); {
	case x >= r || f == FilterBox && x > 0.5:
		return 0
	case f == FilterBox && x == 0.5:
		return 0.5
	case f == FilterTriangle:
		return 1 - x
	case f == FilterGaussian: // with the radius at three standard deviations
		return math.Exp(-4.5 * x * x / (r * r))
	case f == FilterKeys:
		return cubicFilter(x, -0.5)
	case f == FilterMitchell && x < 1:
		return (7*x-12)*x*x/6 + 8.0/9
	case f == FilterMitchell:
		return (((-7*x+36)*x-60)*x + 32) / 18
	case f == FilterBox || x == 0:
		return 1
	default:
		return r * math.Sin(math.Pi*x) * math.Sin(math.Pi*x/r) / (math.Pi * math.Pi * x * x)
	}
}

// ScaleAndTranslate resamples channels-last images through a filter, as float32, with zeros outside them.
// Inputs: the images, then the result's size, the scale and the translation, each as (vertical, horizontal).
type ScaleAndTranslate struct {
	Filter    ImageFilter
	Antialias bool // widen the filter when shrinking
}

func (ScaleAndTranslate) Spec() graph.Spec {
	return graph.Spec{Name: "ScaleAndTranslate", Inputs: 4, Outputs: 1}
}

func (ScaleAndTranslate) Infer(in []graph.Desc) []graph.Desc {
	return Resize{Axes: []int{1, 2}}.Infer([]graph.Desc{in[0].As(tensor.Float32), in[1]})
}

func (ScaleAndTranslate) Cost(in, out []graph.Desc) float64 {
	return 8 * (op.Elements(in[0]) + op.Elements(out[0]))
}

func (o ScaleAndTranslate) Run(c *op.Call) error {
	x, scales, shifts := kit.AsType(c, c.In(0), tensor.Float32), kit.AsFloat32(c, c.In(2)), kit.AsFloat32(c, c.In(3))
	if x.Rank() != 4 || min(x.Shape()[1], x.Shape()[2]) < 1 || len(scales) != 2 || len(shifts) != 2 {
		return errors.New("want images of rank 4 that have pixels, two scales and two translations")
	}
	for i, a := range op.Must(Resize{Axes: []int{1, 2}}.plan(nil, x.Shape(), c.In(1), nil)) {
		a.scale = scales[i]
		if !(a.scale > 0) || a.output == 0 {
			return errors.New("the size and the scale must be positive")
		}
		x = blendAxis(c, x, a, o.blend(c, a, shifts[i]))
	}
	c.Set(0, x)
	return nil
}

func (o ScaleAndTranslate) blend(c *op.Call, a resizedAxis, shift float32) kernels.Blend {
	step, width := 1/a.scale, 1.0
	if o.Antialias {
		width = max(float64(step), 1)
	}
	reach := o.Filter.radius() * width
	b := allocBlend(c, a.output, int(min(2*math.Ceil(reach)+1, float64(a.input))))
	p := kit.NewPoller(c)
	for output := range a.output {
		p.Spend(4 * kit.FormulaCost * b.Taps())
		center := float64(float32((float32(output)+0.5)*step) - float32(step*shift))
		if !(center >= 0 && center <= float64(a.input)) {
			continue
		}
		first, total := min(int(max(math.Ceil(center-reach-0.5), 0)), a.input-b.Taps()), 0.0
		weightOf := func(tap int) float64 { return o.Filter.weight(math.Abs(float64(first+tap)+0.5-center) / width) }
		for tap := range b.Taps() {
			total += weightOf(tap)
		}
		for tap := 0; tap < b.Taps() && total != 0; tap++ {
			b.Set(output, tap, first+tap, float32(weightOf(tap)/total))
		}
	}
	return b
}
