package kernels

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
	switch a.Kind {
	case ActNone:
		return x
	case ActPRelu:
		return leakyRelu(x, float64(a.Slopes[channel]))
	default:
		return activationFunctions[a.Kind].At(x, float64(a.Alpha), float64(a.Beta))
	}
}

var activationFunctions = [...]Function{
	ActRelu: FnRelu, ActClip: FnClip, ActLeakyRelu: FnLeakyRelu, ActHardSigmoid: FnHardSigmoid, ActHardSwish: FnHardSwish,
	ActSigmoid: FnSigmoid, ActTanh: FnTanh, ActSwish: FnSwish, ActGelu: FnGelu, ActGeluTanh: FnGeluTanh,
}

// Apply sets dst to the activation of src, which may be the same slice. For ActPRelu, src holds whole rows of channels.
func (a *Activation) Apply(dst, src []float32) {
	switch a.Kind {
	case ActNone:
		copy(dst[:len(src)], src)
	case ActPRelu:
		channels := len(a.Slopes)
		OpPRelu.Combine(dst[:len(src)], channels, Operand{Data: src, RowStep: channels, Step: 1}, Operand{Data: a.Slopes, Step: 1})
	default:
		activationFunctions[a.Kind].Map(dst, src, a.Alpha, a.Beta)
	}
}
