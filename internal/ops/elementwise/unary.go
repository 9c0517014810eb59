package elementwise

import (
	"math"
	"math/cmplx"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
	"gonum.org/v1/gonum/mathext"
)

// UnaryFn is a function of one element, x.
type UnaryFn uint8

// The functions of one element. Alpha and Beta are those of the Unary.
const (
	Neg UnaryFn = iota + 1 // this and all down to Round also take integers
	Abs
	Sign
	Square
	Relu
	Relu6
	Floor
	Ceil
	Round // halves to even

	Invert          // flips an integer's bits
	PopulationCount // counts an integer's set bits, as a uint8

	Reciprocal
	Sqrt
	Rsqrt
	Exp
	Expm1
	Log
	Log1p
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Tanh
	Asinh
	Acosh
	Atanh
	Erf
	Erfc
	Erfinv
	Ndtri // the quantile of the standard normal distribution
	Lgamma
	Digamma

	Sigmoid
	Swish // x * Sigmoid
	Gelu
	GeluTanh // Gelu, in its approximation by tanh
	Softplus
	Softsign
	Mish
	LeakyRelu       // Alpha*x where x < 0
	Elu             // Alpha*(exp(x) - 1) where x < 0
	Selu            // Beta times Elu
	Celu            // Alpha*(exp(x/Alpha) - 1) where x < 0
	HardSigmoid     // Alpha*x + Beta, clipped to [0, 1]
	HardSwish       // x times x/6 + 1/2 clipped to [0, 1]
	ThresholdedRelu // x where x > Alpha, else 0
	Shrink          // 0 where |x| <= Alpha, else x moved toward zero by Beta

	IsNaN // this and all below give bools
	IsInf
	IsFinite
	Not
	unaryEnd
)

// unaryFns defines each function on floats, by a fast kernel or else by real, and on complex numbers if it takes them.
var unaryFns = [unaryEnd]struct {
	name       string
	fast       kernels.Function
	activation kernels.ActivationKind
	real       func(x float64) float64
	complex    func(x complex128) complex128
}{
	Neg:    {name: "Neg", fast: kernels.FnNeg, complex: func(x complex128) complex128 { return -x }},
	Abs:    {name: "Abs", fast: kernels.FnAbs},
	Sign:   {name: "Sign", real: signOf[float64], complex: func(x complex128) complex128 { return unlessZero(x, x/complex(cmplx.Abs(x), 0)) }},
	Square: {name: "Square", fast: kernels.FnSquare, complex: func(x complex128) complex128 { return x * x }},
	Relu:   {name: "Relu", fast: kernels.FnRelu, activation: kernels.ActRelu},
	Relu6:  {name: "Relu6", fast: kernels.FnClip, activation: kernels.ActClip},
	Floor:  {name: "Floor", fast: kernels.FnFloor},
	Ceil:   {name: "Ceil", fast: kernels.FnCeil},
	Round:  {name: "Round", fast: kernels.FnRound},

	Invert: {name: "Invert"}, PopulationCount: {name: "PopulationCount"},

	Reciprocal: {name: "Reciprocal", fast: kernels.FnReciprocal, complex: func(x complex128) complex128 { return 1 / x }},
	Sqrt:       {name: "Sqrt", fast: kernels.FnSqrt, complex: cmplx.Sqrt},
	Rsqrt:      {name: "Rsqrt", fast: kernels.FnRsqrt, complex: func(x complex128) complex128 { return 1 / cmplx.Sqrt(x) }},
	Exp:        {name: "Exp", fast: kernels.FnExp, complex: cmplx.Exp},
	Expm1:      {name: "Expm1", real: math.Expm1, complex: func(x complex128) complex128 { return cmplx.Exp(x) - 1 }},
	Log:        {name: "Log", fast: kernels.FnLog, complex: cmplx.Log},
	Log1p:      {name: "Log1p", real: math.Log1p, complex: func(x complex128) complex128 { return cmplx.Log(1 + x) }},
	Sin:        {name: "Sin", fast: kernels.FnSin, complex: cmplx.Sin},
	Cos:        {name: "Cos", fast: kernels.FnCos, complex: cmplx.Cos},
	Tan:        {name: "Tan", real: math.Tan, complex: cmplx.Tan},
	Asin:       {name: "Asin", real: math.Asin, complex: cmplx.Asin},
	Acos:       {name: "Acos", real: math.Acos, complex: cmplx.Acos},
	Atan:       {name: "Atan", real: math.Atan, complex: cmplx.Atan},
	Sinh:       {name: "Sinh", real: math.Sinh, complex: cmplx.Sinh},
	Cosh:       {name: "Cosh", real: math.Cosh, complex: cmplx.Cosh},
	Tanh:       {name: "Tanh", fast: kernels.FnTanh, activation: kernels.ActTanh, complex: cmplx.Tanh},
	Asinh:      {name: "Asinh", real: math.Asinh, complex: cmplx.Asinh},
	Acosh:      {name: "Acosh", real: math.Acosh, complex: cmplx.Acosh},
	Atanh:      {name: "Atanh", real: math.Atanh, complex: cmplx.Atanh},
	Erf:        {name: "Erf", fast: kernels.FnErf},
	Erfc:       {name: "Erfc", real: math.Erfc},
	Erfinv:     {name: "Erfinv", real: math.Erfinv},
	Ndtri:      {name: "Ndtri", real: normalQuantile},
	Lgamma:     {name: "Lgamma", real: logGamma},
	Digamma:    {name: "Digamma", real: digamma},

	Sigmoid:     {name: "Sigmoid", fast: kernels.FnSigmoid, activation: kernels.ActSigmoid, complex: func(x complex128) complex128 { return 1 / (1 + cmplx.Exp(-x)) }},
	Swish:       {name: "Swish", fast: kernels.FnSwish, activation: kernels.ActSwish},
	Gelu:        {name: "Gelu", fast: kernels.FnGelu, activation: kernels.ActGelu},
	GeluTanh:    {name: "GeluTanh", fast: kernels.FnGeluTanh, activation: kernels.ActGeluTanh},
	Softplus:    {name: "Softplus", fast: kernels.FnSoftplus},
	Softsign:    {name: "Softsign", real: func(x float64) float64 { return x / (1 + math.Abs(x)) }},
	Mish:        {name: "Mish", fast: kernels.FnMish},
	LeakyRelu:   {name: "LeakyRelu", fast: kernels.FnLeakyRelu, activation: kernels.ActLeakyRelu},
	Elu:         {name: "Elu", fast: kernels.FnElu},
	Selu:        {name: "Selu", fast: kernels.FnElu},
	HardSigmoid: {name: "HardSigmoid", fast: kernels.FnHardSigmoid, activation: kernels.ActHardSigmoid},
	HardSwish:   {name: "HardSwish", fast: kernels.FnHardSwish, activation: kernels.ActHardSwish},

	Celu: {name: "Celu"}, ThresholdedRelu: {name: "ThresholdedRelu"}, Shrink: {name: "Shrink"},
	IsNaN: {name: "IsNaN"}, IsInf: {name: "IsInf"}, IsFinite: {name: "IsFinite"}, Not: {name: "Not"},
}

func (f UnaryFn) String() string { return unaryFns[f].name }

func logGamma(x float64) float64 {
	if math.IsInf(x, -1) {
		return math.Inf(1)
	}
	y, _ := math.Lgamma(x)
	return y
}

func normalQuantile(p float64) float64 {
	if p >= 0 && p <= 1 {
		return mathext.NormalQuantile(p)
	}
	return math.NaN()
}

func digamma(x float64) float64 {
	if x <= 0 && x == math.Floor(x) {
		return math.NaN()
	}
	return mathext.Digamma(x)
}

// Unary applies a function to each element of x.
type Unary struct {
	Fn          UnaryFn
	Alpha, Beta float32
}

func (o Unary) Spec() graph.Spec {
	return graph.Spec{Name: o.Fn.String(), Inputs: 1, Outputs: 1, Widen: true}
}

func (o Unary) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(in[0].As(o.resultType(in[0].DType)))
}

func (o Unary) resultType(dtype tensor.DType) tensor.DType {
	switch {
	case o.Fn >= IsNaN:
		return tensor.Bool
	case o.Fn == PopulationCount:
		return tensor.Uint8
	default:
		return dtype
	}
}

// Activation returns the op in the form that a product or a convolution can apply itself, if it has one.
func (o Unary) Activation() (kernels.Activation, bool) {
	kind := unaryFns[o.Fn].activation
	alpha, beta := o.fastParameters()
	return kernels.Activation{Kind: kind, Alpha: float32(alpha), Beta: float32(beta)}, kind != kernels.ActNone
}

// fastParameters returns the alpha and beta of the function's fast kernel.
func (o Unary) fastParameters() (alpha, beta float64) {
	alpha, beta = float64(o.Alpha), float64(o.Beta)
	switch o.Fn {
	case Relu6:
		return 0, 6
	case HardSwish:
		return 1.0 / 6, 0.5
	case Elu:
		return alpha, 1
	case Selu:
		return alpha * beta, beta
	default:
		return alpha, beta
	}
}

func (o Unary) Run(c *op.Call) error {
	x := c.In(0)
	kernel, cost := o.Fn.kernel(x.DType())
	if kernel == nil {
		return kit.UnsupportedType(x.DType())
	}
	o.run(c, kernel, cost, c.OutputOver(0, o.resultType(x.DType()), x.Shape(), 0), x)
	return nil
}

// run fills the result, at a cost for each 16 elements.
func (o Unary) run(c *op.Call, kernel unaryKernel, cost int, result, x *tensor.Tensor) {
	if n := x.Len(); c.Small(n / 16 * cost) {
		kernel(o, result, x, 0, n)
	} else {
		c.Parallel((n+15)/16, cost, func(lo, hi int) { kernel(o, result, x, 16*lo, min(16*hi, n)) })
	}
}
