package vision

import (
	"errors"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ColourChange is what Recolour does to each pixel.
type ColourChange uint8

// The changes. Hue runs from 0 to 1 around the circle, starting at red.
const (
	RGBToHSV ColourChange = iota
	HSVToRGB
	ShiftHue        // of RGB pixels, by the amount
	ScaleSaturation // of RGB pixels, by the amount
)

// Recolour changes pixels of three channels. Inputs: the pixels, and an amount if the change needs one.
type Recolour struct{ Change ColourChange }

func (o Recolour) Spec() graph.Spec {
	spec := graph.Spec{Name: "Recolour", Inputs: 1, Outputs: 1, Widen: true}
	if o.Change >= ShiftHue {
		spec.Inputs++
	}
	return spec
}

func (Recolour) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o Recolour) Run(c *op.Call) error {
	x, amount := c.In(0), 0.0
	if x.Rank() == 0 || x.Shape()[x.Rank()-1] != 3 {
		return errors.New("the last axis must have 3 channels")
	}
	if o.Change >= ShiftHue {
		amount = op.Value[float64](kit.AsType(c, c.In(1), tensor.Float64))
	}
	recolourFor(x.DType())(c, o.Change, amount)
	return nil
}

var recolourFor = kit.ByFloatType(recolour[float32], recolour[float64])

func recolour[T kit.Float](c *op.Call, change ColourChange, amount float64) {
	const pixelCost = 20
	x := c.In(0)
	src, dst := op.Values[T](x), op.Values[T](c.OutputOver(0, x.DType(), x.Shape(), 0))
	c.Parallel(len(src)/3, pixelCost, func(lo, hi int) {
		for at := 3 * lo; at < 3*hi; at += 3 {
			first, second, third := change.apply(float64(src[at]), float64(src[at+1]), float64(src[at+2]), amount)
			dst[at], dst[at+1], dst[at+2] = T(first), T(second), T(third)
		}
	})
}

func (change ColourChange) apply(first, second, third, amount float64) (float64, float64, float64) {
	if change == HSVToRGB {
		return fromHue(first, third, second*third)
	}
	hue, value, chroma := toHue(first, second, third)
	saturation := 0.0
	if value > 0 {
		saturation = chroma / value
	}
	switch change {
	case RGBToHSV:
		return hue, saturation, value
	case ShiftHue:
		return fromHue(hue+amount-math.Floor(hue+amount), value, chroma)
	default:
		return fromHue(hue, value, value*min(max(saturation*amount, 0), 1))
	}
}

// toHue also gives the greatest channel, and how far the least is below it.
func toHue(r, g, b float64) (hue, value, chroma float64) {
	value = max(r, g, b)
	chroma = value - min(r, g, b)
	switch {
	case chroma == 0:
	case value == r:
		hue = (g - b) / chroma / 6
	case value == g:
		hue = ((b-r)/chroma + 2) / 6
	default:
		hue = ((r-g)/chroma + 4) / 6
	}
	if hue < 0 {
		hue++
	}
	return hue, value, chroma
}

func fromHue(hue, value, chroma float64) (r, g, b float64) {
	channel := func(share float64) float64 { return value - chroma*(1-min(max(share, 0), 1)) }
	return channel(math.Abs(6*hue-3) - 1), channel(2 - math.Abs(6*hue-2)), channel(2 - math.Abs(6*hue-4))
}
