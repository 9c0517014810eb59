package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
)

// Each gradient is the incoming one times the function's slope. A slope is written in terms of the function's
// input x or its output y, whichever TensorFlow's op is given.
func init() {
	register(table{
		"ReluGrad": gradientFirst(func(n *node, x graph.Port) graph.Port {
			return n.Add(ops.CastLike{}, n.BinaryWith(ops.Greater, x, 0), x)
		}),
		"Relu6Grad": gradientFirst(func(n *node, x graph.Port) graph.Port {
			return n.Add(ops.CastLike{}, n.Binary(ops.And, n.BinaryWith(ops.Greater, x, 0), n.BinaryWith(ops.Less, x, 6)), x)
		}),
		"LeakyReluGrad": gradientFirst(func(n *node, x graph.Port) graph.Port {
			return n.Add(ops.Select{}, n.BinaryWith(ops.Greater, x, 0), n.Like(1, x), n.Like(float64(n.Float("alpha", 0.2)), x))
		}),
		"EluGrad":      gradientFirst(eluSlope(1, 1)),
		"SeluGrad":     gradientFirst(eluSlope(seluAlpha, seluScale)),
		"SoftplusGrad": gradientFirst(func(n *node, x graph.Port) graph.Port { return n.Unary(ops.Sigmoid, x) }),
		"SoftsignGrad": gradientFirst(func(n *node, x graph.Port) graph.Port {
			return n.Unary(ops.Reciprocal, n.Unary(ops.Square, n.BinaryWith(ops.Add, n.Unary(ops.Abs, x), 1)))
		}),

		"TanhGrad": gradientSecond(ops.Mul, func(n *node, y graph.Port) graph.Port {
			return n.Binary(ops.Sub, n.Like(1, y), n.Unary(ops.Square, y))
		}),
		"SigmoidGrad": gradientSecond(ops.Mul, func(n *node, y graph.Port) graph.Port {
			return n.Binary(ops.Mul, y, n.Binary(ops.Sub, n.Like(1, y), y))
		}),
		"SqrtGrad": gradientSecond(ops.MulNoNan, func(n *node, y graph.Port) graph.Port { return n.Binary(ops.Div, n.Like(0.5, y), y) }),
		"RsqrtGrad": gradientSecond(ops.MulNoNan, func(n *node, y graph.Port) graph.Port {
			return n.BinaryWith(ops.Mul, n.Binary(ops.Mul, n.Unary(ops.Square, y), y), -0.5)
		}),
		"ReciprocalGrad": gradientSecond(ops.MulNoNan, reciprocalSlope),
		"InvGrad":        gradientSecond(ops.MulNoNan, reciprocalSlope),
	})
}

type slope func(n *node, at graph.Port) graph.Port

// gradientFirst maps an op whose first input is the incoming gradient.
func gradientFirst(of slope) mapping {
	return func(n *node) []graph.Port { return n.Emit(ops.Binary{Fn: ops.Mul}, n.In(0), of(n, n.In(1))) }
}

// gradientSecond maps an op whose second input is the incoming gradient.
func gradientSecond(times ops.BinaryFn, of slope) mapping {
	return func(n *node) []graph.Port {
		if dtype := n.dtype("T", 0); dtype.IsComplex() {
			return n.Fail("type %s is not supported", dtype)
		}
		return n.Emit(ops.Binary{Fn: times}, of(n, n.In(0)), n.In(1))
	}
}

func eluSlope(alpha, scale float64) slope {
	return func(n *node, y graph.Port) graph.Port {
		return n.Add(ops.Select{}, n.BinaryWith(ops.Less, y, 0), n.BinaryWith(ops.Add, y, alpha*scale), n.Like(scale, y))
	}
}

func reciprocalSlope(n *node, y graph.Port) graph.Port {
	return n.Unary(ops.Neg, n.Unary(ops.Square, y))
}
