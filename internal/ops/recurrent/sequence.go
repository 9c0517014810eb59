package recurrent

import (
	"sync"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// cell is one run of a recurrent op, as it goes along the sequence.
type cell struct {
	kernel               *recurrentKernel
	poller               kit.Poller
	steps, batch, hidden int
	lengths              []int // or none, when every sequence is whole
	sequence             []float32
	states               [2][]float32 // updated where they are returned

	// These belong to the direction being run.
	direction   int
	activations []GateActivation
	stateBias   []float32 // optional
	peepholes   []float32 // optional
	projected   []float32 // the inputs' share of every gate at every step
	spare       []float32 // [batch, hidden]

	step int
}

var cells = sync.Pool{New: func() any { return new(cell) }}

func (s *cell) release() {
	*s = cell{lengths: s.lengths[:0]}
	cells.Put(s)
}

// active reports whether a sequence of the batch has the current step.
func (s *cell) active(b int) bool { return len(s.lengths) == 0 || s.step < s.lengths[b] }

// rowsOf returns a matrix with a row for each sequence of the batch, out of a
// tensor that is [count, batch, width] unless the batch comes first.
func (s *cell) rowsOf(values []float32, index, count, width int) kernels.Matrix {
	if s.kernel.BatchFirst {
		return kernels.Matrix{Data: values[index*width:], Stride: count * width}
	}
	return kernels.Matrix{Data: values[index*s.batch*width:], Stride: width}
}

// state returns the hidden state, or for 1 the cell state.
func (s *cell) state(i int) kernels.Matrix {
	return s.rowsOf(s.states[i], s.direction, s.kernel.directions(), s.hidden)
}

// gates returns the current step's gates, which start as the input's share.
func (s *cell) gates() kernels.Matrix {
	return s.rowsOf(s.projected, s.step, s.steps, s.kernel.kind.gates*s.hidden)
}

// units returns the count*hidden values of row b that start at the given multiple of hidden.
func (s *cell) units(m kernels.Matrix, b, first, count int) []float32 {
	return m.Data[b*m.Stride+first*s.hidden:][:count*s.hidden]
}

func (s *cell) runDirection(c *op.Call, direction int) {
	k, columns := s.kernel, s.kernel.kind.gates*s.hidden
	s.direction, s.activations = direction, k.activationsOf(direction)
	if peepholes := optionalFloats[float32](c, recurrentPeepholes, "the peepholes' tensor", k.directions(), 3*s.hidden); peepholes != nil {
		s.peepholes = peepholes[direction*3*s.hidden:]
	}
	s.projected = op.Values[float32](c.Alloc(tensor.Float32, s.steps, s.batch, columns))
	s.spare = op.Values[float32](c.Alloc(tensor.Float32, s.batch, s.hidden))
	inputs := c.In(0).Shape()[2]
	projection := kernels.Product{
		Rows: s.steps * s.batch, Depth: inputs, Columns: columns, C: s.projected, CStride: columns,
		A: kernels.Matrix{Data: op.Values[float32](c.In(0)), Stride: inputs}, PackedB: k.weights[direction].input,
	}
	if bias := optionalFloats[float32](c, recurrentBias, "the bias", k.directions(), 2*columns); bias != nil {
		projection.Bias, s.stateBias = bias[2*direction*columns:], bias[(2*direction+1)*columns:]
	}
	linear.RunProduct(c, &projection)

	for i := range s.steps {
		s.step = i
		if k.backward(direction) {
			s.step = s.steps - 1 - i
		}
		s.poller.Spend(s.batch * s.hidden * columns / 16)
		k.kind.step(s, c)
		s.record()
	}
	for b, length := range s.lengths {
		for i := 0; i < k.kind.states && length == 0; i++ {
			clear(s.units(s.state(i), b, 0, 1))
		}
	}
}

// record copies the hidden state to the output, which is zero past a sequence's end.
func (s *cell) record() {
	directions := s.kernel.directions()
	out, h := s.rowsOf(s.sequence, s.step*directions+s.direction, s.steps*directions, s.hidden), s.state(0)
	for b := range s.batch {
		s.poller.Spend(kit.ScatteredCost)
		if s.active(b) {
			copy(s.units(out, b, 0, 1), s.units(h, b, 0, 1))
		} else {
			clear(s.units(out, b, 0, 1))
		}
	}
}

// stateProduct describes from·weights plus the recurrent bias, for count gates from the first given.
func (s *cell) stateProduct(from kernels.Matrix, weights *kernels.Packed, first, count int) kernels.Product {
	// Weights that don't quite fit in the cache are best read back and forth.
	m := kernels.Product{Rows: s.batch, Depth: s.hidden, Columns: count * s.hidden, A: from, PackedB: weights, Backward: s.step%2 == 1}
	if s.stateBias != nil {
		m.Bias = s.stateBias[first*s.hidden:]
	}
	return m
}

// addToGates adds a stateProduct to its gates.
func (s *cell) addToGates(c *op.Call, from kernels.Matrix, weights *kernels.Packed, first, count int) {
	m, gates := s.stateProduct(from, weights, first, count), s.gates()
	m.C, m.CStride = gates.Data[first*s.hidden:], gates.Stride
	m.Residual = m.C
	linear.RunProduct(c, &m)
}

// activate clips what goes into some gates, and applies one of the direction's activations.
func (s *cell) activate(gates []float32, activation int) {
	s.poller.Spend(kit.FormulaCost + len(gates))
	if bound := s.kernel.Clip; bound > 0 {
		clip := kernels.Activation{Kind: kernels.ActClip, Alpha: -bound, Beta: bound}
		clip.Apply(gates, gates)
	}
	s.activations[activation].apply(gates, gates)
}
