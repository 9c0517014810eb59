package kernels

import "math"

// ActivationKind names a function that can be fused into the kernel before it.
type ActivationKind uint8

// The kinds of activation, with what each makes of x.
const (
	ActNone        ActivationKind = iota // x
	ActRelu                              // max(x, 0)
	ActClip                              // min(max(x, Alpha), Beta)
	ActLeakyRelu                         // Alpha*x where x < 0
	ActPRelu                             // Slopes[channel]*x where x < 0
	ActHardSigmoid                       // Alpha*x + Beta, clipped to [0, 1]
	ActHardSwish                         // x times ActHardSigmoid; the usual one has Alpha 1/6 and Beta 1/2
	ActSigmoid                           // 1 / (1 + exp(-x))
	ActTanh                              // tanh(x)
	ActSwish                             // x * sigmoid(x)
	ActGelu                              // x * (1 + erf(x/√2)) / 2
	ActGeluTanh                          // ActGelu, in its approximation by tanh
)

// Activation is an element-wise function. Its zero value changes nothing.
type Activation struct {
	Kind        ActivationKind
	Alpha, Beta float32
	Slopes      []float32 // for ActPRelu, one for each channel (the last axis)
}

// At returns the activation of x, which lies in the given channel. It defines
// what the fast kernels compute, and serves float64 tensors.
func (a *Activation) At(x float64, channel int) float64 {
	alpha, beta := float64(a.Alpha), float64(a.Beta)
	switch a.Kind {
	case ActRelu:
		return max(x, 0)
	case ActClip:
		return min(max(x, alpha), beta)
	case ActLeakyRelu:
		return max(x, 0) + alpha*min(x, 0)
	case ActPRelu:
		return max(x, 0) + float64(a.Slopes[channel])*min(x, 0)
	case ActHardSigmoid:
		return min(max(alpha*x+beta, 0), 1)
	case ActHardSwish:
		return x * min(max(alpha*x+beta, 0), 1)
	case ActSigmoid:
		return 1 / (1 + math.Exp(-x))
	case ActTanh:
		return math.Tanh(x)
	case ActSwish:
		return x / (1 + math.Exp(-x))
	case ActGelu:
		return x * math.Erfc(-x/math.Sqrt2) / 2
	case ActGeluTanh:
		return x * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))) / 2
	default:
		return x
	}
}
