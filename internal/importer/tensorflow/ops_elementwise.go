package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/tensor"
)

// The constants that make a SELU normalise itself.
const (
	seluAlpha = 1.6732632423543772
	seluScale = 1.0507009873554805
)

var unaryOps = map[string]elementwise.UnaryFn{
	"Square": elementwise.Square, "Rint": elementwise.Round, "Invert": elementwise.Invert, "PopulationCount": elementwise.PopulationCount,
	"Inv": elementwise.Reciprocal, "Rsqrt": elementwise.Rsqrt, "Expm1": elementwise.Expm1, "Log1p": elementwise.Log1p, "Relu6": elementwise.Relu6,
	"Erfc": elementwise.Erfc, "Erfinv": elementwise.Erfinv, "Ndtri": elementwise.Ndtri, "Lgamma": elementwise.Lgamma, "Digamma": elementwise.Digamma,
	"IsNan": elementwise.IsNaN, "IsInf": elementwise.IsInf, "IsFinite": elementwise.IsFinite, "LogicalNot": elementwise.Not,
}

var binaryOps = map[string]elementwise.BinaryFn{
	"Add": elementwise.Add, "AddV2": elementwise.Add, "BiasAddV1": elementwise.Add, "Sub": elementwise.Sub, "Mul": elementwise.Mul, "Div": elementwise.Div, "RealDiv": elementwise.Div,
	"Maximum": elementwise.Maximum, "Minimum": elementwise.Minimum, "SquaredDifference": elementwise.SquaredDifference, "Atan2": elementwise.Atan2,
	"FloorDiv": elementwise.FloorDiv, "FloorMod": elementwise.FloorMod, "TruncateDiv": elementwise.TruncateDiv, "TruncateMod": elementwise.TruncateMod, "Mod": elementwise.TruncateMod,
	"DivNoNan": elementwise.DivNoNan, "MulNoNan": elementwise.MulNoNan, "Xdivy": elementwise.Xdivy, "Xlogy": elementwise.Xlogy, "Xlog1py": elementwise.Xlog1py,
	"BitwiseAnd": elementwise.BitwiseAnd, "BitwiseOr": elementwise.BitwiseOr, "BitwiseXor": elementwise.BitwiseXor,
	"Less": elementwise.Less, "LessEqual": elementwise.LessEqual, "Greater": elementwise.Greater, "GreaterEqual": elementwise.GreaterEqual,
	"LogicalAnd": elementwise.And, "LogicalOr": elementwise.Or,
}

func init() {
	for name, fn := range unaryOps {
		register(table{name: direct(elementwise.Unary{Fn: fn})})
	}
	for name, fn := range binaryOps {
		register(table{name: direct(elementwise.Binary{Fn: fn})})
	}
	register(table{
		"Elu":  direct(elementwise.Unary{Fn: elementwise.Elu, Alpha: 1}),
		"Selu": direct(elementwise.Unary{Fn: elementwise.Selu, Alpha: seluAlpha, Beta: seluScale}),
		"LeakyRelu": func(n *node) []graph.Port {
			return n.As(elementwise.Unary{Fn: elementwise.LeakyRelu, Alpha: n.Float("alpha", 0.2)})
		},

		"Pow": power, "LeftShift": bitShift(elementwise.LeftShift), "RightShift": bitShift(elementwise.RightShift),
		"Equal": equality(elementwise.Equal), "NotEqual": equality(elementwise.NotEqual), "ApproximateEqual": approximateEqual,
		"AddN": orVariant(lists.VariantSum{}, direct(elementwise.AddN{})), "AccumulateNV2": direct(elementwise.AddN{}, "shape"), "BiasAdd": biasAdd,
		"Select": direct(elementwise.Select{Leading: true}), "SelectV2": direct(elementwise.Select{}), "ClipByValue": clipByValue,
		"CheckNumerics": checkNumerics, "CheckNumericsV2": checkNumerics,
		"Cast": cast, "Bitcast": bitcast, "Bucketize": bucketize,

		"FakeQuantWithMinMaxArgs": func(n *node) []graph.Port {
			return fakeQuant(n, n.Const(tensor.Scalar(n.Float("min", -6))), n.Const(tensor.Scalar(n.Float("max", 6))))
		},
		"FakeQuantWithMinMaxVars": fakeQuantWithVars, "FakeQuantWithMinMaxVarsPerChannel": fakeQuantWithVars,
	})
}

func power(n *node) []graph.Port {
	if n.dtype("T", tensor.Float32).IsInteger() {
		return n.As(elementwise.Binary{Fn: elementwise.NaturalPow})
	}
	return n.As(elementwise.Binary{Fn: elementwise.Pow})
}

// bitShift keeps the number of places within the type's width, as TensorFlow does.
func bitShift(fn elementwise.BinaryFn) mapping {
	return func(n *node) []graph.Port {
		n.Require("T")
		places, most := n.In(1), 8*n.dtype("T", tensor.Int32).Size()-1
		return n.Emit(elementwise.Binary{Fn: fn}, n.In(0), n.Add(elementwise.Clip{}, places, n.Like(0, places), n.Like(float64(most), places)))
	}
}

func equality(fn elementwise.BinaryFn) mapping {
	return func(n *node) []graph.Port {
		if !n.Flag("incompatible_shape_error", true) {
			return n.As(elementwise.LooseEqual{Not: fn == elementwise.NotEqual})
		}
		return n.As(elementwise.Binary{Fn: fn})
	}
}

func approximateEqual(n *node) []graph.Port {
	distance := n.Unary(elementwise.Abs, n.Binary(elementwise.Sub, n.In(0), n.In(1)))
	return []graph.Port{n.BinaryWith(elementwise.LessEqual, distance, float64(n.Float("tolerance", 1e-5)))}
}

func biasAdd(n *node) []graph.Port {
	x, bias := n.In(0), n.In(1)
	if n.layout().channelsFirst {
		bias = n.LineUp(bias, x, 1)
	}
	return n.Emit(elementwise.Binary{Fn: elementwise.Add}, x, bias)
}

// clipByValue is not elementwise.Clip: its bounds broadcast, and the lower one wins when they cross.
func clipByValue(n *node) []graph.Port {
	return n.Emit(elementwise.Binary{Fn: elementwise.Maximum}, n.Binary(elementwise.Minimum, n.In(0), n.In(2)), n.In(1))
}

func checkNumerics(n *node) []graph.Port {
	return n.As(elementwise.CheckNumerics{Message: n.Text("message", "")})
}

var fractionBits = map[tensor.DType]int{tensor.Float64: 52, tensor.Float32: 23, tensor.Float16: 10, tensor.BFloat16: 7}

func cast(n *node) []graph.Port {
	n.Require("DstT")
	x, to := n.In(0), n.dtype("DstT", tensor.Float32)
	if n.Flag("Truncate", false) {
		x = dropFraction(n, x, n.dtype("SrcT", tensor.Float32), to)
	}
	return n.Emit(elementwise.Cast{To: to}, x)
}

// dropFraction clears the bits of x that a narrower float has no room for, so that converting it rounds toward zero.
func dropFraction(n *node, x graph.Port, from, to tensor.DType) graph.Port {
	if from.IsComplex() && to != from || from == tensor.Float64 && to == tensor.Complex64 {
		n.Fail("truncating %s to %s is not supported", from, to)
	}
	dropped := fractionBits[from] - fractionBits[to]
	if !to.IsFloat() || dropped <= 0 {
		return x
	}
	bits := n.Add(elementwise.Bitcast{To: map[int]tensor.DType{2: tensor.Int16, 4: tensor.Int32, 8: tensor.Int64}[from.Size()]}, x)
	return n.Add(elementwise.Bitcast{To: from}, n.BinaryWith(elementwise.BitwiseAnd, bits, float64(int64(-1)<<dropped)))
}

func bitcast(n *node) []graph.Port {
	n.Require("type")
	return n.As(elementwise.Bitcast{To: n.dtype("type", tensor.Float32)})
}

func bucketize(n *node) []graph.Port {
	boundaries := n.Floats("boundaries")
	if !slices.IsSorted(boundaries) {
		return n.Fail("the boundaries are not sorted")
	}
	return n.As(elementwise.Bucketize{Boundaries: boundaries})
}

func fakeQuantWithVars(n *node) []graph.Port { return fakeQuant(n, n.In(1), n.In(2)) }

func fakeQuant(n *node, low, high graph.Port) []graph.Port {
	o := elementwise.FakeQuant{Bits: n.Integer("num_bits", 8), Narrow: n.Flag("narrow_range", false)}
	if o.Bits < 2 || o.Bits > 16 {
		return n.Fail("num_bits is %d, which is not between 2 and 16", o.Bits)
	}
	return n.Emit(o, n.In(0), low, high)
}
