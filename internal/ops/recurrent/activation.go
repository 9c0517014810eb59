package recurrent

import (
	"fmt"
	"math"

	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/op"
)

// GateActivation is an activation of a recurrent op, under the name that ONNX gives it.
type GateActivation struct {
	Name        string
	Alpha, Beta float32
}

// unary returns the op that the activation is, or one with no function.
func (a *GateActivation) unary() elementwise.Unary {
	o := elementwise.Unary{Alpha: a.Alpha, Beta: a.Beta}
	switch a.Name {
	case "Sigmoid":
		o.Fn = elementwise.Sigmoid
	case "Tanh":
		o.Fn = elementwise.Tanh
	case "Relu":
		o.Fn = elementwise.Relu
	case "LeakyRelu":
		o.Fn = elementwise.LeakyRelu
	case "HardSigmoid":
		o.Fn = elementwise.HardSigmoid
	case "ThresholdedRelu":
		o.Fn = elementwise.ThresholdedRelu
	case "Elu":
		o.Fn = elementwise.Elu
	case "Softsign":
		o.Fn = elementwise.Softsign
	case "Softplus":
		o.Fn = elementwise.Softplus
	}
	return o
}

func (a *GateActivation) apply(dst, src []float32) {
	if o := a.unary(); o.Fn != 0 {
		o.Map(dst, src)
		return
	}
	for i, x := range src {
		dst[i] = float32(a.at(float64(x)))
	}
}

func (a *GateActivation) at(x float64) float64 {
	switch o, alpha, beta := a.unary(), float64(a.Alpha), float64(a.Beta); {
	case o.Fn != 0:
		return o.At(x)
	case a.Name == "Affine":
		return alpha*x + beta
	case a.Name == "ScaledTanh":
		return alpha * math.Tanh(beta*x)
	default:
		op.Check(fmt.Errorf("activation %q is not supported", a.Name))
		return 0
	}
}
