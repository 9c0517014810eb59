package quant

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Minifloat is a floating-point type of 8 bits or fewer. Tensors hold its values as float32.
type Minifloat struct {
	ExponentBits, MantissaBits, Bias int
	Largest                          float64
	Infinite                         bool // it has infinities, and not only NaNs, beyond Largest
	NoNegativeZero                   bool // that pattern of bits is the NaN
}

// Decode gives the number that a pattern of bits stands for.
func (m Minifloat) Decode(bits uint8) float32 {
	signBit := uint8(1) << (m.ExponentBits + m.MantissaBits)
	exponent, mantissa := int(bits&(signBit-1))>>m.MantissaBits, int(bits)&(1<<m.MantissaBits-1)
	value := math.Ldexp(float64(min(exponent, 1)<<m.MantissaBits+mantissa), max(exponent, 1)-m.Bias-m.MantissaBits)
	switch {
	case value > m.Largest && m.Infinite && mantissa == 0:
		value = math.Inf(1)
	case value > m.Largest || m.NoNegativeZero && bits == signBit:
		value = math.NaN()
	}
	if bits&signBit != 0 {
		value = -value
	}
	return float32(value)
}

// RoundToMinifloat gives the nearest value of the type to each element, halves to even, as float32.
type RoundToMinifloat struct {
	Type     Minifloat
	Saturate bool // what is too large becomes the largest value, and not an infinity or NaN
}

func (RoundToMinifloat) Spec() graph.Spec {
	return graph.Spec{Name: "RoundToMinifloat", Inputs: 1, Outputs: 1}
}

func (RoundToMinifloat) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(tensor.Float32)) }

func (o RoundToMinifloat) Run(c *op.Call) error {
	src, dst := kit.AsFloat32(c, c.In(0)), op.Values[float32](c.Output(0, tensor.Float32, c.In(0).Shape()...))
	beyond := math.NaN()
	if o.Saturate {
		beyond = o.Type.Largest
	} else if o.Type.Infinite {
		beyond = math.Inf(1)
	}
	c.Parallel(len(src), kit.FormulaCost, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			_, exponent := math.Frexp(float64(src[i]))
			spacing := math.Ldexp(1, max(exponent-1, 1-o.Type.Bias)-o.Type.MantissaBits)
			value := math.RoundToEven(float64(src[i])/spacing) * spacing
			if math.Abs(value) > o.Type.Largest {
				value = math.Copysign(beyond, value)
			} else if value == 0 && o.Type.NoNegativeZero {
				value = 0
			}
			dst[i] = float32(value)
		}
	})
	return nil
}

// SpreadScales gives each element of x its own copy of its scale, as float32. Inputs: x, and the scales or zero points.
type SpreadScales struct{ Granularity }

func (SpreadScales) Spec() graph.Spec { return graph.Spec{Name: "SpreadScales", Inputs: 2, Outputs: 1} }

func (SpreadScales) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(tensor.Float32)) }

func (o SpreadScales) Run(c *op.Call) error {
	scales, dst := kit.AsFloat32(c, c.In(1)), op.Values[float32](c.Output(0, tensor.Float32, c.In(0).Shape()...))
	o.eachRun(c, c.In(0), c.In(1), func(lo, hi, p int) { kit.FillRun(dst[lo:hi], scales[p]) })
	return nil
}
