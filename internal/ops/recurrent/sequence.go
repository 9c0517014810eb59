package recurrent

import (
	"slices"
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
	usual       bool         // the activations are the usual ones, with no clip or peepholes, and so have kernels of their own
	peepholes   []float32    // optional
	projected   []float32    // the inputs' share of every gate at every step
	spare       []float32    // [batch, hidden]
	early, last stateProduct // for the gates that need only the state, and for one that is apart

	// A strand runs only some sequences of the batch. Rows are counted from its first.
	first, rows int

	step int
}

var cells = sync.Pool{New: func() any { return new(cell) }}

func (s *cell) release() {
	*s = cell{lengths: s.lengths[:0]}
	cells.Put(s)
}

// active reports whether a sequence of the batch has the current step.
func (s *cell) active(b int) bool { return len(s.lengths) == 0 || s.step < s.lengths[s.first+b] }

// batchRows has a row for each sequence of the batch. Unlike a kernels.Matrix, it is small enough to stay in registers.
type batchRows struct {
	data   []float32
	stride int
}

// rowsOf returns a matrix with a row for each sequence of the batch, out of a
// tensor that is [count, batch, width] unless the batch comes first.
func (s *cell) rowsOf(values []float32, index, count, width int) batchRows {
	if s.kernel.BatchFirst {
		return batchRows{data: values[(s.first*count+index)*width:], stride: count * width}
	}
	return batchRows{data: values[(index*s.batch+s.first)*width:], stride: width}
}

// state returns the hidden state, or for 1 the cell state.
func (s *cell) state(i int) batchRows {
	return s.rowsOf(s.states[i], s.direction, s.kernel.directions(), s.hidden)
}

// gates returns the current step's gates, which start as the input's share.
func (s *cell) gates() batchRows {
	return s.rowsOf(s.projected, s.step, s.steps, s.kernel.kind.gates*s.hidden)
}

// units returns the count*hidden values of row b that start at the given multiple of hidden.
func (s *cell) units(m batchRows, b, first, count int) []float32 {
	return m.data[b*m.stride+first*s.hidden:][:count*s.hidden]
}

// beginDirection does all that does not depend on the state.
func (s *cell) beginDirection(c *op.Call, direction int) {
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
	var stateBias []float32
	if bias := optionalFloats[float32](c, recurrentBias, "the bias", k.directions(), 2*columns); bias != nil {
		projection.Bias, stateBias = bias[2*direction*columns:], bias[(2*direction+1)*columns:]
	}
	linear.RunProduct(c, &projection)

	s.usual = k.Clip <= 0 && s.peepholes == nil && !k.kind.inputForget && slices.EqualFunc(s.activations[:len(k.kind.activations)], k.kind.activations,
		func(a, b GateActivation) bool { return a.Name == b.Name })
	early := columns
	if k.kind.lastApart {
		early -= s.hidden
		s.last.plan(c, s, k.weights[direction].lastGate, s.hidden, stateBias[min(early, len(stateBias)):])
	}
	s.early.plan(c, s, k.weights[direction].state, early, stateBias)
}

// runSteps goes along the sequences. It does not use c if its products are alone.
func (s *cell) runSteps(c *op.Call) {
	k, columns := s.kernel, s.kernel.kind.gates*s.hidden
	for i := range s.steps {
		s.step = i
		if k.backward(s.direction) {
			s.step = s.steps - 1 - i
		}
		s.poller.Spend(s.rows * columns * (1 + s.hidden/16))
		k.kind.step(s, c)
		s.record()
	}
	for b := range min(s.rows, len(s.lengths)) {
		for i := 0; i < k.kind.states && s.lengths[s.first+b] == 0; i++ {
			clear(s.units(s.state(i), b, 0, 1))
		}
	}
}

// record copies the hidden state to the output, which is zero past a sequence's end.
func (s *cell) record() {
	directions := s.kernel.directions()
	out, h := s.rowsOf(s.sequence, s.step*directions+s.direction, s.steps*directions, s.hidden), s.state(0)
	for b := range s.rows {
		s.poller.Spend(kit.ScatteredCost)
		if s.active(b) {
			copy(s.units(out, b, 0, 1), s.units(h, b, 0, 1))
		} else {
			clear(s.units(out, b, 0, 1))
		}
	}
}

// A stateProduct is the state times some gates' weights, plus their recurrent bias. It is
// planned once for all steps, since planning a small one takes as long as computing it.
type stateProduct struct {
	kernels.Product
	alone bool // it is one chunk, and too short to need cancelling
}

func (m *stateProduct) plan(c *op.Call, s *cell, weights *kernels.Packed, columns int, bias []float32) {
	m.Product = kernels.Product{Rows: s.batch, Depth: s.hidden, Columns: columns, PackedB: weights}
	m.Bias = bias
	m.alone = m.Rows*m.Depth*m.Columns <= kit.MostUnpolled && m.Split(c.Cores()) == 1
}

// multiply sets to to the product of from, plus the residual if there is one.
func (s *cell) multiply(c *op.Call, m *stateProduct, to, from batchRows, residual []float32) {
	m.A.Data, m.A.Stride, m.C, m.CStride, m.Residual = from.data, from.stride, to.data, to.stride, residual
	m.Backward = s.step%2 == 1 // weights that don't quite fit in the cache are best read back and forth
	if m.alone {
		m.Run(0)
	} else {
		linear.RunProduct(c, &m.Product)
	}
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
