package recurrent

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Direction is the order in which a recurrent op reads its sequence.
type Direction uint8

// A bidirectional op has two sets of weights, the forward one first.
const (
	Forward Direction = iota
	Backward
	Bidirectional
)

func (d Direction) String() string { return [...]string{"forward", "reverse", "bidirectional"}[d] }

// Recurrence holds what RNN, GRU and LSTM share. Their inputs and outputs are those of ONNX:
//
//	x        [steps, batch, input]
//	w        [directions, gates*hidden, input]
//	r        [directions, gates*hidden, hidden]
//	bias     [directions, 2*gates*hidden], optional like all that follow
//	lengths  [batch]
//	h        [directions, batch, hidden], the first state
//
// They give every state, [steps, directions, batch, hidden], and the last.
type Recurrence struct {
	Direction   Direction
	BatchFirst  bool             // batch is the first axis of x, of the states and of the outputs
	Hidden      int              // or zero, for what r implies
	Clip        float32          // bounds what goes into each gate, unless zero
	Activations []GateActivation // for each direction in turn, or none for the usual ones
}

// The inputs of a recurrent op after x.
const (
	recurrentW = 1 + iota
	recurrentR
	recurrentBias
	recurrentLengths
	recurrentHidden
	recurrentCell
	recurrentPeepholes
)

func (o *Recurrence) directions() int { return 1 + int(o.Direction/Bidirectional) }

// swapped puts the two leading dimensions of x or a state in the other order, if the batch is first.
func (o *Recurrence) swapped(other, batch int) (int, int) {
	if o.BatchFirst {
		return batch, other
	}
	return other, batch
}

// backward reports whether the given one of the op's directions reads the sequence from its end.
func (o *Recurrence) backward(direction int) bool { return o.Direction == Backward || direction == 1 }

func (o *Recurrence) sequenceShape(to []int, steps, batch, hidden int) []int {
	if o.BatchFirst {
		return append(to, batch, steps, o.directions(), hidden)
	}
	return append(to, steps, o.directions(), batch, hidden)
}

func (o *Recurrence) infer(in []graph.Desc, states int) []graph.Desc {
	steps, batch := o.swapped(in[0].Dim(0), in[0].Dim(1))
	hidden := in[recurrentR].Dim(2)
	out := kit.One(graph.Describe(in[0].DType, o.sequenceShape(nil, steps, batch, hidden)...))
	first, second := o.swapped(o.directions(), batch)
	for range states {
		out = append(out, graph.Describe(in[0].DType, first, second, hidden))
	}
	return out
}

// Cost counts a multiplication and an addition for each weight at each step.
func (Recurrence) Cost(in, _ []graph.Desc) float64 {
	return 2 * (op.Elements(in[recurrentW]) + op.Elements(in[recurrentR])) * float64(max(in[0].Dim(0), 1)*max(in[0].Dim(1), 1))
}

// Traffic counts the recurrent weights at each step, since a step needs the one before.
func (o Recurrence) Traffic(in, out []graph.Desc) float64 {
	steps, _ := o.swapped(in[0].Dim(0), in[0].Dim(1))
	return analysis.Bytes(in...) + analysis.Bytes(out...) + float64(max(steps-1, 0))*analysis.Bytes(in[recurrentR])
}

// cellKind is what sets RNN, GRU and LSTM apart.
type cellKind struct {
	gates, states int
	activations   []GateActivation // the usual ones
	lastApart     bool             // the last gate's recurrent product waits for the other gates
	step          func(*cell, *op.Call)
	plainStep     func(*plainCell)

	linearBeforeReset, inputForget bool // see GRU and LSTM
}

// recurrentWeights are the packed weights of one direction.
type recurrentWeights struct{ input, state, lastGate *kernels.Packed }

// recurrentKernel runs any of the three ops. Its weights are nil unless they are constants.
type recurrentKernel struct {
	Recurrence
	kind    cellKind
	weights [2]recurrentWeights
}

func (k *recurrentKernel) checkWeights(w, r tensor.Shape) error {
	if len(w) != 3 || len(r) != 3 || r[2] == 0 || k.Hidden != 0 && r[2] != k.Hidden ||
		!r[:2].Equal(tensor.Shape{k.directions(), k.kind.gates * r[2]}) || !w[:2].Equal(r[:2]) {
		return fmt.Errorf("weights of shapes %s and %s do not suit a %s layer of %d gates and the hidden size given", w, r, k.Direction, k.kind.gates)
	}
	if want := len(k.kind.activations) * k.directions(); len(k.Activations) != 0 && len(k.Activations) != want {
		return fmt.Errorf("there are %d activations, want %d", len(k.Activations), want)
	}
	return nil
}

func (k *recurrentKernel) activationsOf(direction int) []GateActivation {
	if len(k.Activations) == 0 {
		return k.kind.activations
	}
	return k.Activations[direction*len(k.kind.activations):]
}

func (k *recurrentKernel) pack(w, r []float32, inputs, hidden int, packInput func(*kernels.Packed, kernels.Matrix, int, int)) {
	columns := k.kind.gates * hidden
	rows := func(matrix []float32, first, count, depth int) *kernels.Packed {
		return kernels.Pack(kernels.Matrix{Data: matrix[first*depth:], Stride: depth, Transposed: true}, depth, count)
	}
	for d := range k.directions() {
		weights, together := &k.weights[d], columns
		if k.kind.lastApart {
			together -= hidden
			weights.lastGate = rows(r, d*columns+together, hidden, hidden)
		}
		weights.input, weights.state = new(kernels.Packed), rows(r, d*columns, together, hidden)
		packInput(weights.input, kernels.Matrix{Data: w[d*columns*inputs:], Stride: inputs, Transposed: true}, inputs, columns)
	}
}

func (k *recurrentKernel) prepare(in []graph.Desc) (op.Kernel, []int) {
	w, r := linear.ConstantWeights(in[recurrentW]), linear.ConstantWeights(in[recurrentR])
	if w == nil || r == nil || k.checkWeights(in[recurrentW].Shape, in[recurrentR].Shape) != nil || !linear.WorthKeepingPacked(len(w)+len(r), in[recurrentR].Dim(1)) {
		return nil, nil
	}
	k.pack(w, r, in[recurrentW].Dim(2), in[recurrentR].Dim(2), (*kernels.Packed).RepackForPairs)
	return k, []int{recurrentW, recurrentR}
}

// optionalFloats returns an optional input that must have a certain shape, or nil.
func optionalFloats[T kit.Float](c *op.Call, input int, name string, shape ...int) []T {
	t := c.In(input)
	if t == nil {
		return nil
	}
	if !t.Shape().Equal(shape) {
		op.Check(fmt.Errorf("%s has shape %s, want %s", name, t.Shape(), tensor.Shape(shape).String()))
	}
	return op.Values[T](t)
}

// appendSequenceLengths appends nothing if the input is left out.
func appendSequenceLengths(to []int, lengths *tensor.Tensor, steps, batch int) []int {
	to = kit.AppendOptionalInts(to, lengths)
	if lengths != nil && (len(to) != batch || slices.ContainsFunc(to, func(n int) bool { return n < 0 || n > steps })) {
		op.Check(kit.Misfit("want %d sequence lengths from 0 to %d, got %s", batch, steps, lengths.Sample(8)))
	}
	return to
}

func (k *recurrentKernel) Run(c *op.Call) error {
	x, w, r := c.In(0), c.In(recurrentW), c.In(recurrentR)
	if err := k.checkWeights(w.Shape(), r.Shape()); err != nil {
		return err
	}
	if x.DType() != tensor.Float32 && x.DType() != tensor.Float64 {
		return kit.UnsupportedType(x.DType())
	}
	if x.Rank() != 3 || x.Shape()[2] != w.Shape()[2] {
		return fmt.Errorf("the weights take sequences of %d values, not the shape %s", w.Shape()[2], x.Shape())
	}
	hidden := r.Shape()[2]
	if x.DType() == tensor.Float64 {
		k.runPlainly(c, hidden)
		return nil
	}
	if k.weights[0].input == nil {
		linear.CheckPacking(c, w.Len()+r.Len(), r.Shape()[1])
		k.pack(op.Values[float32](w), op.Values[float32](r), w.Shape()[2], hidden, (*kernels.Packed).Repack)
	}
	s, _ := cells.Get().(*cell)
	defer s.release()
	s.kernel, s.hidden, s.poller = k, hidden, kit.NewPoller(c)
	s.steps, s.batch = k.swapped(x.Shape()[0], x.Shape()[1])
	s.lengths = appendSequenceLengths(s.lengths, c.In(recurrentLengths), s.steps, s.batch)
	var room kit.Dims
	s.sequence = op.Values[float32](c.Output(0, tensor.Float32, k.sequenceShape(room[:0], s.steps, s.batch, hidden)...))
	first, second := k.swapped(k.directions(), s.batch)
	for i := range k.kind.states {
		s.states[i] = op.Values[float32](c.Output(1+i, tensor.Float32, first, second, hidden))
		if copy(s.states[i], optionalFloats[float32](c, recurrentHidden+i, "the first state", first, second, hidden)) == 0 {
			clear(s.states[i])
		}
	}
	s.rows = s.batch
	if groups := s.strandsPerDirection(c); groups > 0 {
		s.runStrands(c, groups)
		return nil
	}
	for d := 0; d < k.directions() && s.batch > 0; d++ {
		s.beginDirection(c, d)
		s.runSteps(c)
	}
	return nil
}
