package onnx

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/random"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"RandomUniform":     randomOfShape(uniformNumbers),
		"RandomUniformLike": randomLike(uniformNumbers),
		"RandomNormal":      randomOfShape(normalNumbers),
		"RandomNormalLike":  randomLike(normalNumbers),
		"Bernoulli": randomLike(func(n *node, shape graph.Port, _ tensor.DType) graph.Port {
			drawn := n.randomFloats(random.Uniform, shape, tensor.Float64)
			return n.Binary(elementwise.Less, drawn, n.Add(elementwise.Cast{To: tensor.Float64}, n.In(0)))
		}),
		"Multinomial": func(n *node) []graph.Port {
			classes := n.Add(random.Multinomial{}, n.floatSeededKey(), n.In(0), n.Int(n.Integer("sample_size", 1)))
			return n.Emit(elementwise.Cast{To: n.dtype("dtype", tensor.Int32)}, classes)
		},
		"Dropout": dropout,
	})
}

// A drawing adds random numbers of a shape, which will be cast to dtype. That may be unknown.
type drawing func(n *node, shape graph.Port, dtype tensor.DType) graph.Port

func randomOfShape(draw drawing) mapping {
	return func(n *node) []graph.Port {
		n.Require("shape")
		dtype := n.dtype("dtype", tensor.Float32)
		return n.Emit(elementwise.Cast{To: dtype}, draw(n, n.Ints(n.Integers("shape")...), dtype))
	}
}

func randomLike(draw drawing) mapping {
	return func(n *node) []graph.Port {
		dtype := n.dtype("dtype", n.In(0).Desc().DType)
		drawn := draw(n, n.Add(array.Shape{}, n.In(0)), dtype)
		if dtype == tensor.Unknown {
			return n.Emit(elementwise.CastLike{}, drawn, n.In(0))
		}
		return n.Emit(elementwise.Cast{To: dtype}, drawn)
	}
}

func uniformNumbers(n *node, shape graph.Port, dtype tensor.DType) graph.Port {
	low, high := float64(n.Float("low", 0)), float64(n.Float("high", 1))
	return n.stretched(n.randomFloats(random.Uniform, shape, dtype), high-low, low)
}

func normalNumbers(n *node, shape graph.Port, dtype tensor.DType) graph.Port {
	return n.stretched(n.randomFloats(random.Normal, shape, dtype), float64(n.Float("scale", 1)), float64(n.Float("mean", 0)))
}

func (n *node) stretched(x graph.Port, scale, shift float64) graph.Port {
	return n.BinaryWith(elementwise.Add, n.BinaryWith(elementwise.Mul, x, scale), shift)
}

func (n *node) randomFloats(d random.Distribution, shape graph.Port, dtype tensor.DType) graph.Port {
	if dtype == tensor.Unknown {
		dtype = tensor.Float32
	}
	return n.Add(random.RandomFloats{Distribution: d, DType: dtype}, n.floatSeededKey(), shape)
}

func (n *node) floatSeededKey() graph.Port {
	return n.randomKey(uint64(math.Float32bits(n.Float("seed", 0))))
}

func (n *node) randomKey(given uint64) graph.Port {
	var seed state.Seed
	if n.Given("seed") {
		seed = state.Seed{given, 1} // zero is a seed like any other here
	}
	return n.Add(random.NewRandomKey(n.Name(), seed))
}

func dropout(n *node) []graph.Port {
	const firstWithBoolMask, firstWithInputs = 10, 12
	if n.opset < firstWithInputs {
		n.Ignore("ratio", "is_test") // these versions only infer
	}
	x := n.In(0)
	if n.Has(2) && !isConstant(n.In(2), false) {
		ratio := n.Const(tensor.Scalar(0.5))
		if n.Has(1) {
			ratio = n.In(1)
		}
		return n.Emit(random.Dropout{}, n.randomKey(uint64(n.Integer("seed", 0))), x, ratio, n.In(2))
	}
	n.Ignore("seed")
	if !n.wants(1) {
		return []graph.Port{x}
	}
	if n.opset < firstWithBoolMask {
		return []graph.Port{x, n.Add(array.FillLike{Ones: true}, x)}
	}
	return []graph.Port{x, n.Add(array.Fill{}, n.Add(array.Shape{}, x), n.Const(tensor.Scalar(true)))}
}
