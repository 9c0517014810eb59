package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
)

// TensorFlow 1's fused recurrent cells.
func init() {
	register(table{
		"LSTMBlockCell": func(n *node) []graph.Port {
			return blockLSTM(n, ops.BlockLSTM{ForgetBias: n.float("forget_bias", 1), Clip: n.float("cell_clip", 3)})
		},
		"BlockLSTM": func(n *node) []graph.Port {
			return blockLSTM(n, ops.BlockLSTM{Sequence: true, ForgetBias: n.float("forget_bias", 1), Clip: n.float("cell_clip", 3)})
		},
		"BlockLSTMV2": func(n *node) []graph.Port {
			return blockLSTM(n, ops.BlockLSTM{Sequence: true, ForgetFirst: true, Clip: n.float("cell_clip", 0)})
		},
		"GRUBlockCell": gruBlockCell,
	})
}

func blockLSTM(n *node, o ops.BlockLSTM) []graph.Port {
	o.Peepholes = n.flag("use_peephole", false)
	inputs := n.Inputs()
	if o.Sequence && len(inputs) > 0 { // the number of steps goes last
		inputs = slices.Concat(inputs[1:], inputs[:1])
	}
	return n.Emit(o, inputs...)
}

func gruBlockCell(n *node) []graph.Port {
	x, hidden := n.In(0), n.In(1)
	binary := func(fn ops.BinaryFn, a, b graph.Port) graph.Port { return n.Add(ops.Binary{Fn: fn}, a, b) }
	layer := func(fn ops.UnaryFn, state, weights, bias graph.Port) graph.Port {
		product := n.Add(ops.MatMul{}, n.Add(ops.Concat{}, x, state, n.Int(1)), weights)
		return n.Add(ops.Unary{Fn: fn}, binary(ops.Add, product, bias))
	}
	gates := n.Emit(ops.Split{N: 2}, layer(ops.Sigmoid, hidden, n.In(2), n.In(4)), n.Int(1))
	reset, update := gates[0], gates[1]
	candidate := layer(ops.Tanh, binary(ops.Mul, hidden, reset), n.In(3), n.In(5))
	next := binary(ops.Add, binary(ops.Mul, update, binary(ops.Sub, hidden, candidate)), candidate)
	return []graph.Port{reset, update, candidate, next}
}
