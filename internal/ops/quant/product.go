package quant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// QuantizedProduct is a MatMul or a Conv of 8-bit integers less their zero points, with exact sums.
// It gives those as int32 or, with scales, as float32 or, with the result's scale too, quantised again.
//
// The weights' zero point and scale may have a value for each index of the result's last axis.
// In a MatMul, x's zero point may have one for each row.
type QuantizedProduct struct {
	Convolve bool
	linear.Window
	Groups int
}

// The inputs of a QuantizedProduct after x and the weights, all optional.
const (
	quantizedXZero = 2 + iota
	quantizedWZero
	quantizedBias // int32
	quantizedXScale
	quantizedWScale
	quantizedYScale
	quantizedYZero
)

func (o QuantizedProduct) Spec() graph.Spec {
	if o.Convolve {
		return graph.Spec{Name: "QuantizedConv", Inputs: 2, Optional: quantizedYZero - 1, Outputs: 1}
	}
	return graph.Spec{Name: "QuantizedMatMul", Inputs: 2, Optional: quantizedYZero - 1, Outputs: 1}
}

type linearOp interface {
	op.Op
	op.Inferrer
	op.Coster
	op.Preparer
}

func (o QuantizedProduct) linear() linearOp {
	if o.Convolve {
		return linear.Conv{Window: o.Window, Groups: o.Groups, Exact: true}
	}
	return linear.MatMul{}
}

func (o QuantizedProduct) Infer(in []graph.Desc) []graph.Desc {
	y := o.linear().Infer(in[:2])[0].As(tensor.Int32)
	for i := quantizedXScale; i < len(in); i++ {
		switch {
		case in[i].Value == op.Absent:
		case in[i].DType == tensor.Unknown || i == quantizedYZero:
			y.DType = in[i].DType
		case i == quantizedYScale:
			y.DType = tensor.Uint8
		default:
			y.DType = tensor.Float32
		}
	}
	return kit.One(y)
}

func (o QuantizedProduct) Cost(in, out []graph.Desc) float64 { return o.linear().Cost(in, out) }

// Prepare splits and packs the weights.
func (o QuantizedProduct) Prepare(in []graph.Desc) (op.Kernel, []int) {
	constants := slices.Repeat([]*tensor.Tensor{op.Absent}, quantizedBias+1)
	for _, i := range []int{1, quantizedWZero, quantizedBias} {
		if i < len(in) {
			constants[i] = in[i].Value
			if constants[i] == nil {
				return nil, nil
			}
		}
	}
	k := &quantizedKernel{QuantizedProduct: o}
	if _, err := op.Eval(context.Background(), weightPacker{k, in[0].As(tensor.Float32)}, constants...); err != nil {
		return nil, nil
	}
	return k, []int{1}
}

func (o QuantizedProduct) Run(c *op.Call) error {
	k := quantizedKernel{QuantizedProduct: o}
	k.splitWeights(c)
	return k.Run(c)
}

// quantizedKernel computes on the float32 kernels, which are exact while no sum passes 2^24.
// Where one could, it multiplies by the weights' high and low digits apart or, failing that, in int32.
type quantizedKernel struct {
	QuantizedProduct
	digits []weightDigit  // the most significant first
	bias   *tensor.Tensor // as float32, if there is one digit whose sums have room for it
}

const weightBase = 16

type weightDigit struct {
	multiply op.Op
	weights  *tensor.Tensor
}

func (k *quantizedKernel) splitWeights(c *op.Call) {
	w, bias := centred(c, c.In(1), c.In(quantizedWZero)), c.In(quantizedBias)
	room := float32(1 << 24)
	if bias != nil {
		bias = kit.AsType(c, bias, tensor.Float32)
		room -= max(kernels.Max(op.Values[float32](bias)), -kernels.Min(op.Values[float32](bias)), 0)
	}
	if k.greatestSum(w) < float64(room) {
		k.digits, k.bias = []weightDigit{{k.linear(), w}}, bias
		return
	}
	high, low := c.Alloc(tensor.Float32, w.Shape()...), c.Alloc(tensor.Float32, w.Shape()...)
	highs, lows := op.Values[float32](high), op.Values[float32](low)
	for i, v := range op.Values[float32](w) {
		highs[i] = float32(math.RoundToEven(float64(v) / weightBase))
		lows[i] = v - highs[i]*weightBase
	}
	k.digits = []weightDigit{{k.linear(), high}, {k.linear(), low}}
	if max(k.greatestSum(high), k.greatestSum(low)) >= 1<<24 {
		k.digits = []weightDigit{{k.linear(), kit.AsType(c, w, tensor.Int32)}}
	}
}

// greatestSum bounds every partial sum of a product by w. The values of x lie in a range of 255 that
// includes zero, so a sum is at most 255 times a column's positive weights, or its negative ones.
func (k *quantizedKernel) greatestSum(w *tensor.Tensor) float64 {
	if w.Len() == 0 {
		return 0
	}
	columns, matrix := 1, w.Len()
	if w.Rank() > 1 {
		columns = w.Shape()[w.Rank()-1]
		if !k.Convolve {
			matrix = columns * w.Shape()[w.Rank()-2]
		}
	}
	var greatest int64
	sums := make([]int64, 2*columns)
	for weights := range slices.Chunk(op.Values[float32](w), matrix) {
		clear(sums)
		for row := range slices.Chunk(weights, columns) {
			for i, v := range row {
				sums[2*i] += max(int64(v), 0)
				sums[2*i+1] += max(-int64(v), 0)
			}
		}
		greatest = max(greatest, slices.Max(sums))
	}
	return float64(greatest) * math.MaxUint8
}

// centred returns bytes less their zero points, which may be nil, as float32.
func centred(c *op.Call, x, zero *tensor.Tensor) *tensor.Tensor {
	if !isByte(x.DType()) {
		op.Check(kit.UnsupportedType(x.DType()))
	}
	if zero == nil || zero.Len() == 1 {
		return c.Apply(Dequantize{}, x, unitScale, cmp.Or(zero, op.Absent))
	}
	kit.SameTypes(x, zero)
	y := c.Apply(elementwise.Binary{Fn: elementwise.Sub}, c.Apply(Dequantize{}, x, unitScale), c.Apply(Dequantize{}, zero, unitScale))
	if y.Len() != x.Len() {
		op.Check(fmt.Errorf("zero points of shape %s do not suit %s", zero.Shape(), x))
	}
	return y
}

var unitScale = tensor.Scalar[float32](1)

func (k *quantizedKernel) Run(c *op.Call) error {
	zero := c.In(quantizedXZero)
	if zero != nil && zero.Len() != 1 {
		if zero.Rank() == 1 {
			zero = c.View(zero, 0, zero.Len(), 1)
		}
		if k.Convolve || zero.Shape()[zero.Rank()-1] != 1 {
			return errors.New("the input's zero point must be a single value or, for a matrix, one for each row")
		}
	}
	sums := k.sums(c, centred(c, c.In(0), zero))
	if c.In(quantizedXScale) == nil {
		c.Set(0, kit.AsType(c, sums, tensor.Int32))
		return nil
	}
	y := kit.AsType(c, sums, tensor.Float32)
	scaleColumns(c, y, resultScales(c, y))
	if c.In(quantizedYScale) != nil {
		y = c.Apply(Quantize{To: tensor.Uint8}, y, unitScale, cmp.Or(c.In(quantizedYZero), op.Absent))
	}
	c.Set(0, y)
	return nil
}

// sums returns the product plus the bias, in a new tensor of float32 or int32.
func (k *quantizedKernel) sums(c *op.Call, x *tensor.Tensor) *tensor.Tensor {
	first, bias := k.digits[0], c.In(quantizedBias)
	sums := c.Apply(first.multiply, kit.AsType(c, x, first.weights.DType()), first.weights, cmp.Or(k.bias, op.Absent))
	for _, digit := range k.digits[1:] {
		sums = kit.AsType(c, sums, tensor.Int32)
		totals := op.Values[int32](sums)
		for i, v := range op.Values[float32](c.Apply(digit.multiply, x, digit.weights)) {
			totals[i] = totals[i]*weightBase + int32(v)
		}
	}
	if bias != nil && k.bias == nil {
		return c.Apply(elementwise.Binary{Fn: elementwise.Add}, kit.AsType(c, sums, tensor.Int32), bias)
	}
	return sums
}

// resultScales returns the factor for each column of y.
func resultScales(c *op.Call, y *tensor.Tensor) []float32 {
	wide := func(input int) *tensor.Tensor { return kit.AsType(c, cmp.Or(c.In(input), unitScale), tensor.Float32) }
	xScale, wScales, yScale := op.Value[float32](wide(quantizedXScale)), wide(quantizedWScale), op.Value[float32](wide(quantizedYScale))
	columns := kit.DimFromEnd(y.Shape(), 1)
	if wScales.Len() != 1 && (wScales.Len() != columns || kit.DimFromEnd(wScales.Shape(), 1) != columns) {
		op.Check(fmt.Errorf("want one scale for the weights, or one for each of %d columns", columns))
	}
	factors, given := op.Values[float32](c.Alloc(tensor.Float32, columns)), op.Values[float32](wScales)
	for i := range factors {
		factors[i] = xScale * given[min(i, len(given)-1)] / yScale
	}
	return factors
}

func scaleColumns(c *op.Call, y *tensor.Tensor, factors []float32) {
	values, width := op.Values[float32](y), len(factors)
	zeros := op.Values[float32](kit.ZeroedTensor(c, tensor.Float32, width))
	c.Parallel(len(values)/max(width, 1), width/4, func(lo, hi int) {
		kernels.ScaleShift(values[lo*width:hi*width], values[lo*width:hi*width], factors, zeros)
	})
}

// weightPacker completes a quantizedKernel at compile time. It is an op so that it can use others.
type weightPacker struct {
	kernel *quantizedKernel
	x      graph.Desc
}

func (weightPacker) Spec() graph.Spec {
	return graph.Spec{Name: "PackWeights", Inputs: quantizedBias + 1}
}

func (p weightPacker) Run(c *op.Call) error {
	k := p.kernel
	k.splitWeights(c)
	if k.bias != nil {
		k.bias = c.Keep(k.bias)
	}
	for i, digit := range k.digits {
		w := graph.Describe(digit.weights.DType(), digit.weights.Shape()...)
		w.Value = c.Keep(digit.weights)
		k.digits[i].weights = w.Value
		if packed, absorbed := k.linear().Prepare([]graph.Desc{p.x, w}); packed != nil && len(absorbed) > 0 {
			k.digits[i] = weightDigit{preparedOp{digit.multiply, packed}, memory.Hollow(w.Value)}
		}
	}
	return nil
}

// preparedOp is an op with the kernel that its Prepare gave.
type preparedOp struct {
	graph.Op
	op.Kernel
}
