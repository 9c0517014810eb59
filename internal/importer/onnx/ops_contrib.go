package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/internal/ops/text"
	"github.com/gerun/gerun/internal/ops/vision"
	"github.com/gerun/gerun/tensor"
)

// Converters write these ops of ONNX Runtime's where ONNX had, or still has, none for the job.
func init() {
	registerIn(domainMicrosoft, table{
		"Range": func(n *node) []graph.Port {
			delta := n.Like(1, n.In(0))
			if n.Has(2) {
				delta = n.In(2)
			}
			return n.Emit(array.Range{WideCount: true}, n.In(0), n.In(1), delta)
		},
		"ExpandDims": direct(array.ExpandDims{}),
		"GatherND":   direct(indexing.GatherND{}),
		"Pad": func(n *node) []graph.Port {
			return n.Emit(array.Pad{Mode: n.padMode()}, n.In(0), n.Add(array.Reshape{}, n.In(1), n.Ints(-1)), n.Optional(2))
		},
		"Unique": func(n *node) []graph.Port { return n.As(indexing.Unique{})[:3] },
		"CDist":  distances,
		"MurmurHash3": func(n *node) []graph.Port {
			o := text.Murmur3{Seed: uint32(n.Int64("seed", 0)), To: tensor.Int32}
			if n.Flag("positive", true) {
				o.To = tensor.Uint32
			}
			return n.As(o)
		},
		"CropAndResize": func(n *node) []graph.Port {
			o := vision.CropAndResize{Nearest: n.Choice("mode", "bilinear", "nearest") == "nearest", Extrapolation: n.Float("extrapolation_value", 0)}
			return []graph.Port{n.onImage(o, n.In(1), n.In(2), n.In(3))}
		},
		"NhwcMaxPool": func(n *node) []graph.Port { return n.As(n.pool(nn.PoolMax)) },
		"MatMulInteger16": func(n *node) []graph.Port {
			wide := elementwise.Cast{To: tensor.Int32}
			return n.Emit(linear.MatMul{}, n.Add(wide, n.In(0)), n.Add(wide, n.In(1)))
		},
		"MatMulBnb4": func(n *node) []graph.Port {
			n.Ignore("training_mode")
			n.Require("quant_type")
			o := quant.UnpackCodes{Rows: n.positive("N"), Columns: n.positive("K"), Block: n.positive("block_size"), Normal: n.Flag("quant_type", false)}
			product := linear.MatMul{TransposeB: n.Flag("transB", true)}
			return []graph.Port{n.narrowed(n.Add(product, n.widened(n.In(0)), n.Add(o, n.In(1), n.In(2))))}
		},
	})
}

// distances gives that of each row of a to each row of b, from |a|² + |b|² - 2 a·b. Its terms cancel, so they are float64.
func distances(n *node) []graph.Port {
	wide := elementwise.Cast{To: tensor.Float64}
	a, b := n.Add(wide, n.In(0)), n.Add(wide, n.In(1))
	squares := func(x graph.Port, keepDims bool) graph.Port {
		return n.Add(reduce.Reduce{Kind: reduce.ReduceSum, KeepDims: keepDims}, n.Unary(elementwise.Square, x), n.Int(1))
	}
	products := n.Add(linear.MatMul{TransposeB: true}, n.BinaryWith(elementwise.Mul, a, -2), b)
	y := n.Unary(elementwise.Relu, n.Binary(elementwise.Add, n.Binary(elementwise.Add, products, squares(a, true)), squares(b, false)))
	if n.Choice("metric", "sqeuclidean", "euclidean") == "euclidean" {
		y = n.Unary(elementwise.Sqrt, y)
	}
	return []graph.Port{n.narrowed(y)}
}
