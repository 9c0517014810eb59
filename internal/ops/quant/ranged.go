package quant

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

// TensorFlow describes a quantised tensor by the range of numbers that it covers, not by a scale and a zero point.

// RangeMode says how levels are laid over a range.
type RangeMode uint8

// The modes.
const (
	MinCombined RangeMode = iota // from one end to the other
	MinFirst                     // likewise, but moved so that zero is a level
	Scaled                       // level 0 is zero, and the range grows to fit
)

// Rounding says where a half goes.
type Rounding uint8

// The kinds of rounding.
const (
	HalfToEven Rounding = iota
	HalfAwayFromZero
	HalfUp
)

func (r Rounding) apply(x float32) float32 {
	switch r {
	case HalfAwayFromZero:
		return float32(math.Round(float64(x)))
	case HalfUp:
		return float32(math.Floor(float64(x + 0.5)))
	default:
		return float32(math.RoundToEven(float64(x)))
	}
}

// levelSpan is the lowest and the highest level.
type levelSpan struct{ first, last float32 }

func levelSpanOf(bits int, signed, narrow bool) levelSpan {
	span := levelSpan{0, float32(math.Ldexp(1, bits) - 1)}
	if signed {
		span = levelSpan{float32(-math.Ldexp(1, bits-1)), float32(math.Ldexp(1, bits-1) - 1)}
	}
	if narrow {
		span.first++
	}
	return span
}

// levelSpanOfType ends the running kernel unless dtype holds integers.
func levelSpanOfType(dtype tensor.DType, narrow bool) levelSpan {
	if !dtype.IsInteger() {
		op.Check(kit.UnsupportedType(dtype))
	}
	return levelSpanOf(8*dtype.Size(), dtype <= tensor.Int64, narrow)
}

// fit returns the most levels to a unit with which a range stays within the span.
func (s levelSpan) fit(low, high float32) float32 {
	density := float32(math.MaxFloat32)
	if s.first*low > 0 {
		density = s.first / low
	}
	if s.last*high > 0 {
		density = min(density, s.last/high)
	}
	return density
}

// eachRange calls body on runs of x that share one of count ranges: a single one, or one for each index of an axis.
func eachRange(c *op.Call, x *tensor.Tensor, axis, count int, body func(lo, hi, index int)) {
	length, run := 1, x.Len()
	if axis >= 0 {
		_, length, run = kit.SplitAtAxis(x.Shape(), kit.AxisOf(axis, x.Rank()))
	}
	if count != length {
		op.Check(fmt.Errorf("want %d ranges, got %d", length, count))
	}
	p := kit.NewPoller(c)
	for at := 0; at < x.Len(); at += run {
		for lo, hi := range p.Spans(run, kit.ScatteredCost) {
			body(at+lo, at+hi, at/run%length)
		}
	}
}

// rangesOf returns copies of inputs 1 and 2.
func rangesOf(c *op.Call) (lows, highs []float32) {
	if c.In(1).Len() != c.In(2).Len() {
		op.Check(errors.New("want as many upper bounds as lower ones"))
	}
	return slices.Clone(kit.AsFloat32(c, c.In(1))), slices.Clone(kit.AsFloat32(c, c.In(2)))
}

// Ranged is how a tensor's integers stand for a range.
type Ranged struct {
	Mode   RangeMode
	Narrow bool // when Scaled, leave out the lowest level
	Axis   int  // that has a range for each index; negative for a single range
}

// DequantizeRanged gives the float32 values that integers stand for. Inputs: the integers, and the two ends of their range.
type DequantizeRanged struct{ Ranged }

func (DequantizeRanged) Spec() graph.Spec {
	return graph.Spec{Name: "DequantizeRanged", Inputs: 3, Outputs: 1}
}

func (DequantizeRanged) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(tensor.Float32)) }

func (o DequantizeRanged) Run(c *op.Call) error {
	x := c.In(0)
	span, src := levelSpanOfType(x.DType(), o.Narrow && o.Mode == Scaled), kit.AsFloat32(c, x)
	lows, highs := rangesOf(c)
	dst := op.Values[float32](c.Output(0, tensor.Float32, x.Shape()...))
	eachRange(c, x, o.Axis, len(lows), func(lo, hi, r int) {
		first, start, step := span.first, lows[r], (highs[r]-lows[r])/(span.last-span.first)
		switch {
		case o.Mode == MinFirst && step != 0:
			start = HalfAwayFromZero.apply(start/step) * step
		case o.Mode == Scaled && first < 0:
			first, start, step = 0, 0, max(lows[r]/first, highs[r]/span.last)
		case o.Mode == Scaled:
			first, start, step = 0, 0, highs[r]/span.last
		}
		for i := lo; i < hi; i++ {
			dst[i] = (src[i]-first)*step + start
		}
	})
	return nil
}

// QuantizeRanged undoes DequantizeRanged. Inputs: x, and the two ends of a range. It gives the integers and the range that they really cover.
type QuantizeRanged struct {
	Ranged
	To         tensor.DType
	Rounding   Rounding
	LeastWidth float32 // of the range, in units of its largest magnitude or of 1
}

func (QuantizeRanged) Spec() graph.Spec {
	return graph.Spec{Name: "QuantizeRanged", Inputs: 3, Outputs: 3}
}

func (o QuantizeRanged) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{in[0].As(o.To), {DType: tensor.Float32}, {DType: tensor.Float32}}
}

func (o QuantizeRanged) Run(c *op.Call) error {
	x, span := c.In(0), levelSpanOfType(o.To, o.Narrow && o.Mode == Scaled)
	lows, highs := rangesOf(c)
	densities := make([]float32, len(lows))
	for r := range lows {
		if highs[r] < lows[r] {
			return fmt.Errorf("the range from %v to %v is empty", lows[r], highs[r])
		}
		least := max(1, -lows[r], highs[r]) * o.LeastWidth
		lows[r] = min(lows[r], 0)
		highs[r] = max(highs[r], lows[r]+least, 0)
		densities[r] = (span.last - span.first) / (highs[r] - lows[r])
		if o.Mode == Scaled {
			densities[r] = span.fit(lows[r], highs[r])
			lows[r], highs[r] = span.first/densities[r], span.last/densities[r]
		}
	}
	levels := c.Alloc(tensor.Float64, x.Shape()...)
	src, dst, top := op.Values[float32](x), op.Values[float64](levels), math.Ldexp(1, 8*o.To.Size())-1+min(float64(levelSpanOfType(o.To, false).first), 0)
	eachRange(c, x, o.Axis, len(lows), func(lo, hi, r int) {
		round, low, density := o.Rounding.apply, lows[r], densities[r]
		for i := lo; i < hi; i++ {
			level := min(max(src[i], low), highs[r])
			switch o.Mode {
			case MinFirst:
				level = round(src[i]*density) - round(low*density) + span.first
			case Scaled:
				level = round(level * density)
			default:
				level = round(float32((level-low)*density) + span.first)
			}
			dst[i] = min(float64(max(level, span.first)), top)
		}
	})
	c.Set(0, kit.AsType(c, levels, o.To))
	for i, ends := range [][]float32{lows, highs} {
		copy(op.Values[float32](c.Output(1+i, tensor.Float32, c.In(1).Shape()...)), ends)
	}
	return nil
}

// RoundToLevels rounds x to the values that Scaled integers can stand for. Inputs: x, the two ends of a range, the number of bits.
type RoundToLevels struct {
	Signed, Narrow bool
	OwnRange       bool // take the range from x's extremes
	Rounding       Rounding
	Axis           int // as in Ranged
}

func (RoundToLevels) Spec() graph.Spec {
	return graph.Spec{Name: "RoundToLevels", Inputs: 4, Outputs: 1}
}

func (RoundToLevels) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (o RoundToLevels) Run(c *op.Call) error {
	x, bits := c.In(0), kit.IntOf(c.In(3))
	if bits < 1 || bits > 62 {
		return fmt.Errorf("cannot quantise to %d bits", bits)
	}
	span, src := levelSpanOf(bits, o.Signed, o.Narrow && o.Signed), kit.AsFloat32(c, x)
	lows, highs := rangesOf(c)
	if o.OwnRange {
		count := 1
		if o.Axis >= 0 {
			count = min(x.Shape()[kit.AxisOf(o.Axis, x.Rank())], x.Len())
		}
		lows, highs = make([]float32, count), make([]float32, count)
		eachRange(c, x, o.Axis, count, func(lo, hi, r int) {
			lows[r], highs[r] = min(lows[r], slices.Min(src[lo:hi])), max(highs[r], slices.Max(src[lo:hi]))
		})
	}
	y := c.Alloc(tensor.Float32, x.Shape()...)
	dst := op.Values[float32](y)
	eachRange(c, x, o.Axis, len(lows), func(lo, hi, r int) {
		if lows[r] > highs[r] {
			op.Check(fmt.Errorf("the range from %v to %v is empty", lows[r], highs[r]))
		}
		density := span.fit(lows[r], highs[r])
		for i := lo; i < hi; i++ {
			level := src[i] * density
			if !o.OwnRange {
				level = min(max(level, span.first), span.last)
			}
			dst[i] = o.Rounding.apply(level) / density
		}
	})
	c.Set(0, kit.AsType(c, y, x.DType()))
	return nil
}
