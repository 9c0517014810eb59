package quant

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/kernels/integer"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// This file has the forms of a Product that one kernel cannot do. They are made of plain ones.

// runApart serves a zero point for each row, a bias of any shape, and sums of no terms.
func (o *Product) runApart(c *op.Call, filter *integer.Filter, shape tensor.Shape) error {
	x, zero := c.In(0), cmp.Or(c.In(XZeroInput), op.Absent)
	multiply := func(x, zero *tensor.Tensor) *tensor.Tensor {
		return c.Apply(&packedProduct{*o, filter}, x, c.In(1), zero, cmp.Or(c.In(WZeroInput), op.Absent))
	}
	switch depth := kit.DimFromEnd(x.Shape(), 1); {
	case depth == 0:
		return o.finish(c, kit.ZeroedTensor(c, tensor.Int32, shape...))
	case zero.Len() == 1:
		return o.finish(c, multiply(x, zero))
	case o.Convolve:
		return errRowZeros
	default:
		totals := multiply(kit.FilledWith(c, tensor.Scalar[uint8](1), tensor.Shape{depth}), op.Absent)
		excess := binary(c, elementwise.Mul, kit.AsType(c, rowZeros(c), tensor.Int32), totals)
		sums := c.View(multiply(x, op.Absent), 0, append(slices.Clone(x.Shape()[:x.Rank()-1]), totals.Len())...)
		return o.finish(c, c.View(binary(c, elementwise.Sub, sums, excess), 0, shape...))
	}
}

var errRowZeros = errors.New("the input's zero point must be a single value or, for a matrix, one for each row")

// rowZeros returns x's zero points, in a shape that broadcasts to x's.
func rowZeros(c *op.Call) *tensor.Tensor {
	x, zero := c.In(0), c.In(XZeroInput)
	if zero.Rank() == 1 {
		zero = c.View(zero, 0, zero.Len(), 1)
	}
	if kit.DimFromEnd(zero.Shape(), 1) != 1 || !x.Shape().Equal(kit.AppendBroadcast(nil, x.Shape(), zero.Shape())) {
		op.Check(errRowZeros)
	}
	return zero
}

func binary(c *op.Call, fn elementwise.BinaryFn, a, b *tensor.Tensor) *tensor.Tensor {
	return c.Apply(elementwise.Binary{Fn: fn}, a, b)
}

// runBatch multiplies by each of several matrices in turn.
func (o *Product) runBatch(c *op.Call) error {
	x, w, xZero := c.In(0), c.In(1), c.In(XZeroInput)
	shape, err := linear.ProductShape(nil, x.Shape(), w.Shape())
	if err != nil {
		return err
	}
	if shape.Len() == 0 {
		return o.finish(c, c.Alloc(tensor.Int32, shape...))
	}
	if xZero != nil && xZero.Len() != 1 {
		xZero = rowZeros(c)
	}
	inputs := make([]*tensor.Tensor, ShiftInput+1)
	for i := range inputs {
		inputs[i] = cmp.Or(c.In(i), op.Absent)
	}
	var y *tensor.Tensor
	batch, poller := shape[:max(x.Rank(), w.Rank())-2], kit.NewPoller(c)
	for i := range batch.Len() {
		poller.Poll()
		for input, t := range []*tensor.Tensor{x, w, XZeroInput: xZero, WZeroInput: c.In(WZeroInput)} {
			inputs[input] = matrixAt(c, t, batch, i)
		}
		one := c.Apply(*o, inputs...)
		if y == nil {
			y = c.Output(0, one.DType(), shape...)
		}
		copy(y.Bytes()[i*len(one.Bytes()):], one.Bytes())
	}
	return nil
}

// matrixAt returns the last two axes of t, which may be nil, at an index of the batch that it broadcasts to.
func matrixAt(c *op.Call, t *tensor.Tensor, batch tensor.Shape, index int) *tensor.Tensor {
	if t == nil || t.Rank() <= 2 {
		return cmp.Or(t, op.Absent)
	}
	own, matrix := t.Shape()[:t.Rank()-2], t.Shape()[t.Rank()-2:]
	if !batch.Equal(kit.AppendBroadcast(nil, batch, own)) {
		op.Check(fmt.Errorf("%s does not suit a batch of %s", t, batch))
	}
	offset, step := 0, matrix.Len()
	for axis := 1; axis <= len(own); axis++ {
		length, dim := kit.DimFromEnd(batch, axis), kit.DimFromEnd(own, axis)
		offset += index % length % dim * step
		index, step = index/length, step*dim
	}
	return c.View(t, offset, matrix...)
}

// finish makes the result of the sums, rounding as the kernel does.
func (o *Product) finish(c *op.Call, y *tensor.Tensor) error {
	shape := y.Shape()
	if bias := c.In(BiasInput); bias != nil {
		y = binary(c, elementwise.Add, y, bias)
	}
	if c.In(XScaleInput) != nil {
		scales := binary(c, elementwise.Mul, tensor.Scalar(scaleOf(c, c.In(XScaleInput))), weightScales(c, kit.DimFromEnd(shape, 1)))
		if yScale := c.In(YScaleInput); yScale != nil {
			scales = binary(c, elementwise.Div, scales, tensor.Scalar(scaleOf(c, yScale)))
		}
		y = binary(c, elementwise.Mul, kit.AsType(c, y, tensor.Float32), scales)
	}
	if shift := c.In(ShiftInput); shift != nil {
		y = binary(c, elementwise.Add, y, shift)
	}
	if yScale := c.In(YScaleInput); yScale != nil {
		scale := scaleOf(c, yScale)
		y = Clip{o.Clip.Set, o.Clip.Low / scale, o.Clip.High / scale}.quantize(c, y, unitScale, c.In(YZeroInput))
	}
	if y.Len() != shape.Len() {
		return fmt.Errorf("the bias does not broadcast to %s", shape)
	}
	c.Set(0, c.View(y, 0, shape...))
	return nil
}
