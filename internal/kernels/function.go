package kernels

import "math"

// Function is a function of one number that has a fast kernel. Some take the parameters alpha and beta.
type Function uint8

// The functions. Those that are also activations mean the same as their ActivationKind.
const (
	FnNeg Function = iota + 1
	FnAbs
	FnSquare
	FnReciprocal
	FnSqrt
	FnRsqrt
	FnFloor
	FnCeil
	FnRound // halves to even
	FnRelu
	FnClip
	FnLeakyRelu
	FnHardSigmoid
	FnHardSwish
	FnExp
	FnLog
	FnSin
	FnCos
	FnErf
	FnSigmoid
	FnTanh
	FnSwish
	FnGelu
	FnGeluTanh
	FnElu      // beta*x where x > 0, else alpha*(exp(x) - 1)
	FnSoftplus // log(1 + exp(x))
	FnMish     // x * tanh(FnSoftplus)
	functionEnd
)

// definitions says what each kernel computes.
var definitions = [functionEnd]func(x, alpha, beta float64) float64{
	FnNeg:         func(x, _, _ float64) float64 { return -x },
	FnAbs:         func(x, _, _ float64) float64 { return math.Abs(x) },
	FnSquare:      func(x, _, _ float64) float64 { return x * x },
	FnReciprocal:  func(x, _, _ float64) float64 { return 1 / x },
	FnSqrt:        func(x, _, _ float64) float64 { return math.Sqrt(x) },
	FnRsqrt:       func(x, _, _ float64) float64 { return 1 / math.Sqrt(x) },
	FnFloor:       func(x, _, _ float64) float64 { return math.Floor(x) },
	FnCeil:        func(x, _, _ float64) float64 { return math.Ceil(x) },
	FnRound:       func(x, _, _ float64) float64 { return math.RoundToEven(x) },
	FnRelu:        func(x, _, _ float64) float64 { return max(x, 0) },
	FnClip:        func(x, alpha, beta float64) float64 { return min(max(x, alpha), beta) },
	FnLeakyRelu:   func(x, alpha, _ float64) float64 { return leakyRelu(x, alpha) },
	FnHardSigmoid: func(x, alpha, beta float64) float64 { return min(max(alpha*x+beta, 0), 1) },
	FnHardSwish:   func(x, alpha, beta float64) float64 { return x * min(max(alpha*x+beta, 0), 1) },
	FnExp:         func(x, _, _ float64) float64 { return math.Exp(x) },
	FnLog:         func(x, _, _ float64) float64 { return math.Log(x) },
	FnSin:         func(x, _, _ float64) float64 { return math.Sin(x) },
	FnCos:         func(x, _, _ float64) float64 { return math.Cos(x) },
	FnErf:         func(x, _, _ float64) float64 { return math.Erf(x) },
	FnSigmoid:     func(x, _, _ float64) float64 { return logistic(x) },
	FnTanh:        func(x, _, _ float64) float64 { return math.Tanh(x) },
	FnSwish:       func(x, _, _ float64) float64 { return x * logistic(x) },
	FnGelu:        func(x, _, _ float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 },
	FnGeluTanh:    func(x, _, _ float64) float64 { return x * logistic(2*math.Sqrt2/math.SqrtPi*(x+0.044715*x*x*x)) },
	FnElu: func(x, alpha, beta float64) float64 {
		if x > 0 {
			return beta * x
		}
		return alpha * math.Expm1(x)
	},
	FnSoftplus: func(x, _, _ float64) float64 { return softplus(x) },
	FnMish:     func(x, _, _ float64) float64 { return x * math.Tanh(softplus(x)) },
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

func leakyRelu[T float32 | float64](x, slope T) T {
	if x < 0 {
		return slope * x
	}
	return x
}

// At returns the function of x. It defines what Map computes, and serves float64 tensors.
func (f Function) At(x, alpha, beta float64) float64 { return definitions[f](x, alpha, beta) }

// Map sets dst to the function of src, which may be the same slice.
func (f Function) Map(dst, src []float32, alpha, beta float32) {
	for dst = dst[:len(src)]; len(src) > 0; {
		n := min(len(src), LongestCall)
		if !f.isAccurateFor(src[:n]) || !mapVector(f, dst, src[:n], alpha, beta) {
			f.mapGo(dst, src[:n], alpha, beta)
		}
		dst, src = dst[n:], src[n:]
	}
}

// LongestCall is how many elements to give an element-wise kernel at once, since assembly cannot be preempted.
const LongestCall = 1 << 16

const widestAngle = 1 << 15

// isAccurateFor reports whether the vector kernel is accurate for all of xs.
func (f Function) isAccurateFor(xs []float32) bool {
	return f != FnSin && f != FnCos || Max(xs) <= widestAngle && Min(xs) >= -widestAngle
}

func (f Function) mapGo(dst, src []float32, alpha, beta float32) {
	define := definitions[f]
	for i, x := range src {
		dst[i] = float32(define(float64(x), float64(alpha), float64(beta)))
	}
}
