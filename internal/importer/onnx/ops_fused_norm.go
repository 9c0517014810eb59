package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() {
	registerIn(domainMicrosoft, table{
		"SkipLayerNormalization":           skipNorm(false),
		"SkipSimplifiedLayerNormalization": skipNorm(true),
		"EmbedLayerNormalization": func(n *node) []graph.Port {
			return embedNorm(n, n.Optional(8), func(x graph.Port, _ int) graph.Port { return x })
		},
		"QEmbedLayerNormalization": func(n *node) []graph.Port {
			const toScale, toZero = 6, 11
			return embedNorm(n, n.Const(op.Absent), func(x graph.Port, i int) graph.Port {
				return n.Add(quant.Dequantize{}, x, n.In(i+toScale), n.In(i+toZero))
			})
		},
	})
}

const fusedNormEpsilon = 1e-12

// skipNorm normalises the sum of an input, a residual and a bias. The other outputs are that sum's mean, its inverse deviation, and itself.
func skipNorm(rms bool) mapping {
	return func(n *node) []graph.Port {
		shift, bias := n.Optional(3), 4
		if rms {
			shift, bias = n.Optional(4), 3
		}
		sum := n.Binary(elementwise.Add, n.plusInput(n.In(0), bias), n.In(1))
		norm := nn.LayerNorm{Axis: -1, Epsilon: n.Float("epsilon", fusedNormEpsilon), RMS: rms}
		outputs := []graph.Port{0: n.Add(norm, sum, n.In(2), shift), 3: sum}
		norm.Statistics = n.wants(1) || n.wants(2)
		if norm.Statistics { // in a node of their own, which goes if nothing reads them
			copy(outputs[1:3], n.Emit(norm, sum)[1:])
		}
		return outputs[:max(min(n.outputs(), 4), 1)]
	}
}

// embedNorm is BERT's first layer. It also gives each sequence's length, counted in its mask, and the sum before normalising.
// Decode gives the numbers that x, a part of input i, stands for.
func embedNorm(n *node, places graph.Port, decode func(x graph.Port, i int) graph.Port) []graph.Port {
	const words, segments, wordTable, positionTable, segmentTable, scale, shift, mask = 0, 1, 2, 3, 4, 5, 6, 7
	n.Ignore("mask_index_type") // tells only whether the lengths are wanted
	lookUp := func(table int, indices graph.Port) graph.Port {
		return decode(n.Add(indexing.Gather{NoNegative: true}, n.In(table), indices), table)
	}
	if places.Desc().Value == op.Absent {
		places = n.upTo(n.Dimension(n.In(words), 1))
	}
	sum := n.Binary(elementwise.Add, lookUp(wordTable, n.In(words)), lookUp(positionTable, places))
	if n.Has(segments) {
		sum = n.Binary(elementwise.Add, sum, lookUp(segmentTable, n.In(segments)))
	}
	lengths := n.Add(array.Fill{}, n.vector(n.Dimension(n.In(words), 0)), n.Const(tensor.Scalar[int32](0)))
	if n.Has(mask) {
		lengths = n.Add(reduce.Reduce{Kind: reduce.ReduceSum}, n.Add(elementwise.Cast{To: tensor.Int32}, n.BinaryWith(elementwise.Equal, n.In(mask), 1)), n.Ints(1))
	}
	norm := nn.LayerNorm{Axis: -1, Epsilon: n.Float("epsilon", fusedNormEpsilon)}
	return []graph.Port{n.Add(norm, sum, decode(n.In(scale), scale), decode(n.In(shift), shift)), lengths, sum}
}
