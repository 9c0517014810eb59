package recurrent

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/op"
)

var (
	rnnActivations  = []GateActivation{{Name: "Tanh"}}
	gruActivations  = []GateActivation{{Name: "Sigmoid"}, {Name: "Tanh"}}
	lstmActivations = []GateActivation{{Name: "Sigmoid"}, {Name: "Tanh"}, {Name: "Tanh"}}
)

// RNN is a plain recurrent layer, with one gate; see Recurrence.
type RNN struct{ Recurrence }

func (RNN) Spec() graph.Spec {
	return graph.Spec{Name: "RNN", Inputs: 3, Optional: 3, Outputs: 2, Widen: true}
}

func (o RNN) Infer(in []graph.Desc) []graph.Desc         { return o.infer(in, 1) }
func (o RNN) Prepare(in []graph.Desc) (op.Kernel, []int) { return o.kernel().prepare(in) }
func (o RNN) Run(c *op.Call) error                       { return o.kernel().Run(c) }

func (o RNN) kernel() *recurrentKernel {
	return &recurrentKernel{Recurrence: o.Recurrence, kind: cellKind{
		gates: 1, states: 1, activations: rnnActivations, step: (*cell).stepRNN, plainStep: (*plainCell).stepRNN,
	}}
}

func (s *cell) stepRNN(c *op.Call) {
	h, gates := s.state(0), s.gates()
	s.multiply(c, &s.early, gates, h, gates.data)
	for b := range s.rows {
		if gate := s.units(gates, b, 0, 1); s.active(b) {
			s.activate(gate, 0)
			copy(s.units(h, b, 0, 1), gate)
		}
	}
}

// GRU is a gated recurrent layer, with gates in the order update, reset, candidate; see Recurrence.
type GRU struct {
	Recurrence
	LinearBeforeReset bool // the reset gate scales the state's product, not the state
}

func (GRU) Spec() graph.Spec {
	return graph.Spec{Name: "GRU", Inputs: 3, Optional: 3, Outputs: 2, Widen: true}
}

func (o GRU) Infer(in []graph.Desc) []graph.Desc         { return o.infer(in, 1) }
func (o GRU) Prepare(in []graph.Desc) (op.Kernel, []int) { return o.kernel().prepare(in) }
func (o GRU) Run(c *op.Call) error                       { return o.kernel().Run(c) }

func (o GRU) kernel() *recurrentKernel {
	return &recurrentKernel{Recurrence: o.Recurrence, kind: cellKind{
		gates: 3, states: 1, activations: gruActivations, lastApart: true, linearBeforeReset: o.LinearBeforeReset,
		step: (*cell).stepGRU, plainStep: (*plainCell).stepGRU,
	}}
}

func (s *cell) stepGRU(c *op.Call) {
	linearBeforeReset := s.kernel.kind.linearBeforeReset
	h, gates, spare := s.state(0), s.gates(), batchRows{data: s.spare, stride: s.hidden}
	s.multiply(c, &s.early, gates, h, gates.data)
	if linearBeforeReset {
		s.multiply(c, &s.last, spare, h, nil)
	}
	for b := range s.rows {
		reset, scaled := s.units(gates, b, 1, 1), s.units(spare, b, 0, 1)
		if !s.usual {
			s.activate(s.units(gates, b, 0, 2), 0)
		}
		switch {
		case linearBeforeReset && s.usual:
			kernels.AddGated(s.units(gates, b, 2, 1), scaled, reset)
		case linearBeforeReset:
			addProducts(s.units(gates, b, 2, 1), reset, scaled)
		case s.usual:
			kernels.Gate(scaled, s.units(h, b, 0, 1), reset)
		default:
			kernels.OpMul.Each(scaled, reset, s.units(h, b, 0, 1))
		}
	}
	if !linearBeforeReset {
		candidates := batchRows{data: gates.data[2*s.hidden:], stride: gates.stride}
		s.multiply(c, &s.last, candidates, spare, candidates.data)
	}
	for b := range s.rows {
		if s.active(b) {
			s.updateGRU(s.units(h, b, 0, 1), s.units(gates, b, 2, 1), s.units(gates, b, 0, 1))
		}
	}
}

func (s *cell) updateGRU(state, candidate, update []float32) {
	if s.usual {
		kernels.UpdateGRU(state, candidate, update)
		return
	}
	s.activate(candidate, 1)
	kernels.OpSub.Each(state, state, candidate)
	kernels.OpMul.Each(state, state, update)
	kernels.OpAdd.Each(state, state, candidate)
}

// LSTM is a long short-term memory layer, with gates in the order input, output, forget, candidate; see Recurrence.
// It also takes the first cell state and peepholes, [directions, 3*hidden], and also gives the last cell state.
type LSTM struct {
	Recurrence
	InputForget bool // the forget gate is one minus the input gate
}

func (LSTM) Spec() graph.Spec {
	return graph.Spec{Name: "LSTM", Inputs: 3, Optional: 5, Outputs: 3, Widen: true}
}

func (o LSTM) Infer(in []graph.Desc) []graph.Desc         { return o.infer(in, 2) }
func (o LSTM) Prepare(in []graph.Desc) (op.Kernel, []int) { return o.kernel().prepare(in) }
func (o LSTM) Run(c *op.Call) error                       { return o.kernel().Run(c) }

func (o LSTM) kernel() *recurrentKernel {
	return &recurrentKernel{Recurrence: o.Recurrence, kind: cellKind{
		gates: 4, states: 2, activations: lstmActivations, inputForget: o.InputForget,
		step: (*cell).stepLSTM, plainStep: (*plainCell).stepLSTM,
	}}
}

func (s *cell) stepLSTM(c *op.Call) {
	h, memory, gates := s.state(0), s.state(1), s.gates()
	s.multiply(c, &s.early, gates, h, gates.data)
	for b := range s.rows {
		if s.active(b) {
			s.updateLSTM(s.units(gates, b, 0, 4), s.units(h, b, 0, 1), s.units(memory, b, 0, 1))
		}
	}
}

func (s *cell) updateLSTM(gates, h, memory []float32) {
	n := s.hidden
	input, output, forget, candidate := gates[:n], gates[n:2*n], gates[2*n:3*n], gates[3*n:]
	if s.usual {
		kernels.UpdateLSTM(memory, candidate, input, forget)
		kernels.GateTanh(h, memory, output)
		return
	}
	if s.peepholes == nil {
		s.activate(gates[:3*n], 0)
	} else {
		s.addPeephole(input, 0, memory)
		s.addPeephole(forget, 2, memory)
		s.activate(input, 0)
		s.activate(forget, 0)
	}
	if s.kernel.kind.inputForget {
		for i, x := range input {
			forget[i] = 1 - x
		}
	}
	s.activate(candidate, 1)
	kernels.OpMul.Each(memory, memory, forget)
	addProducts(memory, input, candidate)
	if s.peepholes != nil {
		s.addPeephole(output, 1, memory)
		s.activate(output, 0)
	}
	s.activations[2].apply(h, memory)
	kernels.OpMul.Each(h, h, output)
}

func (s *cell) addPeephole(gate []float32, index int, memory []float32) {
	for i, weight := range s.peepholes[index*s.hidden:][:s.hidden] {
		gate[i] += weight * memory[i]
	}
}

// addProducts adds a*b to dst, and overwrites a.
func addProducts(dst, a, b []float32) {
	kernels.OpMul.Each(a, a, b)
	kernels.OpAdd.Each(dst, dst, a)
}
