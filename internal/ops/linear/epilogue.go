package linear

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// The optional inputs of MatMul and Conv, which give activation(result + bias + residual). ConvTranspose takes the
// bias too. Both broadcast as in any sum, but only in the shapes below do they cost next to nothing.
const (
	BiasInput     = 2 // one value for each index of the result's last axis
	ResidualInput = 3 // of the result's shape
)

// epilogue is what follows a product or a convolution in the same op.
type epilogue struct {
	bias, residual *tensor.Tensor
	activation     kernels.Activation
	apart          bool // the kernel cannot do it, so finish does
}

// decide works out whether the kernel can do it for a result of that type and shape.
func (e *epilogue) decide(dtype tensor.DType, shape tensor.Shape) {
	channels := kit.DimFromEnd(shape, 1)
	e.apart = e.apart || dtype != tensor.Float32 ||
		e.bias != nil && (e.bias.Len() != channels || kit.DimFromEnd(e.bias.Shape(), 1) != channels || e.bias.Rank() > len(shape)) ||
		e.residual != nil && !e.residual.Shape().Equal(shape) ||
		e.activation.Kind == kernels.ActPRelu && len(e.activation.Slopes) != channels
}

// output allocates the kernel's result, in the residual's place if that is free.
func (e *epilogue) output(c *op.Call, shape tensor.Shape) *tensor.Tensor {
	dtype := c.In(0).DType()
	e.decide(dtype, shape)
	if e.apart || e.residual == nil || e.residual == c.In(0) || e.residual == c.In(1) || e.residual == e.bias {
		return c.Output(0, dtype, shape...)
	}
	return c.OutputOver(0, dtype, shape, ResidualInput)
}

// fused returns the part that the float32 kernel does.
func (e *epilogue) fused() (fused kernels.Epilogue) {
	if e.apart {
		return fused
	}
	if e.bias != nil {
		fused.Bias = op.Values[float32](e.bias)
	}
	if e.residual != nil {
		fused.Residual = op.Values[float32](e.residual)
	}
	fused.Activation = e.activation
	return fused
}

// finish does what the kernel left undone, and returns the output.
func (e *epilogue) finish(c *op.Call, y *tensor.Tensor) *tensor.Tensor {
	if !e.apart {
		return y
	}
	for _, addend := range [...]*tensor.Tensor{e.bias, e.residual} {
		if addend != nil {
			y = c.Apply(elementwise.Binary{Fn: elementwise.Add}, y, addend)
		}
	}
	if channels := kit.DimFromEnd(y.Shape(), 1); e.activation.Kind == kernels.ActPRelu && len(e.activation.Slopes) != channels {
		op.Check(fmt.Errorf("there are %d slopes for %d channels", len(e.activation.Slopes), channels))
	}
	if e.activation.Kind != kernels.ActNone && y.Len() > 0 {
		activateResultFor(y.DType())(e.activation, y)
	}
	c.Set(0, y)
	return y
}

var activateResultFor = kit.ByNumberType(
	activateResult[float32], activateResult[float64],
	activateResult[int8], activateResult[int16], activateResult[int32], activateResult[int64],
	activateResult[uint8], activateResult[uint16], activateResult[uint32], activateResult[uint64],
)

func activateResult[T kit.Number](activation kernels.Activation, y *tensor.Tensor) {
	if y.DType() == tensor.Float32 {
		activation.Apply(op.Values[float32](y), op.Values[float32](y))
		return
	}
	values := op.Values[T](y)
	for i, x := range values {
		values[i] = T(activation.At(float64(x), i%max(len(activation.Slopes), 1)))
	}
}

// inferAddends widens the description of a result by what is added to it.
func inferAddends(result graph.Desc, addends []graph.Desc) []graph.Desc {
	for _, addend := range addends {
		if addend.Value != op.Absent {
			result = kit.InferBroadcast(result.DType, result, addend)
		}
	}
	return kit.One(result)
}
