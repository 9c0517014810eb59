package quant

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Granularity says which elements of a quantised tensor share a scale and a zero point. A single one serves all.
// Otherwise there is a vector of them along Axis or, with Block, a tensor with one for each block of that many along Axis.
type Granularity struct{ Axis, Block int }

// eachRun calls body on runs of x's elements, with the index of the parameters that each run shares.
func (g Granularity) eachRun(c *op.Call, x, scale *tensor.Tensor, body func(lo, hi, parameter int)) {
	if scale.Len() == 1 {
		c.Parallel((x.Len()+3)/4, 1, func(lo, hi int) { body(4*lo, min(4*hi, x.Len()), 0) })
		return
	}
	axis := kit.AxisOf(g.Axis, x.Rank())
	_, length, inner := kit.SplitAtAxis(x.Shape(), axis)
	want, run, blocks := tensor.Shape{length}, inner, 0
	if g.Block > 0 {
		want, run, blocks = slices.Clone(x.Shape()), 1, (length-1)/g.Block+1
		want[axis] = blocks
		if inner == 1 && length%g.Block == 0 {
			run = g.Block
		}
	}
	if !scale.Shape().Equal(want) {
		op.Check(fmt.Errorf("want a single scale, or scales of shape %s", want))
	}
	c.Parallel(x.Len()/max(run, 1), 10+run/4, func(lo, hi int) {
		for at := lo * run; at < hi*run; at += run {
			parameter := at / inner % length
			if g.Block > 0 {
				parameter = (at/inner/length*blocks+parameter/g.Block)*inner + at%inner
			}
			body(at, at+run, parameter)
		}
	})
}

// zeroPoints returns one for each scale. They may be left out.
func zeroPoints(c *op.Call, zero *tensor.Tensor, scales int) []int32 {
	if zero == nil {
		return op.Values[int32](kit.ZeroedTensor(c, tensor.Int32, scales))
	}
	if zero.Len() != scales || !zero.DType().IsInteger() {
		op.Check(fmt.Errorf("want an integer zero point for each of %d scales, got %s", scales, zero))
	}
	return op.Values[int32](kit.AsType(c, zero, tensor.Int32))
}

func isByte(dtype tensor.DType) bool { return dtype == tensor.Int8 || dtype == tensor.Uint8 }

// Quantize gives x/scale + zero, rounded to even and saturated. Inputs: x, scale, and optionally the zero point.
type Quantize struct {
	Granularity
	To tensor.DType // an integer type of 8 or 16 bits, for when there is no zero point to have it
}

func (Quantize) Spec() graph.Spec {
	return graph.Spec{Name: "Quantize", Inputs: 2, Optional: 1, Outputs: 1, Widen: true}
}

func (o Quantize) Infer(in []graph.Desc) []graph.Desc {
	if kit.IsGiven(in, 2) {
		o.To = in[2].DType
	}
	return kit.One(in[0].As(o.To))
}

func (o Quantize) Run(c *op.Call) error {
	x, scales := c.In(0), op.Values[float32](c.In(1))
	src, zeros := kit.AsFloat32(c, x), zeroPoints(c, c.In(2), len(scales))
	if c.In(2) != nil {
		o.To = c.In(2).DType()
	}
	if !o.To.IsInteger() || o.To.Size() > 2 {
		return kit.UnsupportedType(o.To)
	}
	y, signed := c.Output(0, o.To, x.Shape()...), o.To == tensor.Int8 || o.To == tensor.Int16
	if isByte(o.To) {
		o.eachRun(c, x, c.In(1), func(lo, hi, p int) {
			kernels.Quantizer{Scale: scales[p], Zero: zeros[p], Signed: signed}.Quantize(y.Bytes()[lo:hi], src[lo:hi])
		})
		return nil
	}
	dst, least := kit.Raw[uint16](y), int32(0)
	if signed {
		least = math.MinInt16
	}
	o.eachRun(c, x, c.In(1), func(lo, hi, p int) {
		for i := lo; i < hi; i++ {
			dst[i] = uint16(kernels.Saturate(src[i]/scales[p], least-zeros[p], least+math.MaxUint16-zeros[p]) + zeros[p])
		}
	})
	return nil
}

// Dequantize gives (x - zero) * scale, in the scale's type. Inputs: x, scale, and optionally the zero point.
type Dequantize struct{ Granularity }

func (Dequantize) Spec() graph.Spec {
	return graph.Spec{Name: "Dequantize", Inputs: 2, Optional: 1, Outputs: 1, Widen: true}
}

func (Dequantize) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(in[1].DType)) }

func (o Dequantize) Run(c *op.Call) error {
	x, scales := c.In(0), op.Values[float32](c.In(1))
	if !x.DType().IsInteger() || x.DType().Size() > 2 && x.DType() != tensor.Int32 {
		return kit.UnsupportedType(x.DType())
	}
	if c.In(2) != nil {
		kit.SameTypes(x, c.In(2))
	}
	dst, zeros := op.Values[float32](c.Output(0, tensor.Float32, x.Shape()...)), zeroPoints(c, c.In(2), len(scales))
	if isByte(x.DType()) {
		o.eachRun(c, x, c.In(1), func(lo, hi, p int) {
			kernels.Quantizer{Scale: scales[p], Zero: zeros[p], Signed: x.DType() == tensor.Int8}.Dequantize(dst[lo:hi], x.Bytes()[lo:hi])
		})
		return nil
	}
	src := op.Values[int32](kit.AsType(c, x, tensor.Int32))
	o.eachRun(c, x, c.In(1), func(lo, hi, p int) {
		for i := lo; i < hi; i++ {
			dst[i] = float32(src[i]-zeros[p]) * scales[p]
		}
	})
	return nil
}

// QuantizeRange gives the scale and the uint8 zero point that cover all of x, and zero.
type QuantizeRange struct{}

func (QuantizeRange) Spec() graph.Spec {
	return graph.Spec{Name: "QuantizeRange", Inputs: 1, Outputs: 2}
}

func (QuantizeRange) Infer([]graph.Desc) []graph.Desc {
	return []graph.Desc{graph.Describe(tensor.Float32), graph.Describe(tensor.Uint8)}
}

// rangeJob finds the least and the greatest of each block of x, which stays in the first-level cache between the two.
type rangeJob struct{ x, lows, highs []float32 }

const rangeBlock = 4 << 10

func (r rangeJob) Run(lo, hi int) {
	for i := lo; i < hi; i++ {
		block := r.x[i*rangeBlock : min((i+1)*rangeBlock, len(r.x))]
		r.lows[i], r.highs[i] = kernels.Min(block), kernels.Max(block)
	}
}

func (QuantizeRange) Run(c *op.Call) error {
	x := op.Values[float32](c.In(0))
	lows, highs := x, x
	if blocks := (len(x) + rangeBlock - 1) / rangeBlock; blocks > 1 {
		both := op.Values[float32](c.Alloc(tensor.Float32, 2*blocks))
		lows, highs = both[:blocks], both[blocks:]
		kit.RunJob(c, blocks, rangeBlock/6, rangeJob{x, lows, highs})
	}
	low, high := min(kernels.Min(lows), 0), max(kernels.Max(highs), 0)
	scale := cmp.Or((high-low)/math.MaxUint8, 1)
	op.Values[float32](c.Output(0, tensor.Float32))[0] = scale
	op.Values[uint8](c.Output(1, tensor.Uint8))[0] = uint8(kernels.Saturate(-low/scale, 0, math.MaxUint8))
	return nil
}
