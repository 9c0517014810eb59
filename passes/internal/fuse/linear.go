package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// Linear folds what surrounds a convolution or a matrix product into it. Batch norms and other constant scales and shifts go
// into the weights. The bias, a residual and an activation are applied before each result is stored.
func Linear(g *graph.Graph, env *rewrite.Env) error {
	return rewrite.Forward(g, env, absorbTranspose, absorbPad, absorbAffineBefore, absorbAffineAfter, absorbAddend, absorbActivation, absorbGate)
}

// linearAt returns the float32 convolution or product that makes p for one user, if it has no activation yet.
func linearAt(p graph.Port) *graph.Node {
	var activation kernels.Activation
	switch o := p.Node.Op.(type) {
	case linear.Conv:
		activation = o.Activation
	case linear.ConvTranspose:
		activation = o.Activation
	case linear.BlockMatMul:
		activation = o.Activation
		if given(p.Node, linear.GateInput) {
			return nil
		}
	case linear.MatMul:
		activation = o.Activation
		if p.Node.In(1).Desc().Rank() < 2 {
			return nil
		}
	default:
		return nil
	}
	if activation.Kind != kernels.ActNone || !usedOnce(p) || !isFloat32(p) {
		return nil
	}
	return p.Node
}

func hasResidual(n *graph.Node) bool {
	return !graph.Is[linear.ConvTranspose](n) && given(n, linear.ResidualInput)
}

// biasOf returns n's bias with a value for each channel, which are zeros if it has none. It fails if the bias is not constant.
func biasOf(n *graph.Node) ([]float32, bool) {
	channels := n.Out(0).Desc().Dim(-1)
	if channels <= 0 || channels > 1<<24 {
		return nil, false
	}
	if !given(n, linear.BiasInput) {
		return make([]float32, channels), true
	}
	bias, ok := channelsAt(n.In(linear.BiasInput), n.Out(0).Desc())
	return spread(bias, channels), ok
}

// spread returns a new slice that repeats values up to a length.
func spread(values []float32, length int) []float32 {
	return slices.Repeat(values, length/max(len(values), 1))
}

func absorbAffineAfter(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	a, ok := affineAt(n)
	if !ok {
		return nil
	}
	source := linearAt(a.x)
	if source == nil {
		return nil
	}
	bias, ok := biasOf(source)
	if !ok {
		return nil
	}
	inputs := r.Padded(source, linear.BiasInput+1)
	if a.scale != nil {
		w, ok := weightsOf(source)
		if !ok || hasResidual(source) || w.outputs != len(bias) {
			return nil
		}
		scale := spread(a.scale, len(bias))
		inputs[1] = r.Constant(w.scaled(nil, scale))
		for i := range bias {
			bias[i] *= scale[i]
		}
	}
	for i, shift := range spread(a.shift, len(bias)) {
		bias[i] += shift
	}
	inputs[linear.BiasInput], r.Principal = r.Constant(tensor.Vector(bias...)), source
	return r.Emit(source.Op, inputs...)
}

// absorbAffineBefore folds a scale or a shift of the input into the weights or the bias. A shift would not reach any padding.
func absorbAffineBefore(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	conv, isConv := n.Op.(linear.Conv)
	if product, ok := n.Op.(linear.MatMul); !isConv && (!ok || product.TransposeA) {
		return nil
	}
	a, isAffine := affineAt(n.In(0).Node)
	if !isAffine || !usedOnce(n.In(0)) {
		return nil
	}
	w, constant := weightsOf(n)
	bias, biased := biasOf(n)
	if !constant || !biased || w.outputs != len(bias) || a.x.Desc().Dim(-1) != w.inputs*w.groups {
		return nil
	}
	inputs := r.Padded(n, linear.BiasInput+1)
	switch inputs[0] = a.x; {
	case a.scale != nil:
		inputs[1] = r.Constant(w.scaled(spread(a.scale, w.inputs*w.groups), nil))
	case isPadded(conv.Window, w.taps) || !isSmallShift(a.shift):
		return nil
	default:
		w.addProduct(bias, spread(a.shift, w.inputs*w.groups))
		inputs[linear.BiasInput] = r.Constant(tensor.Vector(bias...))
	}
	return r.Emit(n.Op, inputs...)
}

// isSmallShift reports whether a shift is small. A large one centres its input, and doing that after the product would lose digits.
func isSmallShift(shift []float32) bool {
	return !slices.ContainsFunc(shift, func(v float32) bool { return max(v, -v) > 8 })
}

func isPadded(w linear.Window, taps int) bool {
	return w.Padding != linear.PadExplicit && taps > 1 || w.HasPads()
}

// absorbAddend takes in a bias that is not constant, or a residual.
func absorbAddend(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	for _, operands := range slices.Backward(bothWays(n, elementwise.Add)) {
		source, addend := linearAt(operands[0]), operands[1]
		if source == nil || hasResidual(source) || graph.Is[linear.ConvTranspose](source) {
			continue
		}
		at, result, d := linear.ResidualInput, operands[0].Desc(), addend.Desc()
		if d.Rank() == 1 && !given(source, linear.BiasInput) {
			at = linear.BiasInput
		} else if !slices.EqualFunc(result.Shape, d.Shape, func(a, b int) bool { return a == b || a < 0 && b != 1 || b < 0 && a != 1 }) {
			continue
		}
		inputs := r.Padded(source, at+1)
		inputs[at], r.Principal = addend, source
		return r.Emit(source.Op, inputs...)
	}
	return nil
}

func absorbActivation(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	activation, ok := activationOf(n)
	if !ok {
		return nil
	}
	source := linearAt(n.In(0))
	if source == nil {
		return nil
	}
	r.Principal = source
	switch o := source.Op.(type) {
	case linear.Conv:
		o.Activation = activation
		return r.Emit(o, source.Inputs()...)
	case linear.ConvTranspose:
		o.Activation = activation
		return r.Emit(o, source.Inputs()...)
	case linear.BlockMatMul:
		o.Activation = activation
		return r.Emit(o, source.Inputs()...)
	default:
		product := o.(linear.MatMul)
		product.Activation = activation
		return r.Emit(product, source.Inputs()...)
	}
}

// absorbGate takes in the product with another tensor that follows a quantised layer's activation, as in SwiGLU.
func absorbGate(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	for _, operands := range bothWays(n, elementwise.Mul) {
		source := operands[0].Node
		if graph.Is[linear.BlockMatMul](source) && !given(source, linear.GateInput) && usedOnce(operands[0]) && operands[1].Desc().Rank() == operands[0].Desc().Rank() {
			inputs := r.Padded(source, linear.GateInput+1)
			inputs[linear.GateInput], r.Principal = operands[1], source
			return r.Emit(source.Op, inputs...)
		}
	}
	return nil
}

func activationOf(n *graph.Node) (kernels.Activation, bool) {
	switch o := n.Op.(type) {
	case elementwise.Unary:
		return o.Activation()
	case elementwise.Clip:
		low, high, ok := clipBounds(n)
		return kernels.Activation{Kind: kernels.ActClip, Alpha: low, Beta: high}, ok
	case elementwise.Binary:
		if slopes, ok := channelsAt(n.In(1), n.In(0).Desc()); ok && o.Fn == elementwise.PRelu && len(slopes) == 1 {
			return kernels.Activation{Kind: kernels.ActLeakyRelu, Alpha: slopes[0]}, true
		} else if ok && o.Fn == elementwise.PRelu {
			return kernels.Activation{Kind: kernels.ActPRelu, Slopes: slopes}, true
		}
	}
	return kernels.Activation{}, false
}

// absorbTranspose lets a product read a transposed matrix where it lies.
func absorbTranspose(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	product, ok := n.Op.(linear.MatMul)
	for side := 0; ok && side < 2; side++ {
		x, perm, transposed := transposeAt(n.In(side))
		if rows := len(perm) - 2; transposed && rows >= 0 && perm[rows] == rows+1 && perm[rows+1] == rows && slices.IsSorted(perm[:rows]) {
			inputs := slices.Clone(n.Inputs())
			inputs[side] = x
			product.TransposeA, product.TransposeB = product.TransposeA != (side == 0), product.TransposeB != (side == 1)
			return r.Emit(product, inputs...)
		}
	}
	return nil
}

// absorbPad makes zeros around an image the convolution's own padding.
func absorbPad(r *rewrite.Rewriter, n *graph.Node) []graph.Port {
	conv, ok := n.Op.(linear.Conv)
	if !ok || conv.Padding != linear.PadExplicit {
		return nil
	}
	before, after, ok := zeroPadsAt(n.In(0).Node)
	last := len(before) - 1
	if !ok || last < 2 || before[0]|after[0]|before[last]|after[last] != 0 || len(conv.Pads) > 0 && len(conv.Pads) != 2*(last-1) {
		return nil
	}
	pads := slices.Concat(before[1:last], after[1:last])
	for i, own := range conv.Pads {
		pads[i] += own
	}
	conv.Pads = pads
	return r.Emit(conv, append([]graph.Port{n.In(0).Node.In(0)}, n.Inputs()[1:]...)...)
}

// zeroPadsAt recognises a Pad that adds constant numbers of zeros, and returns them by axis.
func zeroPadsAt(n *graph.Node) (before, after []int, ok bool) {
	if pad, ok := n.Op.(array.Pad); !ok || pad.Mode != array.PadConstant || !n.In(0).Desc().Ranked {
		return nil, nil, false
	}
	if given(n, 2) {
		if value, ok := scalarAt(n.In(2), n.In(0).Desc()); !ok || value != 0 {
			return nil, nil, false
		}
	}
	rank := n.In(0).Desc().Rank()
	axes, knownAxes := allAxes(rank), true
	if given(n, 3) {
		axes, knownAxes = axesAt(n.In(3), rank)
	}
	pads, known := intsAt(n.In(1))
	if !known || !knownAxes || len(pads) != 2*len(axes) || slices.ContainsFunc(pads, func(pad int) bool { return pad < 0 }) {
		return nil, nil, false
	}
	before, after = make([]int, rank), make([]int, rank)
	for i, axis := range axes {
		before[axis], after[axis] = pads[i], pads[len(axes)+i]
		if n.In(1).Desc().Rank() == 2 {
			before[axis], after[axis] = pads[2*i], pads[2*i+1]
		}
	}
	return before, after, true
}
