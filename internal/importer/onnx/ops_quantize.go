package onnx

import (
	"cmp"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"QuantizeLinear":        quantizeLinear,
		"DequantizeLinear":      dequantizeLinear,
		"DynamicQuantizeLinear": dynamicQuantize,
		"MatMulInteger": func(n *node) []graph.Port {
			return n.Emit(quant.Product{}, n.In(0), n.In(1), n.Optional(2), n.Optional(3))
		},
		"QLinearMatMul": func(n *node) []graph.Port {
			return n.Emit(quant.Product{}, scaledOperands(n, n.In(0), n.In(3), n.Const(op.Absent), n.In(1), n.In(6), n.Optional(7))...)
		},
		"ConvInteger": func(n *node) []graph.Port {
			return quantizedImage(n, func(x graph.Port) graph.Port {
				return n.Add(quantizedConv(n), x, n.convFilter(n.In(1)), n.Optional(2), n.Optional(3))
			})
		},
		"QLinearConv": qLinearConv,
	})
	registerIn(domainMicrosoft, table{
		"QuantizeLinear":   quantizeLinear,
		"DequantizeLinear": dequantizeLinear,

		"QLinearConv":           qLinearConv,
		"QGemm":                 qGemm,
		"MatMulIntegerToFloat":  func(n *node) []graph.Port { return floatProduct(n, n.In(0), n.In(2), n.Optional(4), 3, 5, 6) },
		"DynamicQuantizeMatMul": dynamicQuantizeMatMul,

		"QLinearAdd": qLinearBinary(elementwise.Add),
		"QLinearMul": qLinearBinary(elementwise.Mul),
		"QLinearSigmoid": func(n *node) []graph.Port {
			return []graph.Port{inReals(n, elementwise.Unary{Fn: elementwise.Sigmoid}, n.In(0))}
		},
		"QLinearLeakyRelu": func(n *node) []graph.Port {
			return []graph.Port{inReals(n, elementwise.Unary{Fn: elementwise.LeakyRelu, Alpha: n.Float("alpha", 0.01)}, n.In(0))}
		},
		"QLinearSoftmax": func(n *node) []graph.Port {
			return []graph.Port{inReals(n, nn.Softmax{Axis: n.Integer("axis", -1), Trailing: n.Integer("opset", 13) < 13}, n.In(0))}
		},
		"QLinearAveragePool":       func(n *node) []graph.Port { return qLinearPool(n, n.averagePool()) },
		"QLinearGlobalAveragePool": func(n *node) []graph.Port { return qLinearPool(n, reduce.GlobalPool{Kind: reduce.ReduceMean}) },
		"QLinearConcat":            qLinearConcat,
		"QLinearWhere": func(n *node) []graph.Port {
			return []graph.Port{requantized(n, n.Add(elementwise.Select{}, n.In(0), dequantized(n, 1), dequantized(n, 4)), 7, n.In(1))}
		},
	})
}

func granularity(n *node) quant.Granularity {
	return quant.Granularity{Axis: n.Integer("axis", 1), Block: n.Integer("block_size", 0)}
}

// optionalType reads an element type for which 0 means none.
func optionalType(n *node, name string) tensor.DType {
	if n.Integer(name, 0) == 0 {
		return tensor.Unknown
	}
	return n.dtype(name, tensor.Unknown)
}

func quantizeLinear(n *node) []graph.Port {
	n.Ignore("saturate") // concerns only 8-bit floats
	if precision := optionalType(n, "precision"); precision != tensor.Unknown && precision != tensor.Float32 {
		return n.Fail("dividing in %s is not supported", precision)
	}
	if to := cmp.Or(n.scope.small[n.Optional(2)], smallTypeOf(n.Integer("output_dtype", 0))); to != nil {
		return n.quantizeToSmall(to)
	}
	return n.As(quant.Quantize{Granularity: granularity(n), To: cmp.Or(optionalType(n, "output_dtype"), tensor.Uint8)})
}

func dequantizeLinear(n *node) []graph.Port {
	if from := n.scope.small[n.In(0)]; from != nil && from.float != nil {
		return n.dequantizeMinifloats()
	}
	o := quant.Dequantize{Granularity: granularity(n)}
	if dtype := optionalType(n, "output_dtype"); dtype != tensor.Unknown {
		return n.Emit(elementwise.Cast{To: dtype}, n.Add(o, n.In(0), n.asFloat32(n.In(1)), n.Optional(2)))
	}
	return n.As(o)
}

// dynamicQuantize gives the first input as uint8, its scale and its zero point.
func dynamicQuantize(n *node) []graph.Port {
	parameters := n.AddNode(quant.QuantizeRange{}, n.In(0))
	scale, zero := parameters.Out(0), parameters.Out(1)
	return []graph.Port{n.Add(quant.Quantize{}, n.In(0), scale, zero), scale, zero}
}

// scaledOperands orders the inputs of a quant.Product, for a node that starts with x, its scale and its
// zero point, and the same of the weights.
func scaledOperands(n *node, x, w, bias, xScale, yScale, yZero graph.Port) []graph.Port {
	return []graph.Port{x, w, n.Optional(2), n.Optional(5), bias, xScale, n.In(4), yScale, yZero}
}

// quantizedImage applies f to the first input with its channels last. The transposes are outermost, where they cancel those of neighbours.
func quantizedImage(n *node, f func(graph.Port) graph.Port) []graph.Port {
	if n.Flag("channels_last", false) {
		return []graph.Port{f(n.In(0))}
	}
	return []graph.Port{n.inChannelsLast(n.In(0), f)}
}

func quantizedConv(n *node) quant.Product {
	return quant.Product{Convolve: true, Window: n.convWindow(), Groups: n.convGroups()}
}

func qLinearConv(n *node) []graph.Port {
	return quantizedImage(n, func(x graph.Port) graph.Port {
		return n.Add(quantizedConv(n), scaledOperands(n, x, n.convFilter(n.In(3)), n.Optional(8), n.In(1), n.In(6), n.Optional(7))...)
	})
}

func qGemm(n *node) []graph.Port {
	a, b := n.In(0), n.In(3)
	if n.Flag("transA", false) {
		a = n.Add(array.Transpose{}, a)
	}
	if n.Flag("transB", false) {
		b = n.Add(array.Transpose{}, b)
	}
	scale := n.withFloats(elementwise.Mul, n.In(1), n.Float("alpha", 1))
	return n.Emit(quant.Product{}, scaledOperands(n, a, b, n.Optional(6), scale, n.Optional(7), n.Optional(8))...)
}

// floatProduct multiplies x by the second input, given the numbers of the inputs that are its scale, its zero point and a float bias.
func floatProduct(n *node, x, xScale, xZero graph.Port, scale, zero, bias int) []graph.Port {
	y := n.Add(quant.Product{}, x, n.In(1), xZero, n.Optional(zero), n.Const(op.Absent), xScale, n.In(scale))
	return []graph.Port{n.plusInput(n.Add(elementwise.CastLike{}, y, n.In(scale)), bias)}
}

func dynamicQuantizeMatMul(n *node) []graph.Port {
	x := dynamicQuantize(n)
	return floatProduct(n, x[0], x[1], x[2], 2, 3, 4)
}

// dequantized reads input i, which its scale and its zero point follow.
func dequantized(n *node, i int) graph.Port {
	return n.Add(quant.Dequantize{}, n.In(i), n.In(i+1), n.Optional(i+2))
}

// requantized quantises y by the scale that is input i, and the zero point after it or else a zero of like's type.
func requantized(n *node, y graph.Port, i int, like graph.Port) graph.Port {
	if n.Has(i + 1) {
		return n.Add(quant.Quantize{}, y, n.In(i), n.In(i+1))
	}
	return n.Add(quant.Quantize{}, y, n.In(i), n.Like(0, like))
}

// inReals applies o to the numbers that x stands for. The scales and zero points of x and the result are inputs 1 to 4.
func inReals(n *node, o graph.Op, x graph.Port) graph.Port {
	return requantized(n, n.Add(o, n.Add(quant.Dequantize{}, x, n.In(1), n.Optional(2))), 3, x)
}

func qLinearPool(n *node, pool graph.Op) []graph.Port {
	return quantizedImage(n, func(x graph.Port) graph.Port { return inReals(n, pool, x) })
}

func qLinearBinary(fn elementwise.BinaryFn) mapping {
	return func(n *node) []graph.Port {
		return []graph.Port{requantized(n, n.Binary(fn, dequantized(n, 0), dequantized(n, 3)), 6, n.In(0))}
	}
}

func qLinearConcat(n *node) []graph.Port {
	n.Require("axis")
	var parts []graph.Port
	for i := 2; i < len(n.Inputs()); i += 3 {
		parts = append(parts, dequantized(n, i))
	}
	return []graph.Port{requantized(n, n.Add(array.Concat{}, append(parts, n.Int(n.Integer("axis", 0)))...), 0, n.In(2))}
}
