package ops

import (
	"fmt"
	"math"

	"github.com/gerun/gerun/op"
)

// GateActivation is an activation of a recurrent op, under the name that ONNX gives it.
type GateActivation struct {
	Name        string
	Alpha, Beta float32
}

// unary returns the op that the activation is, or one with no function.
func (a *GateActivation) unary() Unary {
	o := Unary{Alpha: a.Alpha, Beta: a.Beta}
	switch a.Name {
	case "Sigmoid":
		o.Fn = Sigmoid
	case "Tanh":
		o.Fn = Tanh
	case "Relu":
		o.Fn = Relu
	case "LeakyRelu":
		o.Fn = LeakyRelu
	case "HardSigmoid":
		o.Fn = HardSigmoid
	case "ThresholdedRelu":
		o.Fn = ThresholdedRelu
	case "Elu":
		o.Fn = Elu
	case "Softsign":
		o.Fn = Softsign
	case "Softplus":
		o.Fn = Softplus
	}
	return o
}

func (a *GateActivation) apply(dst, src []float32) {
	if o := a.unary(); unaryFns[o.Fn].fast != 0 {
		alpha, beta := o.fastParameters()
		unaryFns[o.Fn].fast.Map(dst, src, float32(alpha), float32(beta))
		return
	}
	for i, x := range src {
		dst[i] = float32(a.at(float64(x)))
	}
}

func (a *GateActivation) at(x float64) float64 {
	switch o, alpha, beta := a.unary(), float64(a.Alpha), float64(a.Beta); {
	case o.Fn != 0:
		return o.at(x)
	case a.Name == "Affine":
		return alpha*x + beta
	case a.Name == "ScaledTanh":
		return alpha * math.Tanh(beta*x)
	default:
		op.Check(fmt.Errorf("activation %q is not supported", a.Name))
		return 0
	}
}
