package quant

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/kernels/integer"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

var unitScale = tensor.Scalar[float32](1)

func byteType(signed bool) tensor.DType {
	if signed {
		return tensor.Int8
	}
	return tensor.Uint8
}

// checkBytes ends the running kernel unless x is of bytes, and its zero point, which may be nil, is of the same type.
func checkBytes(x, zero *tensor.Tensor) {
	if !isByte(x.DType()) {
		op.Check(kit.UnsupportedType(x.DType()))
	}
	if zero != nil {
		kit.SameTypes(x, zero)
	}
}

func bytesOf(t *tensor.Tensor) integer.Bytes {
	return integer.Bytes{Data: t.Bytes(), Signed: t.DType() == tensor.Int8}
}

// zeroPoint reads a single byte, or gives zero for nil.
func zeroPoint(zero *tensor.Tensor) int32 {
	switch {
	case zero == nil:
		return 0
	case zero.DType() == tensor.Int8:
		return int32(op.Value[int8](zero))
	case zero.DType() != tensor.Uint8:
		op.Check(fmt.Errorf("want an 8-bit zero point, got %s", zero))
	}
	return int32(op.Value[uint8](zero))
}

func scaleOf(c *op.Call, scale *tensor.Tensor) float32 {
	return op.Value[float32](kit.AsType(c, scale, tensor.Float32))
}

// quantizerOf is unsigned if there is no zero point.
func quantizerOf(c *op.Call, scale, zero *tensor.Tensor) kernels.Quantizer {
	return kernels.Quantizer{Scale: scaleOf(c, scale), Zero: zeroPoint(zero), Signed: zero != nil && zero.DType() == tensor.Int8}
}

// Clip, if it is set, bounds a result before that is quantised, as a Relu does.
type Clip struct {
	Set       bool
	Low, High float32
}

func (b Clip) levels(q kernels.Quantizer) integer.Levels {
	if !b.Set {
		b.Low, b.High = float32(math.Inf(-1)), float32(math.Inf(1))
	}
	return integer.Levels{Quantizer: q, Low: b.Low, High: b.High}
}

// quantize clips and quantises floats.
func (b Clip) quantize(c *op.Call, x, scale, zero *tensor.Tensor) *tensor.Tensor {
	if b.Set {
		x = c.Apply(elementwise.Clip{}, x, tensor.Scalar(b.Low), tensor.Scalar(b.High))
	}
	return c.Apply(Quantize{To: tensor.Uint8}, x, scale, cmp.Or(zero, op.Absent))
}
