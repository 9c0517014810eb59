package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/recurrent"
)

// TensorFlow 1's fused recurrent cells.
func init() {
	register(table{
		"LSTMBlockCell": func(n *node) []graph.Port {
			return blockLSTM(n, recurrent.BlockLSTM{ForgetBias: n.Float("forget_bias", 1), Clip: n.Float("cell_clip", 3)})
		},
		"BlockLSTM": func(n *node) []graph.Port {
			return blockLSTM(n, recurrent.BlockLSTM{Sequence: true, ForgetBias: n.Float("forget_bias", 1), Clip: n.Float("cell_clip", 3)})
		},
		"BlockLSTMV2": func(n *node) []graph.Port {
			return blockLSTM(n, recurrent.BlockLSTM{Sequence: true, ForgetFirst: true, Clip: n.Float("cell_clip", 0)})
		},
		"GRUBlockCell": gruBlockCell,
	})
}

func blockLSTM(n *node, o recurrent.BlockLSTM) []graph.Port {
	o.Peepholes = n.Flag("use_peephole", false)
	inputs := n.Inputs()
	if o.Sequence && len(inputs) > 0 { // the number of steps goes last
		inputs = slices.Concat(inputs[1:], inputs[:1])
	}
	return n.Emit(o, inputs...)
}

func gruBlockCell(n *node) []graph.Port {
	x, hidden := n.In(0), n.In(1)
	layer := func(fn elementwise.UnaryFn, state, weights, bias graph.Port) graph.Port {
		product := n.Add(linear.MatMul{}, n.Add(array.Concat{}, x, state, n.Int(1)), weights)
		return n.Unary(fn, n.Binary(elementwise.Add, product, bias))
	}
	gates := n.Emit(array.Split{N: 2}, layer(elementwise.Sigmoid, hidden, n.In(2), n.In(4)), n.Int(1))
	reset, update := gates[0], gates[1]
	candidate := layer(elementwise.Tanh, n.Binary(elementwise.Mul, hidden, reset), n.In(3), n.In(5))
	next := n.Binary(elementwise.Add, n.Binary(elementwise.Mul, update, n.Binary(elementwise.Sub, hidden, candidate)), candidate)
	return []graph.Port{reset, update, candidate, next}
}
