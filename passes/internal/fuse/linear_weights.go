package fuse

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// weights is the constant second input of a convolution or a product, seen as [taps, inputs, outputs].
// Each of its groups has its own inputs, and an equal share of the outputs.
type weights struct {
	value                         *tensor.Tensor
	taps, inputs, outputs, groups int
	swapped                       bool // it is stored as [taps, outputs, inputs]
}

// mostCopiedWeights keeps weights that many nodes share from becoming a large copy for each.
const mostCopiedWeights = 1 << 12

func weightsOf(n *graph.Node) (w weights, ok bool) {
	d := n.In(1).Desc()
	if !rewrite.IsPlainConst(n.In(1).Node) || d.DType != tensor.Float32 || d.Rank() < 2 || d.Value.Len() == 0 ||
		!usedOnce(n.In(1)) && d.Value.Len() > mostCopiedWeights {
		return w, false
	}
	w = weights{value: d.Value, taps: d.Shape[:d.Rank()-2].Len(), inputs: d.Dim(-2), outputs: d.Dim(-1), groups: 1}
	switch o := n.Op.(type) {
	case linear.MatMul:
		w.swapped, ok = o.TransposeB, d.Rank() == 2
	case linear.ConvTranspose:
		w.swapped, ok = true, !o.Depthwise && w.inputs == n.Out(0).Desc().Dim(-1)
	case linear.Conv:
		if o.Depthwise {
			w.inputs, w.outputs = 1, w.inputs*w.outputs
		}
		w.groups = max(n.In(0).Desc().Dim(-1)/w.inputs, 1)
		ok = w.outputs%w.groups == 0
	}
	if w.swapped {
		w.inputs, w.outputs = w.outputs, w.inputs
	}
	return w, ok
}

// runs calls visit on each stretch of weights along the last axis that lies in one group. Its first
// weight joins the given input and output channels; the next ones step through the outputs, or if swapped the inputs.
func (w weights) runs(values []float32, visit func(run []float32, input, output int)) {
	rows, length := w.inputs, w.outputs/w.groups
	if w.swapped {
		rows, length = w.outputs, w.inputs
	}
	for at := 0; at < len(values); at += length {
		row, group := at/length/w.groups%rows, at/length%w.groups
		if w.swapped {
			visit(values[at:at+length], 0, row)
		} else {
			visit(values[at:at+length], group*w.inputs+row, group*length)
		}
	}
}

// scaled returns a copy of the weights, multiplied by a value for each input channel or else for each output channel.
func (w weights) scaled(byInput, byOutput []float32) *tensor.Tensor {
	scaled := w.value.Clone()
	w.runs(op.Values[float32](scaled), func(run []float32, input, output int) {
		factors, first := byOutput, output
		if byInput != nil {
			factors, first = byInput, input
		}
		if w.swapped == (byInput != nil) {
			for i, factor := range factors[first:][:len(run)] {
				run[i] *= factor
			}
			return
		}
		for i := range run {
			run[i] *= factors[first]
		}
	})
	return scaled
}

// addProduct adds to each output's bias what the weights make of an input that is the same everywhere.
func (w weights) addProduct(bias, x []float32) {
	sums := make([]float64, len(bias))
	w.runs(op.Values[float32](w.value), func(run []float32, input, output int) {
		for i, weight := range run {
			if w.swapped {
				sums[output] += float64(weight) * float64(x[input+i])
			} else {
				sums[output+i] += float64(weight) * float64(x[input])
			}
		}
	})
	for i, sum := range sums {
		bias[i] += float32(sum)
	}
}
