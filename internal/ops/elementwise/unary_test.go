package elementwise_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops/elementwise"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func unaryCase(fn elementwise.UnaryFn, x, want *tensor.Tensor) Case {
	return Case{Name: fmt.Sprint(fn, " ", x.DType()), Op: elementwise.Unary{Fn: fn, Alpha: 0.25, Beta: 0.4}, In: Tensors{x}, Want: Tensors{want}}
}

func TestUnaryOnFloats(t *testing.T) {
	nan := NaN
	x := Float32s(-2, 0.5, nan)
	var cases []Case
	for fn, want := range map[elementwise.UnaryFn][2]float32{
		elementwise.Neg: {2, -0.5}, elementwise.Abs: {2, 0.5}, elementwise.Sign: {-1, 1}, elementwise.Square: {4, 0.25}, elementwise.Relu: {0, 0.5}, elementwise.Relu6: {0, 0.5},
		elementwise.Floor: {-2, 0}, elementwise.Ceil: {-2, 1}, elementwise.Round: {-2, 0}, elementwise.Reciprocal: {-0.5, 2}, elementwise.Sqrt: {nan, 0.707107}, elementwise.Rsqrt: {nan, 1.414214},
		elementwise.Exp: {0.135335, 1.648721}, elementwise.Expm1: {-0.864665, 0.648721}, elementwise.Log: {nan, -0.693147}, elementwise.Log1p: {nan, 0.405465},
		elementwise.Sin: {-0.909297, 0.479426}, elementwise.Cos: {-0.416147, 0.877583}, elementwise.Tan: {2.18504, 0.546302},
		elementwise.Asin: {nan, 0.523599}, elementwise.Acos: {nan, 1.047198}, elementwise.Atan: {-1.107149, 0.463648},
		elementwise.Sinh: {-3.62686, 0.521095}, elementwise.Cosh: {3.762196, 1.127626}, elementwise.Tanh: {-0.964028, 0.462117},
		elementwise.Asinh: {-1.443635, 0.481212}, elementwise.Acosh: {nan, nan}, elementwise.Atanh: {nan, 0.549306},
		elementwise.Erf: {-0.995322, 0.5205}, elementwise.Erfc: {1.995322, 0.4795}, elementwise.Erfinv: {nan, 0.476936}, elementwise.Ndtri: {nan, 0},
		elementwise.Lgamma: {Inf, 0.572365}, elementwise.Digamma: {nan, -1.96351},
		elementwise.Sigmoid: {0.119203, 0.622459}, elementwise.Swish: {-0.238406, 0.31123}, elementwise.Gelu: {-0.0455, 0.345731}, elementwise.GeluTanh: {-0.045402, 0.345714},
		elementwise.Softplus: {0.126928, 0.974077}, elementwise.Softsign: {-0.666667, 0.333333}, elementwise.Mish: {-0.252501, 0.375245},
		elementwise.LeakyRelu: {-0.5, 0.5}, elementwise.Elu: {-0.216166, 0.5}, elementwise.Selu: {-0.086466, 0.2}, elementwise.Celu: {-0.249916, 0.5},
		elementwise.HardSigmoid: {0, 0.525}, elementwise.HardSwish: {-0.333333, 0.291667},
	} {
		y := Float32s(want[0], want[1], nan)
		cases = append(cases, unaryCase(fn, x, y), unaryCase(fn, ConvertedTo(tensor.Float64, x), ConvertedTo(tensor.Float64, y)))
		if activation, ok := (elementwise.Unary{Fn: fn, Alpha: 0.25, Beta: 0.4}).Activation(); ok {
			Equal(t, Float32s(float32(activation.At(-2, 0)), float32(activation.At(0.5, 0)), nan), y)
		}
	}
	special, many := Float32s(1, nan, -Inf), func(v float32) *tensor.Tensor { return Float32s(slices.Repeat([]float32{v}, 70_001)...) }
	Run(t, append(cases,
		unaryCase(elementwise.ThresholdedRelu, Float32s(0.25, 0.5, nan), Float32s(0, 0.5, 0)),
		unaryCase(elementwise.Shrink, Float32s(-2, 0.2, 0.5), Float32s(-1.6, 0, 0.1)),
		unaryCase(elementwise.IsNaN, special, Bools(false, true, false)),
		unaryCase(elementwise.IsInf, ConvertedTo(tensor.Float16, special), Bools(false, false, true)),
		unaryCase(elementwise.IsFinite, special, Bools(true, false, false)),
		unaryCase(elementwise.Sin, Float32s(1e10), Float32s(-0.487506)),
		unaryCase(elementwise.Exp, many(1), many(math.E)),
		unaryCase(elementwise.Exp, Float32s(), Float32s()),
	))
}

func TestUnaryOnOtherTypes(t *testing.T) {
	bytes := tensor.Vector[int8]
	x := bytes(-3, 0, 9)
	Run(t, []Case{
		unaryCase(elementwise.Neg, x, bytes(3, 0, -9)),
		unaryCase(elementwise.Abs, x, bytes(3, 0, 9)),
		unaryCase(elementwise.Sign, x, bytes(-1, 0, 1)),
		unaryCase(elementwise.Square, x, bytes(9, 0, 81)),
		unaryCase(elementwise.Relu, x, bytes(0, 0, 9)),
		unaryCase(elementwise.Relu6, x, bytes(0, 0, 6)),
		unaryCase(elementwise.Round, x, x),
		unaryCase(elementwise.Invert, x, bytes(2, -1, -10)),
		unaryCase(elementwise.PopulationCount, x, tensor.Vector[uint8](7, 0, 2)),
		unaryCase(elementwise.Not, Bools(true, false), Bools(false, true)),
		unaryCase(elementwise.Exp, Scalar[complex64](math.Pi*1i), Scalar[complex64](-1)),
		unaryCase(elementwise.Sign, tensor.Vector(3+4i, 0), tensor.Vector(0.6+0.8i, 0)),
		{Name: "root of integers", Op: elementwise.Unary{Fn: elementwise.Sqrt}, In: Tensors{x}, Err: "int8 is not supported"},
		{Name: "not of floats", Op: elementwise.Unary{Fn: elementwise.Not}, In: Tensors{Float32s(1)}, Err: "float32 is not supported"},
	})
}

func TestSelectAndClip(t *testing.T) {
	a, b, x := I32(Shape{2, 2}, 1, 2, 3, 4), I32(Shape{2, 2}, 5, 6, 7, 8), Float32s(-5, 1, 5, NaN)
	two, four := Scalar[float32](2), Scalar[float32](4)
	Run(t, []Case{
		{Name: "columns", Op: elementwise.Select{}, In: Tensors{Bools(true, false), a, b}, Want: Tensors{I32(Shape{2, 2}, 1, 6, 3, 8)}},
		{Name: "rows", Op: elementwise.Select{Leading: true}, In: Tensors{Bools(true, false), a, b}, Want: Tensors{I32(Shape{2, 2}, 1, 2, 7, 8)}},
		{Name: "text", Op: elementwise.Select{}, In: Tensors{Bools(true, false), Scalar("a"), Scalar("b")}, Want: Tensors{tensor.Vector("a", "b")}},
		{Name: "too few rows", Op: elementwise.Select{Leading: true}, In: Tensors{Bools(true), a, b}, Err: "starts with the condition's"},
		{Name: "no condition", Op: elementwise.Select{}, In: Tensors{a, a, b}, Err: "want bools"},
		{Name: "both", Op: elementwise.Clip{}, In: Tensors{x, two, four}, Want: Tensors{Float32s(2, 2, 4, NaN)}},
		{Name: "only high", Op: elementwise.Clip{}, In: Tensors{x, op.Absent, two}, Want: Tensors{Float32s(-5, 1, 2, NaN)}},
		{Name: "neither", Op: elementwise.Clip{}, In: Tensors{x}, Want: Tensors{x}},
		{Name: "crossed", Op: elementwise.Clip{}, In: Tensors{x, four, two}, Want: Tensors{Float32s(2, 2, 2, NaN)}},
		{Name: "integers", Op: elementwise.Clip{}, In: Tensors{a, Scalar[int32](2), Scalar[int32](3)}, Want: Tensors{I32(Shape{2, 2}, 2, 2, 3, 3)}},
		{Name: "many bounds", Op: elementwise.Clip{}, In: Tensors{x, x}, Err: "single values"},
	})
}

func TestChecksAndLevels(t *testing.T) {
	x := Float32s(-2, -0.3, 0.26, 0.5, 9)
	Run(t, []Case{
		{Name: "equal", Op: elementwise.LooseEqual{}, In: Tensors{Float32s(1, 2), Float32s(2)}, Want: Tensors{Bools(false, true)}},
		{Name: "other shapes", Op: elementwise.LooseEqual{Not: true}, In: Tensors{Float32s(1, 2), x}, Want: Tensors{Scalar(true)}},
		{Name: "finite", Op: elementwise.CheckNumerics{}, In: Tensors{x}, Want: Tensors{x}},
		{Name: "not finite", Op: elementwise.CheckNumerics{Message: "loss"}, In: Tensors{Float32s(NaN, Inf)}, Err: "loss: the tensor had Inf and NaN"},
		{Name: "buckets", Op: elementwise.Bucketize{Boundaries: []float32{0, 1, 5}}, In: Tensors{Float32s(NaN, -1, 0, 1, 6)}, Want: Tensors{I32(Shape{5}, 3, 0, 1, 2, 3)}},
		{Name: "levels", Op: elementwise.FakeQuant{Bits: 3, Narrow: true}, In: Tensors{x, Float32s(-1), Float32s(2)}, Want: Tensors{Float32s(-1, -0.5, 0.5, 0.5, 2)}},
		{Name: "channels", Op: elementwise.FakeQuant{Bits: 2}, In: Tensors{Float32s(1.4, 1.4), Float32s(0, 0), Float32s(3, 0)}, Want: Tensors{Float32s(1, 0)}},
		{Name: "bad bounds", Op: elementwise.FakeQuant{Bits: 2}, In: Tensors{x, Float32s(0, 0), Float32s(3, 3)}, Err: "one for each channel"},
	})
}
