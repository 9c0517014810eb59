package onnx

import (
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/tensor"
)

// ONNX has dropped these ops, but early exports use them and ONNX Runtime runs them.
func init() {
	register(table{
		"Affine": affine, "ImageScaler": imageScaler,
		"Crop": crop, "ScaledTanh": scaledAround(elementwise.Tanh), "ParametricSoftplus": scaledAround(elementwise.Softplus),
		"Scale": func(n *node) []graph.Port { return []graph.Port{n.timesFactor(n.In(0), n.Float("scale", 1))} },
	})
}

// scaledAround maps alpha * fn(beta * x).
func scaledAround(fn elementwise.UnaryFn) mapping {
	return func(n *node) []graph.Port {
		n.Require("alpha", "beta")
		return []graph.Port{n.timesFactor(n.Unary(fn, n.timesFactor(n.In(0), n.Float("beta", 1))), n.Float("alpha", 1))}
	}
}

// crop cuts the left, top, right and bottom borders off an image. A height and a width override the last two.
func crop(n *node) []graph.Port {
	border, size := n.Integers("border"), n.Integers("scale")
	if len(border) != 4 || len(size) != 0 && len(size) != 2 || slices.Min(border) < 0 || slices.Max(border) > math.MaxInt32 {
		return n.Fail("cannot crop by border %v to size %v", border, size)
	}
	if size != nil {
		return n.Emit(array.SliceBySize{}, n.In(0), n.Ints(0, 0, border[1], border[0]), n.Ints(-1, -1, size[0], size[1]))
	}
	return n.Emit(array.Pad{}, n.In(0), n.Ints(0, 0, -border[1], -border[0], 0, 0, -border[3], -border[2]))
}

func affine(n *node) []graph.Port {
	scaled := n.BinaryWith(elementwise.Mul, n.In(0), float64(n.Float("alpha", 1)))
	return []graph.Port{n.BinaryWith(elementwise.Add, scaled, float64(n.Float("beta", 0)))}
}

func imageScaler(n *node) []graph.Port {
	x := n.BinaryWith(elementwise.Mul, n.In(0), float64(n.Float("scale", 1)))
	if bias := n.Floats("bias"); len(bias) > 0 {
		x = n.Binary(elementwise.Add, x, n.LineUp(n.Add(elementwise.CastLike{}, n.Const(tensor.Vector(bias...)), x), x, 1))
	}
	return []graph.Port{x}
}
