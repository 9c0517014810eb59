package onnx

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/internal/ops/quant"
	"github.com/gerun/gerun/internal/ops/recurrent"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() { registerIn(domainMicrosoft, table{"DynamicQuantizeLSTM": quantizedLSTM}) }

// quantizedLSTM is a loop, not an recurrent.LSTM, because it quantises its hidden state afresh at every step.
func quantizedLSTM(n *node) []graph.Port {
	const peepholes = 7
	r := recurrence(n)
	n.onlyInteger("input_forget", 0)
	usual := slices.Repeat([]recurrent.GateActivation{{Name: "Sigmoid"}, {Name: "Tanh"}, {Name: "Tanh"}}, len(r.Activations)/3)
	if n.Has(peepholes) || r.BatchFirst || r.Clip != 0 || !slices.Equal(r.Activations, usual) {
		return n.Fail("peepholes, clipping, other activations and other layouts are not supported")
	}
	passes := [][]graph.Port{quantizedLSTMPass(n, 0, r.Direction == recurrent.Backward)}
	if r.Direction == recurrent.Bidirectional {
		passes = append(passes, quantizedLSTMPass(n, 1, true))
	}
	var outputs []graph.Port
	for i, axis := range []int{1, 0, 0} {
		var parts []graph.Port
		for _, pass := range passes {
			parts = append(parts, pass[i])
		}
		outputs = append(outputs, n.Add(array.Pack{Axis: axis}, parts...))
	}
	return outputs
}

// quantizedLSTMPass runs one direction, and gives every hidden state, the last one and the last cell state.
func quantizedLSTMPass(n *node, direction int, backward bool) []graph.Port {
	const weights, recurrent, bias, lengths, firstHidden, firstCell, weightScale, recurrentScale = 1, 2, 3, 4, 5, 6, 8, 10
	own := func(input int) graph.Port { return n.Add(indexing.Gather{}, n.In(input), n.Int(direction)) }
	x, _ := n.ranked(0, 3)
	if n.Has(lengths) { // steps past the longest sequence have no say in the range
		longest := n.Add(reduce.Reduce{Kind: reduce.ReduceMax}, n.asInt64(n.In(lengths)), n.Int(0))
		x = n.Add(elementwise.Select{}, n.unsqueezed(n.Binary(elementwise.Less, n.upTo(n.Dimension(x, 0)), longest), 1, 2), x, n.Like(0, x))
	}
	fed := n.site().dynamicProduct(x, own(weights), own(weightScale), own(weightScale+1))
	if n.Has(bias) {
		fed = n.Binary(elementwise.Add, fed, n.Add(elementwise.AddN{}, n.Emit(array.Split{N: 2}, own(bias), n.Int(0))...))
	}
	inOrder := func(steps graph.Port) graph.Port {
		switch {
		case !backward:
			return steps
		case n.Has(lengths):
			return n.Add(array.ReverseSequence{BatchAxis: 1}, steps, n.In(lengths))
		default:
			return n.site().reversed(steps)
		}
	}
	fed = inOrder(fed)
	l := n.site().newLoop()
	l.trips = n.Add(lists.CommonLength{}, fed)
	state := func(input int) *variable {
		if n.Has(input) {
			return l.carry(own(input), graph.Desc{DType: tensor.Float32})
		}
		zeros := n.Add(array.Fill{}, n.vector(n.Dimension(x, 1), n.Int(n.positive("hidden_size"))), n.Like(0, x))
		return l.carry(zeros, graph.Desc{DType: tensor.Float32})
	}
	hidden, cell := state(firstHidden), state(firstCell)
	sum := func(a, b graph.Port) graph.Port { return l.add(elementwise.Binary{Fn: elementwise.Add}, a, b) }
	gated := func(gate, x graph.Port) graph.Port {
		return l.add(elementwise.Binary{Fn: elementwise.Mul}, l.add(elementwise.Unary{Fn: elementwise.Sigmoid}, gate), x)
	}
	remembered := l.dynamicProduct(hidden.current, l.take(own(recurrent)), l.take(own(recurrentScale)), l.take(own(recurrentScale+1)))
	gates := l.node(array.Split{N: 4}, sum(l.add(indexing.Gather{}, l.take(fed), l.turn()), remembered), l.integer(-1))
	input, output, forget, candidate := gates.Out(0), gates.Out(1), gates.Out(2), gates.Out(3)
	cell.next = sum(gated(forget, cell.current), gated(input, l.add(elementwise.Unary{Fn: elementwise.Tanh}, candidate)))
	hidden.next = gated(output, l.add(elementwise.Unary{Fn: elementwise.Tanh}, cell.next))
	result := hidden.next
	if n.Has(lengths) { // a sequence that has ended keeps its state, and gives zeros
		going := l.add(elementwise.Binary{Fn: elementwise.Less}, l.turn(), l.take(n.unsqueezed(n.asInt64(n.In(lengths)), 1)))
		result = l.add(elementwise.Select{}, going, result, l.constant(tensor.Scalar[float32](0)))
		for _, v := range []*variable{hidden, cell} {
			v.next = l.add(elementwise.Select{}, going, v.next, v.current)
		}
	}
	stacked := l.stack(result, graph.Desc{})
	l.close()
	return []graph.Port{inOrder(stacked()), hidden.final, cell.final}
}

// dynamicProduct quantises x by its own range, and multiplies it by quantised weights.
func (s site) dynamicProduct(x, weights, scale, zero graph.Port) graph.Port {
	own := s.node(quant.QuantizeRange{}, x)
	return s.add(quant.Product{}, s.add(quant.Quantize{}, x, own.Out(0), own.Out(1)), weights, own.Out(1), zero, s.constant(op.Absent), own.Out(0), scale)
}
