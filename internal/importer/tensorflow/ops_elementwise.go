package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

// The constants that make a SELU normalise itself.
const (
	seluAlpha = 1.6732632423543772
	seluScale = 1.0507009873554805
)

var unaryOps = map[string]ops.UnaryFn{
	"Square": ops.Square, "Rint": ops.Round, "Invert": ops.Invert, "PopulationCount": ops.PopulationCount,
	"Inv": ops.Reciprocal, "Rsqrt": ops.Rsqrt, "Expm1": ops.Expm1, "Log1p": ops.Log1p, "Relu6": ops.Relu6,
	"Erfc": ops.Erfc, "Erfinv": ops.Erfinv, "Ndtri": ops.Ndtri, "Lgamma": ops.Lgamma, "Digamma": ops.Digamma,
	"IsNan": ops.IsNaN, "IsInf": ops.IsInf, "IsFinite": ops.IsFinite, "LogicalNot": ops.Not,
}

var binaryOps = map[string]ops.BinaryFn{
	"Add": ops.Add, "AddV2": ops.Add, "BiasAddV1": ops.Add, "Sub": ops.Sub, "Mul": ops.Mul, "Div": ops.Div, "RealDiv": ops.Div,
	"Maximum": ops.Maximum, "Minimum": ops.Minimum, "SquaredDifference": ops.SquaredDifference, "Atan2": ops.Atan2,
	"FloorDiv": ops.FloorDiv, "FloorMod": ops.FloorMod, "TruncateDiv": ops.TruncateDiv, "TruncateMod": ops.TruncateMod, "Mod": ops.TruncateMod,
	"DivNoNan": ops.DivNoNan, "MulNoNan": ops.MulNoNan, "Xdivy": ops.Xdivy, "Xlogy": ops.Xlogy, "Xlog1py": ops.Xlog1py,
	"BitwiseAnd": ops.BitwiseAnd, "BitwiseOr": ops.BitwiseOr, "BitwiseXor": ops.BitwiseXor,
	"Less": ops.Less, "LessEqual": ops.LessEqual, "Greater": ops.Greater, "GreaterEqual": ops.GreaterEqual,
	"LogicalAnd": ops.And, "LogicalOr": ops.Or,
}

func init() {
	for name, fn := range unaryOps {
		register(table{name: direct(ops.Unary{Fn: fn})})
	}
	for name, fn := range binaryOps {
		register(table{name: direct(ops.Binary{Fn: fn})})
	}
	register(table{
		"Elu":       direct(ops.Unary{Fn: ops.Elu, Alpha: 1}),
		"Selu":      direct(ops.Unary{Fn: ops.Selu, Alpha: seluAlpha, Beta: seluScale}),
		"LeakyRelu": func(n *node) []graph.Port { return n.As(ops.Unary{Fn: ops.LeakyRelu, Alpha: n.Float("alpha", 0.2)}) },

		"Pow": power, "LeftShift": bitShift(ops.LeftShift), "RightShift": bitShift(ops.RightShift),
		"Equal": equality(ops.Equal), "NotEqual": equality(ops.NotEqual), "ApproximateEqual": approximateEqual,
		"AddN": orVariant(ops.VariantSum{}, direct(ops.AddN{})), "AccumulateNV2": direct(ops.AddN{}, "shape"), "BiasAdd": biasAdd,
		"Select": direct(ops.Select{Leading: true}), "SelectV2": direct(ops.Select{}), "ClipByValue": clipByValue,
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
		return n.As(ops.Binary{Fn: ops.NaturalPow})
	}
	return n.As(ops.Binary{Fn: ops.Pow})
}

// bitShift keeps the number of places within the type's width, as TensorFlow does.
func bitShift(fn ops.BinaryFn) mapping {
	return func(n *node) []graph.Port {
		n.Require("T")
		places, most := n.In(1), 8*n.dtype("T", tensor.Int32).Size()-1
		return n.Emit(ops.Binary{Fn: fn}, n.In(0), n.Add(ops.Clip{}, places, n.Like(0, places), n.Like(float64(most), places)))
	}
}

func equality(fn ops.BinaryFn) mapping {
	return func(n *node) []graph.Port {
		if !n.Flag("incompatible_shape_error", true) {
			return n.As(ops.LooseEqual{Not: fn == ops.NotEqual})
		}
		return n.As(ops.Binary{Fn: fn})
	}
}

func approximateEqual(n *node) []graph.Port {
	distance := n.Unary(ops.Abs, n.Binary(ops.Sub, n.In(0), n.In(1)))
	return []graph.Port{n.BinaryWith(ops.LessEqual, distance, float64(n.Float("tolerance", 1e-5)))}
}

func biasAdd(n *node) []graph.Port {
	x, bias := n.In(0), n.In(1)
	if n.layout().channelsFirst {
		bias = n.LineUp(bias, x, 1)
	}
	return n.Emit(ops.Binary{Fn: ops.Add}, x, bias)
}

// clipByValue is not ops.Clip: its bounds broadcast, and the lower one wins when they cross.
func clipByValue(n *node) []graph.Port {
	return n.Emit(ops.Binary{Fn: ops.Maximum}, n.Binary(ops.Minimum, n.In(0), n.In(2)), n.In(1))
}

func checkNumerics(n *node) []graph.Port {
	return n.As(ops.CheckNumerics{Message: n.Text("message", "")})
}

var fractionBits = map[tensor.DType]int{tensor.Float64: 52, tensor.Float32: 23, tensor.Float16: 10, tensor.BFloat16: 7}

func cast(n *node) []graph.Port {
	n.Require("DstT")
	x, to := n.In(0), n.dtype("DstT", tensor.Float32)
	if n.Flag("Truncate", false) {
		x = dropFraction(n, x, n.dtype("SrcT", tensor.Float32), to)
	}
	return n.Emit(ops.Cast{To: to}, x)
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
	bits := n.Add(ops.Bitcast{To: map[int]tensor.DType{2: tensor.Int16, 4: tensor.Int32, 8: tensor.Int64}[from.Size()]}, x)
	return n.Add(ops.Bitcast{To: from}, n.BinaryWith(ops.BitwiseAnd, bits, float64(int64(-1)<<dropped)))
}

func bitcast(n *node) []graph.Port {
	n.Require("type")
	return n.As(ops.Bitcast{To: n.dtype("type", tensor.Float32)})
}

func bucketize(n *node) []graph.Port {
	boundaries := n.Floats("boundaries")
	if !slices.IsSorted(boundaries) {
		return n.Fail("the boundaries are not sorted")
	}
	return n.As(ops.Bucketize{Boundaries: boundaries})
}

func fakeQuantWithVars(n *node) []graph.Port { return fakeQuant(n, n.In(1), n.In(2)) }

func fakeQuant(n *node, low, high graph.Port) []graph.Port {
	o := ops.FakeQuant{Bits: n.Integer("num_bits", 8), Narrow: n.Flag("narrow_range", false)}
	if o.Bits < 2 || o.Bits > 16 {
		return n.Fail("num_bits is %d, which is not between 2 and 16", o.Bits)
	}
	return n.Emit(o, n.In(0), low, high)
}
