package ops

import (
	"fmt"
	"math"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/op"
)

// GateActivation is an activation of a recurrent op, under the name that ONNX gives it.
type GateActivation struct {
	Name        string
	Alpha, Beta float32
}

func (a *GateActivation) apply(dst, src []float32) {
	fast := kernels.Activation{Alpha: a.Alpha, Beta: a.Beta}
	switch a.Name {
	case "Sigmoid":
		fast.Kind = kernels.ActSigmoid
	case "Tanh":
		fast.Kind = kernels.ActTanh
	case "Relu":
		fast.Kind = kernels.ActRelu
	case "LeakyRelu":
		fast.Kind = kernels.ActLeakyRelu
	case "HardSigmoid":
		fast.Kind = kernels.ActHardSigmoid
	default:
		for i, x := range src {
			dst[i] = float32(a.rare(float64(x)))
		}
		return
	}
	fast.Apply(dst, src)
}

func (a *GateActivation) rare(x float64) float64 {
	alpha, beta := float64(a.Alpha), float64(a.Beta)
	switch a.Name {
	case "Affine":
		return alpha*x + beta
	case "ThresholdedRelu":
		if x <= alpha {
			return 0
		}
		return x
	case "ScaledTanh":
		return alpha * math.Tanh(beta*x)
	case "Elu":
		return max(x, 0) + alpha*math.Expm1(min(x, 0))
	case "Softsign":
		return x / (1 + math.Abs(x))
	case "Softplus":
		return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x)))
	default:
		op.Check(fmt.Errorf("activation %q is not supported", a.Name))
		return 0
	}
}
