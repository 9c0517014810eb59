package onnx

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/tensor"
)

var unaryOps = map[string]elementwise.UnaryFn{
	"Mish": elementwise.Mish, "HardSwish": elementwise.HardSwish, "IsNaN": elementwise.IsNaN, "Not": elementwise.Not, "BitwiseNot": elementwise.Invert,
}

var binaryOps = map[string]elementwise.BinaryFn{
	"Add": elementwise.Add, "Sub": elementwise.Sub, "Mul": elementwise.Mul, "Div": elementwise.Div, "Pow": elementwise.Pow,
	"BitwiseAnd": elementwise.BitwiseAnd, "BitwiseOr": elementwise.BitwiseOr, "BitwiseXor": elementwise.BitwiseXor,
	"Equal": elementwise.Equal, "Less": elementwise.Less, "LessOrEqual": elementwise.LessEqual, "Greater": elementwise.Greater, "GreaterOrEqual": elementwise.GreaterEqual,
	"And": elementwise.And, "Or": elementwise.Or, "Xor": elementwise.Xor,
}

// numpyBroadcastSince is the opset from which shapes line up at their ends, and attributes no longer say where.
const numpyBroadcastSince = 7

func init() {
	for name, fn := range unaryOps {
		register(table{name: direct(elementwise.Unary{Fn: fn})})
	}
	for name, fn := range binaryOps {
		register(table{name: broadcasting(fn)})
	}
	register(table{
		"LeakyRelu": withAlpha(elementwise.LeakyRelu, 0.01), "Elu": withAlpha(elementwise.Elu, 1), "Celu": withAlpha(elementwise.Celu, 1),
		"ThresholdedRelu": withAlpha(elementwise.ThresholdedRelu, 1), "Selu": selu, "HardSigmoid": hardSigmoid, "Shrink": shrink,
		"Swish": swish(1), "Gelu": gelu, "PRelu": parametricRelu, "Clip": clip, "IsInf": isInf,

		"Mod": modulo, "BitShift": bitShift, "Where": direct(elementwise.Select{}),
		"Sum": variadic(elementwise.Add), "Max": variadic(elementwise.Maximum), "Min": variadic(elementwise.Minimum), "Mean": meanOfInputs,

		// Saturation and the rounding mode concern only the 8-bit floats.
		"Cast": cast, "CastLike": castLike, "BitCast": bitCast,
	})
	registerIn(domainMicrosoft, table{
		"Gelu": direct(elementwise.Unary{Fn: elementwise.Gelu}), "BiasGelu": afterBias(elementwise.Gelu), "FastGelu": afterBias(elementwise.GeluTanh), "QuickGelu": swish(1.702),
	})
}

func broadcasting(fn elementwise.BinaryFn) mapping {
	return func(n *node) []graph.Port {
		if n.opset < numpyBroadcastSince {
			if broadcast, axis := n.Flag("broadcast", false), n.Integer("axis", 0); broadcast && n.Given("axis") {
				return n.Emit(elementwise.Binary{Fn: fn}, n.In(0), n.LineUp(n.In(1), n.In(0), axis))
			}
		}
		return n.As(elementwise.Binary{Fn: fn})
	}
}

func withAlpha(fn elementwise.UnaryFn, otherwise float32) mapping {
	return func(n *node) []graph.Port { return n.As(elementwise.Unary{Fn: fn, Alpha: n.Float("alpha", otherwise)}) }
}

func selu(n *node) []graph.Port {
	return n.As(elementwise.Unary{Fn: elementwise.Selu, Alpha: n.Float("alpha", 1.6732632), Beta: n.Float("gamma", 1.050701)})
}

func hardSigmoid(n *node) []graph.Port {
	return n.As(elementwise.Unary{Fn: elementwise.HardSigmoid, Alpha: n.Float("alpha", 0.2), Beta: n.Float("beta", 0.5)})
}

func shrink(n *node) []graph.Port {
	return n.As(elementwise.Unary{Fn: elementwise.Shrink, Alpha: n.Float("lambd", 0.5), Beta: n.Float("bias", 0)})
}

func swish(otherwise float32) mapping {
	return func(n *node) []graph.Port {
		x, alpha := n.In(0), n.Float("alpha", otherwise)
		if alpha == 1 {
			return n.As(elementwise.Unary{Fn: elementwise.Swish})
		}
		return n.Emit(elementwise.Binary{Fn: elementwise.Mul}, x, n.Unary(elementwise.Sigmoid, n.BinaryWith(elementwise.Mul, x, float64(alpha))))
	}
}

func gelu(n *node) []graph.Port {
	if n.Choice("approximate", "none", "tanh") == "tanh" {
		return n.As(elementwise.Unary{Fn: elementwise.GeluTanh})
	}
	return n.As(elementwise.Unary{Fn: elementwise.Gelu})
}

func afterBias(fn elementwise.UnaryFn) mapping {
	return func(n *node) []graph.Port {
		return n.Emit(elementwise.Unary{Fn: fn}, n.plusInput(n.In(0), 1))
	}
}

func parametricRelu(n *node) []graph.Port {
	x, slope := n.In(0), n.In(1)
	if n.opset < numpyBroadcastSince { // a list of slopes was one for each channel
		slope = n.LineUp(slope, x, 1)
	}
	return n.Emit(elementwise.Binary{Fn: elementwise.PRelu}, x, slope)
}

// largestFloats are Clip's default bounds, which make an infinity finite.
var largestFloats = map[tensor.DType]float64{tensor.Float16: 65504, tensor.Float32: math.MaxFloat32, tensor.Float64: math.MaxFloat64}

func clip(n *node) []graph.Port {
	x := n.In(0)
	bound := func(name string, input int, sign float64) graph.Port {
		p, given := n.floatOrInput(name, 11, input)
		if largest, known := largestFloats[x.Desc().DType]; known && !given {
			return n.Like(sign*largest, x)
		}
		return p
	}
	return n.Emit(elementwise.Clip{}, x, bound("min", 1, -1), bound("max", 2, 1))
}

func isInf(n *node) []graph.Port {
	var only float64
	switch negative, positive := n.Flag("detect_negative", true), n.Flag("detect_positive", true); {
	case negative && positive:
		return n.As(elementwise.Unary{Fn: elementwise.IsInf})
	case negative:
		only = math.Inf(-1)
	case positive:
		only = math.Inf(1)
	default:
		only = math.NaN() // which equals nothing
	}
	return []graph.Port{n.BinaryWith(elementwise.Equal, n.In(0), only)}
}

func modulo(n *node) []graph.Port {
	if n.Flag("fmod", false) {
		return n.As(elementwise.Binary{Fn: elementwise.TruncateMod})
	}
	return n.As(elementwise.Binary{Fn: elementwise.FloorMod})
}

func bitShift(n *node) []graph.Port {
	n.Require("direction")
	if n.Choice("direction", "LEFT", "RIGHT") == "LEFT" {
		return n.As(elementwise.Binary{Fn: elementwise.LeftShift})
	}
	return n.As(elementwise.Binary{Fn: elementwise.RightShift})
}

func variadic(fn elementwise.BinaryFn) mapping {
	return func(n *node) []graph.Port {
		result := n.In(0)
		for i := 1; i < len(n.Inputs()); i++ {
			result = n.Binary(fn, result, n.In(i))
		}
		return []graph.Port{result}
	}
}

func meanOfInputs(n *node) []graph.Port {
	return []graph.Port{n.BinaryWith(elementwise.Div, n.Add(elementwise.AddN{}, n.Inputs()...), float64(len(n.Inputs())))}
}

func cast(n *node) []graph.Port {
	n.Require("to")
	n.Ignore("saturate", "round_mode")
	if to := smallTypeOf(n.Integer("to", 0)); to != nil {
		return n.castToSmall(n.In(0), to)
	}
	return n.As(elementwise.Cast{To: n.dtype("to", tensor.Float32)})
}

func castLike(n *node) []graph.Port {
	n.Ignore("saturate", "round_mode")
	if to := n.scope.small[n.In(1)]; to != nil {
		return n.castToSmall(n.In(0), to)
	}
	return n.As(elementwise.CastLike{})
}

func bitCast(n *node) []graph.Port {
	n.Require("to")
	return n.As(elementwise.Bitcast{To: n.dtype("to", tensor.Float32), SameSize: true})
}
