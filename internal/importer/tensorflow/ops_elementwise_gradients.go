package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
)

// Each gradient is the incoming one times the function's slope. A slope is written in terms of the function's
// input x or its output y, whichever TensorFlow's op is given.
func init() {
	register(table{
		"ReluGrad": gradientFirst(func(n *node, x graph.Port) graph.Port {
			return n.Add(elementwise.CastLike{}, n.BinaryWith(elementwise.Greater, x, 0), x)
		}),
		"Relu6Grad": gradientFirst(func(n *node, x graph.Port) graph.Port {
			return n.Add(elementwise.CastLike{}, n.Binary(elementwise.And, n.BinaryWith(elementwise.Greater, x, 0), n.BinaryWith(elementwise.Less, x, 6)), x)
		}),
		"LeakyReluGrad": gradientFirst(func(n *node, x graph.Port) graph.Port {
			return n.Add(elementwise.Select{}, n.BinaryWith(elementwise.Greater, x, 0), n.Like(1, x), n.Like(float64(n.Float("alpha", 0.2)), x))
		}),
		"EluGrad":      gradientFirst(eluSlope(1, 1)),
		"SeluGrad":     gradientFirst(eluSlope(seluAlpha, seluScale)),
		"SoftplusGrad": gradientFirst(func(n *node, x graph.Port) graph.Port { return n.Unary(elementwise.Sigmoid, x) }),
		"SoftsignGrad": gradientFirst(func(n *node, x graph.Port) graph.Port {
			return n.Unary(elementwise.Reciprocal, n.Unary(elementwise.Square, n.BinaryWith(elementwise.Add, n.Unary(elementwise.Abs, x), 1)))
		}),

		"TanhGrad": gradientSecond(elementwise.Mul, func(n *node, y graph.Port) graph.Port {
			return n.Binary(elementwise.Sub, n.Like(1, y), n.Unary(elementwise.Square, y))
		}),
		"SigmoidGrad": gradientSecond(elementwise.Mul, func(n *node, y graph.Port) graph.Port {
			return n.Binary(elementwise.Mul, y, n.Binary(elementwise.Sub, n.Like(1, y), y))
		}),
		"SqrtGrad": gradientSecond(elementwise.MulNoNan, func(n *node, y graph.Port) graph.Port { return n.Binary(elementwise.Div, n.Like(0.5, y), y) }),
		"RsqrtGrad": gradientSecond(elementwise.MulNoNan, func(n *node, y graph.Port) graph.Port {
			return n.BinaryWith(elementwise.Mul, n.Binary(elementwise.Mul, n.Unary(elementwise.Square, y), y), -0.5)
		}),
		"ReciprocalGrad": gradientSecond(elementwise.MulNoNan, reciprocalSlope),
		"InvGrad":        gradientSecond(elementwise.MulNoNan, reciprocalSlope),
	})
}

type slope func(n *node, at graph.Port) graph.Port

// gradientFirst maps an op whose first input is the incoming gradient.
func gradientFirst(of slope) mapping {
	return func(n *node) []graph.Port {
		return n.Emit(elementwise.Binary{Fn: elementwise.Mul}, n.In(0), of(n, n.In(1)))
	}
}

// gradientSecond maps an op whose second input is the incoming gradient.
func gradientSecond(times elementwise.BinaryFn, of slope) mapping {
	return func(n *node) []graph.Port {
		if dtype := n.dtype("T", 0); dtype.IsComplex() {
			return n.Fail("type %s is not supported", dtype)
		}
		return n.Emit(elementwise.Binary{Fn: times}, of(n, n.In(0)), n.In(1))
	}
}

func eluSlope(alpha, scale float64) slope {
	return func(n *node, y graph.Port) graph.Port {
		return n.Add(elementwise.Select{}, n.BinaryWith(elementwise.Less, y, 0), n.BinaryWith(elementwise.Add, y, alpha*scale), n.Like(scale, y))
	}
}

func reciprocalSlope(n *node, y graph.Port) graph.Port {
	return n.Unary(elementwise.Neg, n.Unary(elementwise.Square, y))
}
