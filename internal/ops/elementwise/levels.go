package elementwise

import (
	"errors"
	"fmt"
	"math"
	"sort"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Bucketize counts, as an int32, the boundaries that each element of x has reached. NaN is past them all.
type Bucketize struct{ Boundaries []float32 } // in ascending order

func (Bucketize) Spec() graph.Spec { return graph.Spec{Name: "Bucketize", Inputs: 1, Outputs: 1} }

func (Bucketize) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(tensor.Int32)) }

func (o Bucketize) Run(c *op.Call) error {
	x := c.In(0)
	if x.DType().IsInteger() { // TensorFlow compares an integer as a float32
		x = kit.AsType(c, x, tensor.Float32)
	} else if !x.DType().IsFloat() {
		return kit.UnsupportedType(x.DType())
	}
	buckets, p := op.Values[int32](c.Output(0, tensor.Int32, x.Shape()...)), kit.NewPoller(c)
	for i, v := range kit.AsFloat64(c, x) {
		p.Spend(kit.FormulaCost)
		buckets[i] = int32(sort.Search(len(o.Boundaries), func(b int) bool { return v < float64(o.Boundaries[b]) }))
	}
	return nil
}

// FakeQuant rounds float32 values to evenly spaced levels between two bounds, moved so that zero is a level.
// Inputs: x, low, high. The bounds are single values, or one for each channel (the last axis).
type FakeQuant struct {
	Bits   int
	Narrow bool // leave out the lowest level
}

func (FakeQuant) Spec() graph.Spec { return graph.Spec{Name: "FakeQuant", Inputs: 3, Outputs: 1} }

func (FakeQuant) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o FakeQuant) Run(c *op.Call) error {
	x := c.In(0)
	lows, highs := boundsOf(c)
	channels := len(lows)
	src, dst := op.Values[float32](x), op.Values[float32](c.OutputOver(0, tensor.Float32, x.Shape(), 0))
	p := kit.NewPoller(c)
	for channel := range channels {
		levels := o.levels(lows[channel], highs[channel])
		for i := channel; i < len(src); i += channels {
			p.Spend(kit.ScatteredCost)
			dst[i] = levels.nearest(src[i])
		}
	}
	return nil
}

// boundsOf returns inputs 1 and 2, or ends the running kernel unless they suit input 0.
func boundsOf(c *op.Call) (lows, highs []float32) {
	lows, highs = op.Values[float32](c.In(1)), op.Values[float32](c.In(2))
	if len(highs) != len(lows) || len(lows) != 1 && len(lows) != kit.DimFromEnd(c.In(0).Shape(), 1) {
		op.Check(fmt.Errorf("want bounds that are single values or one for each channel, got %s and %s", c.In(1), c.In(2)))
	}
	return lows, highs
}

// FakeQuantGradient gives each element's gradient to x, or to the bound that it is beyond. Inputs: FakeQuant's three, and that gradient.
type FakeQuantGradient struct{ FakeQuant FakeQuant }

func (FakeQuantGradient) Spec() graph.Spec {
	return graph.Spec{Name: "FakeQuantGradient", Inputs: 4, Outputs: 3}
}

func (FakeQuantGradient) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{in[0].Like(), in[1].Like(), in[2].Like()}
}

func (o FakeQuantGradient) Run(c *op.Call) error {
	if !c.In(0).Shape().Equal(c.In(3).Shape()) {
		return errors.New("want a gradient of x's shape")
	}
	lows, highs := boundsOf(c)
	result := func(i int) []float32 {
		return op.Values[float32](kit.ZeroedOutput(c, i, tensor.Float32, c.In(i).Shape()...))
	}
	byX, byLow, byHigh := result(0), result(1), result(2)
	x, slopes, p := op.Values[float32](c.In(0)), op.Values[float32](c.In(3)), kit.NewPoller(c)
	for channel := range lows {
		levels := o.FakeQuant.levels(lows[channel], highs[channel])
		for i := channel; i < len(x); i += len(lows) {
			p.Spend(kit.ScatteredCost)
			switch {
			case levels.spacing != 0 && x[i] < levels.low:
				byLow[channel] += slopes[i]
			case levels.spacing != 0 && x[i] > levels.high:
				byHigh[channel] += slopes[i]
			default:
				byX[i] = slopes[i]
			}
		}
	}
	return nil
}

type evenLevels struct{ low, high, spacing, density float32 }

func (o FakeQuant) levels(low, high float32) evenLevels {
	if low == 0 && high == 0 {
		return evenLevels{}
	}
	first, last := float32(0), float32(int(1)<<o.Bits-1)
	if o.Narrow {
		first = 1
	}
	spacing := (high - low) / (last - first)
	zero := min(max(float32(math.Round(float64(first-low/spacing))), first), last)
	return evenLevels{(first - zero) * spacing, (last - zero) * spacing, spacing, (last - first) / (high - low)}
}

// nearest rounds each product, since a fused multiply and add could pick the next level.
func (l evenLevels) nearest(x float32) float32 {
	if l.spacing == 0 {
		return 0
	}
	roundHalfUp := func(v float32) float32 { return float32(math.Floor(float64(v + 0.5))) }
	zero := roundHalfUp(float32(-l.low * l.density))
	return roundHalfUp(float32((max(min(x, l.high), l.low)-l.low)*l.density)-zero) * l.spacing
}
