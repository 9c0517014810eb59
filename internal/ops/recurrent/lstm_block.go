package recurrent

import (
	"errors"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// BlockLSTM is an LSTM that gives all that each step computes, which a Recurrent layer does not.
//
// Inputs: x, the cell state, the hidden state, the weights for x above those for the hidden state, the three peepholes,
// the bias, and for a sequence the number of steps to run. Outputs: the input gate, the cell state, the forget gate,
// the output gate, the cell's input, the cell's output, the hidden state.
type BlockLSTM struct {
	Sequence    bool // x and the outputs have a first axis of time
	ForgetFirst bool // the gates are in the order input, forget, cell, output, and not input, cell, forget, output
	Peepholes   bool
	ForgetBias  float32
	Clip        float32 // of the cell state, if positive
}

const blockLSTMOutputs = 7

func (o BlockLSTM) Spec() graph.Spec {
	spec := graph.Spec{Name: "BlockLSTM", Inputs: 8, Outputs: blockLSTMOutputs, Widen: true}
	if o.Sequence {
		spec.Inputs++
	}
	return spec
}

func (o BlockLSTM) Infer(in []graph.Desc) []graph.Desc {
	y := graph.Describe(in[0].DType, in[1].Dim(0), in[1].Dim(1))
	if o.Sequence {
		y.Shape = append(tensor.Shape{in[0].Dim(0)}, y.Shape...)
	}
	return slices.Repeat(kit.One(y), blockLSTMOutputs)
}

func (o BlockLSTM) Run(c *op.Call) error {
	x, state, weights := c.In(0), c.In(1).Shape(), c.In(3)
	steps, lead := 1, 1
	if o.Sequence {
		steps, lead = kit.IntOf(c.In(8)), 2
	}
	if x.Rank() != lead+1 || len(state) != 2 || x.Shape()[lead-1] != state[0] || !c.In(2).Shape().Equal(state) {
		return errors.New("x and both states must have one batch size, and the states one shape")
	}
	features, units := x.Shape()[lead], state[1]
	if !weights.Shape().Equal(tensor.Shape{features + units, 4 * units}) || c.In(7).Len() != 4*units ||
		o.Peepholes && (c.In(4).Len() != units || c.In(5).Len() != units || c.In(6).Len() != units) {
		return errors.New("the weights, the peepholes or the bias do not fit x and the states")
	}
	if o.Sequence && (steps < 0 || steps > x.Shape()[0]) {
		return errors.New("the number of steps is out of range")
	}
	var outputs [blockLSTMOutputs]*tensor.Tensor
	for i := range outputs {
		outputs[i] = kit.ZeroedTensor(c, tensor.Float32, append(slices.Clone(x.Shape()[:lead]), units)...)
	}
	fromX := op.Values[float32](c.Apply(linear.MatMul{}, x, c.View(weights, 0, features, 4*units)))
	recurrent, cell, hidden, size := c.View(weights, features*4*units, units, 4*units), c.In(1), c.In(2), state.Len()
	p := kit.NewPoller(c)
	for step := range steps * min(size, 1) {
		var now [blockLSTMOutputs][]float32
		for i, output := range outputs {
			now[i] = op.Values[float32](output)[step*size:]
		}
		o.step(c, &p, now, fromX[4*step*size:], op.Values[float32](c.Apply(linear.MatMul{}, hidden, recurrent)), op.Values[float32](cell))
		cell, hidden = c.View(outputs[1], step*size, state...), c.View(outputs[6], step*size, state...)
	}
	for i, output := range outputs {
		c.Set(i, output)
	}
	return nil
}

func (o BlockLSTM) step(c *op.Call, p *kit.Poller, outputs [blockLSTMOutputs][]float32, fromX, fromHidden, cells []float32) {
	bias := op.Values[float32](c.In(7))
	units, cellGate, forgetGate := len(bias)/4, 1, 2
	if o.ForgetFirst {
		cellGate, forgetGate = 2, 1
	}
	var peepholes [3][]float32
	for i := range peepholes {
		peepholes[i] = op.Values[float32](c.In(4 + i))
	}
	for at, previous := range cells {
		p.Spend(5*kit.FormulaCost + units)
		unit := at % units
		sum := func(gate int) float64 {
			from := 4*(at-unit) + gate*units + unit
			return float64(fromX[from] + fromHidden[from] + bias[gate*units+unit])
		}
		open := func(sum float64, peephole int, cell float64) float64 {
			if o.Peepholes {
				sum += float64(peepholes[peephole][unit]) * cell
			}
			return 1 / (1 + math.Exp(-sum))
		}
		input, forget := open(sum(0), 0, float64(previous)), open(sum(forgetGate)+float64(o.ForgetBias), 1, float64(previous))
		candidate := math.Tanh(sum(cellGate))
		cell := candidate*input + float64(previous)*forget
		if o.Clip > 0 {
			cell = min(max(cell, float64(-o.Clip)), float64(o.Clip))
		}
		output, squashed := open(sum(3), 2, cell), math.Tanh(cell)
		for i, value := range [...]float64{input, cell, forget, output, candidate, squashed, squashed * output} {
			outputs[i][at] = float32(value)
		}
	}
}
