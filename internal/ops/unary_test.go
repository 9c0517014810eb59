package ops_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func unaryCase(fn ops.UnaryFn, x, want *tensor.Tensor) opstest.Case {
	return opstest.Case{Name: fmt.Sprint(fn, " ", x.DType()), Op: ops.Unary{Fn: fn, Alpha: 0.25, Beta: 0.4}, In: list{x}, Want: list{want}}
}

func TestUnaryOnFloats(t *testing.T) {
	nan := notANumber
	x := floats32(-2, 0.5, nan)
	var cases []opstest.Case
	for fn, want := range map[ops.UnaryFn][2]float32{
		ops.Neg: {2, -0.5}, ops.Abs: {2, 0.5}, ops.Sign: {-1, 1}, ops.Square: {4, 0.25}, ops.Relu: {0, 0.5}, ops.Relu6: {0, 0.5},
		ops.Floor: {-2, 0}, ops.Ceil: {-2, 1}, ops.Round: {-2, 0}, ops.Reciprocal: {-0.5, 2}, ops.Sqrt: {nan, 0.707107}, ops.Rsqrt: {nan, 1.414214},
		ops.Exp: {0.135335, 1.648721}, ops.Expm1: {-0.864665, 0.648721}, ops.Log: {nan, -0.693147}, ops.Log1p: {nan, 0.405465},
		ops.Sin: {-0.909297, 0.479426}, ops.Cos: {-0.416147, 0.877583}, ops.Tan: {2.18504, 0.546302},
		ops.Asin: {nan, 0.523599}, ops.Acos: {nan, 1.047198}, ops.Atan: {-1.107149, 0.463648},
		ops.Sinh: {-3.62686, 0.521095}, ops.Cosh: {3.762196, 1.127626}, ops.Tanh: {-0.964028, 0.462117},
		ops.Asinh: {-1.443635, 0.481212}, ops.Acosh: {nan, nan}, ops.Atanh: {nan, 0.549306},
		ops.Erf: {-0.995322, 0.5205}, ops.Erfc: {1.995322, 0.4795}, ops.Erfinv: {nan, 0.476936}, ops.Ndtri: {nan, 0},
		ops.Lgamma: {infinite, 0.572365}, ops.Digamma: {nan, -1.96351},
		ops.Sigmoid: {0.119203, 0.622459}, ops.Swish: {-0.238406, 0.31123}, ops.Gelu: {-0.0455, 0.345731}, ops.GeluTanh: {-0.045402, 0.345714},
		ops.Softplus: {0.126928, 0.974077}, ops.Softsign: {-0.666667, 0.333333}, ops.Mish: {-0.252501, 0.375245},
		ops.LeakyRelu: {-0.5, 0.5}, ops.Elu: {-0.216166, 0.5}, ops.Selu: {-0.086466, 0.2}, ops.Celu: {-0.249916, 0.5},
		ops.HardSigmoid: {0, 0.525}, ops.HardSwish: {-0.333333, 0.291667},
	} {
		y := floats32(want[0], want[1], nan)
		cases = append(cases, unaryCase(fn, x, y), unaryCase(fn, convertedTo(tensor.Float64, x), convertedTo(tensor.Float64, y)))
		if activation, ok := (ops.Unary{Fn: fn, Alpha: 0.25, Beta: 0.4}).Activation(); ok {
			opstest.Equal(t, floats32(float32(activation.At(-2, 0)), float32(activation.At(0.5, 0)), nan), y)
		}
	}
	special, many := floats32(1, nan, -infinite), func(v float32) *tensor.Tensor { return floats32(slices.Repeat([]float32{v}, 70_001)...) }
	opstest.Run(t, append(cases,
		unaryCase(ops.ThresholdedRelu, floats32(0.25, 0.5, nan), floats32(0, 0.5, 0)),
		unaryCase(ops.Shrink, floats32(-2, 0.2, 0.5), floats32(-1.6, 0, 0.1)),
		unaryCase(ops.IsNaN, special, truths(false, true, false)),
		unaryCase(ops.IsInf, convertedTo(tensor.Float16, special), truths(false, false, true)),
		unaryCase(ops.IsFinite, special, truths(true, false, false)),
		unaryCase(ops.Sin, floats32(1e10), floats32(-0.487506)),
		unaryCase(ops.Exp, many(1), many(math.E)),
		unaryCase(ops.Exp, floats32(), floats32()),
	))
}

func TestUnaryOnOtherTypes(t *testing.T) {
	bytes := tensor.Vector[int8]
	x := bytes(-3, 0, 9)
	opstest.Run(t, []opstest.Case{
		unaryCase(ops.Neg, x, bytes(3, 0, -9)),
		unaryCase(ops.Abs, x, bytes(3, 0, 9)),
		unaryCase(ops.Sign, x, bytes(-1, 0, 1)),
		unaryCase(ops.Square, x, bytes(9, 0, 81)),
		unaryCase(ops.Relu, x, bytes(0, 0, 9)),
		unaryCase(ops.Relu6, x, bytes(0, 0, 6)),
		unaryCase(ops.Round, x, x),
		unaryCase(ops.Invert, x, bytes(2, -1, -10)),
		unaryCase(ops.PopulationCount, x, tensor.Vector[uint8](7, 0, 2)),
		unaryCase(ops.Not, truths(true, false), truths(false, true)),
		unaryCase(ops.Exp, scalar[complex64](math.Pi*1i), scalar[complex64](-1)),
		unaryCase(ops.Sign, tensor.Vector(3+4i, 0), tensor.Vector(0.6+0.8i, 0)),
		{Name: "root of integers", Op: ops.Unary{Fn: ops.Sqrt}, In: list{x}, Err: "int8 is not supported"},
		{Name: "not of floats", Op: ops.Unary{Fn: ops.Not}, In: list{floats32(1)}, Err: "float32 is not supported"},
	})
}

func TestSelectAndClip(t *testing.T) {
	a, b, x := i32(shape{2, 2}, 1, 2, 3, 4), i32(shape{2, 2}, 5, 6, 7, 8), floats32(-5, 1, 5, notANumber)
	two, four := scalar[float32](2), scalar[float32](4)
	opstest.Run(t, []opstest.Case{
		{Name: "columns", Op: ops.Select{}, In: list{truths(true, false), a, b}, Want: list{i32(shape{2, 2}, 1, 6, 3, 8)}},
		{Name: "rows", Op: ops.Select{Leading: true}, In: list{truths(true, false), a, b}, Want: list{i32(shape{2, 2}, 1, 2, 7, 8)}},
		{Name: "text", Op: ops.Select{}, In: list{truths(true, false), scalar("a"), scalar("b")}, Want: list{tensor.Vector("a", "b")}},
		{Name: "too few rows", Op: ops.Select{Leading: true}, In: list{truths(true), a, b}, Err: "starts with the condition's"},
		{Name: "no condition", Op: ops.Select{}, In: list{a, a, b}, Err: "want bools"},
		{Name: "both", Op: ops.Clip{}, In: list{x, two, four}, Want: list{floats32(2, 2, 4, notANumber)}},
		{Name: "only high", Op: ops.Clip{}, In: list{x, op.Absent, two}, Want: list{floats32(-5, 1, 2, notANumber)}},
		{Name: "neither", Op: ops.Clip{}, In: list{x}, Want: list{x}},
		{Name: "crossed", Op: ops.Clip{}, In: list{x, four, two}, Want: list{floats32(2, 2, 2, notANumber)}},
		{Name: "integers", Op: ops.Clip{}, In: list{a, scalar[int32](2), scalar[int32](3)}, Want: list{i32(shape{2, 2}, 2, 2, 3, 3)}},
		{Name: "many bounds", Op: ops.Clip{}, In: list{x, x}, Err: "single values"},
	})
}

func TestChecksAndLevels(t *testing.T) {
	x := floats32(-2, -0.3, 0.26, 0.5, 9)
	opstest.Run(t, []opstest.Case{
		{Name: "equal", Op: ops.LooseEqual{}, In: list{floats32(1, 2), floats32(2)}, Want: list{truths(false, true)}},
		{Name: "other shapes", Op: ops.LooseEqual{Not: true}, In: list{floats32(1, 2), x}, Want: list{scalar(true)}},
		{Name: "finite", Op: ops.CheckNumerics{}, In: list{x}, Want: list{x}},
		{Name: "not finite", Op: ops.CheckNumerics{Message: "loss"}, In: list{floats32(notANumber, infinite)}, Err: "loss: the tensor had Inf and NaN"},
		{Name: "buckets", Op: ops.Bucketize{Boundaries: []float32{0, 1, 5}}, In: list{floats32(notANumber, -1, 0, 1, 6)}, Want: list{i32(shape{5}, 3, 0, 1, 2, 3)}},
		{Name: "levels", Op: ops.FakeQuant{Bits: 3, Narrow: true}, In: list{x, floats32(-1), floats32(2)}, Want: list{floats32(-1, -0.5, 0.5, 0.5, 2)}},
		{Name: "channels", Op: ops.FakeQuant{Bits: 2}, In: list{floats32(1.4, 1.4), floats32(0, 0), floats32(3, 0)}, Want: list{floats32(1, 0)}},
		{Name: "bad bounds", Op: ops.FakeQuant{Bits: 2}, In: list{x, floats32(0, 0), floats32(3, 3)}, Err: "one for each channel"},
	})
}
