package recurrent

import (
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// plainCell takes one float64 sequence through one direction of a recurrent op, as the formulas have it.
type plainCell struct {
	*recurrentKernel
	poller                kit.Poller
	activations           []GateActivation
	w, r, bias, peepholes []float64 // of the direction; the last two are optional

	x, h, memory []float64
	next, spare  []float64 // as long as h
}

func (k *recurrentKernel) runPlainly(c *op.Call, hidden int) {
	x, directions := c.In(0), k.directions()
	steps, batch := k.swapped(x.Shape()[0], x.Shape()[1])
	lengths, inputs := appendSequenceLengths(nil, c.In(recurrentLengths), steps, batch), x.Shape()[2]
	sequence := op.Values[float64](kit.ZeroedOutput(c, 0, tensor.Float64, k.sequenceShape(nil, steps, batch, hidden)...))
	first, second := k.swapped(directions, batch)
	var states [2][]float64
	for i := range k.kind.states {
		states[i] = op.Values[float64](kit.ZeroedOutput(c, 1+i, tensor.Float64, first, second, hidden))
		copy(states[i], optionalFloats[float64](c, recurrentHidden+i, "the first state", first, second, hidden))
	}
	// row returns sequence b's values in a tensor that is [count, batch, width] unless the batch comes first.
	row := func(values []float64, index, count, b, width int) []float64 {
		if k.BatchFirst {
			return values[(b*count+index)*width:][:width]
		}
		return values[(index*batch+b)*width:][:width]
	}
	for d := range directions {
		s := k.plainCell(c, d, hidden)
		for b := range batch {
			s.h = row(states[0], d, directions, b, hidden)
			if states[1] != nil {
				s.memory = row(states[1], d, directions, b, hidden)
			}
			length := kit.PerAxis(lengths, b, steps)
			if length == 0 && lengths != nil {
				clear(s.h)
				clear(s.memory)
			}
			for step := range length {
				if k.backward(d) {
					step = length - 1 - step
				}
				s.x = row(op.Values[float64](x), step, steps, b, inputs)
				k.kind.plainStep(s)
				copy(s.h, s.next)
				copy(row(sequence, step*directions+d, steps*directions, b, hidden), s.h)
			}
		}
	}
}

func (k *recurrentKernel) plainCell(c *op.Call, direction, hidden int) *plainCell {
	share := func(values []float64) []float64 {
		size := len(values) / k.directions()
		return values[direction*size:][:size]
	}
	return &plainCell{
		recurrentKernel: k, poller: kit.NewPoller(c), activations: k.activationsOf(direction),
		w: share(op.Values[float64](c.In(recurrentW))), r: share(op.Values[float64](c.In(recurrentR))),
		bias:      share(optionalFloats[float64](c, recurrentBias, "the bias", k.directions(), 2*k.kind.gates*hidden)),
		peepholes: share(optionalFloats[float64](c, recurrentPeepholes, "the peepholes' tensor", k.directions(), 3*hidden)),
		next:      make([]float64, hidden), spare: make([]float64, hidden),
	}
}

// weigh returns one unit's product of values by weights, plus its bias from the given half of the biases.
func (s *plainCell) weigh(weights, values []float64, half, gate, unit int) (sum float64) {
	s.poller.Spend(kit.FormulaCost + len(values))
	column := gate*len(s.h) + unit
	for i, v := range values {
		sum += v * weights[column*len(values)+i]
	}
	if len(s.bias) > 0 {
		sum += s.bias[half*len(s.bias)/2+column]
	}
	return sum
}

func (s *plainCell) fromInput(gate, unit int) float64 { return s.weigh(s.w, s.x, 0, gate, unit) }

func (s *plainCell) fromState(h []float64, gate, unit int) float64 {
	return s.weigh(s.r, h, 1, gate, unit)
}

func (s *plainCell) sum(gate, unit int) float64 {
	return s.fromInput(gate, unit) + s.fromState(s.h, gate, unit)
}

func (s *plainCell) activate(activation int, x float64) float64 {
	if bound := float64(s.Clip); bound > 0 {
		x = min(max(x, -bound), bound)
	}
	return s.activations[activation].at(x)
}

func (s *plainCell) stepRNN() {
	for i := range s.next {
		s.next[i] = s.activate(0, s.sum(0, i))
	}
}

func (s *plainCell) stepGRU() {
	for i, h := range s.h {
		s.spare[i] = s.activate(0, s.sum(1, i))
		if !s.kind.linearBeforeReset {
			s.spare[i] *= h
		}
	}
	for i, h := range s.h {
		var recalled float64
		if s.kind.linearBeforeReset {
			recalled = s.spare[i] * s.fromState(s.h, 2, i)
		} else {
			recalled = s.fromState(s.spare, 2, i)
		}
		update := s.activate(0, s.sum(0, i))
		s.next[i] = update*h + (1-update)*s.activate(1, s.fromInput(2, i)+recalled)
	}
}

func (s *plainCell) stepLSTM() {
	open := func(gate, unit int) float64 {
		sum := s.sum(gate, unit)
		if len(s.peepholes) > 0 {
			sum += s.peepholes[gate*len(s.h)+unit] * s.memory[unit]
		}
		return s.activate(0, sum)
	}
	for i := range s.next {
		input, forget := open(0, i), open(2, i)
		if s.kind.inputForget {
			forget = 1 - input
		}
		s.memory[i] = forget*s.memory[i] + input*s.activate(1, s.sum(3, i))
		s.next[i] = open(1, i) * s.activations[2].at(s.memory[i])
	}
}
