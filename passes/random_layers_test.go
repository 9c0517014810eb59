package passes_test

import (
	"math"
	"slices"

	"pgregory.net/rapid"

	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
)

func (n *network) unary(fn elementwise.UnaryFn, x value) value {
	return n.do(elementwise.Unary{Fn: fn}, x)
}
func (n *network) binary(fn elementwise.BinaryFn, a, b value) value {
	return n.do(elementwise.Binary{Fn: fn}, a, b)
}

// either takes the operands in any order.
func (n *network) either(fn elementwise.BinaryFn, a, b value) value {
	if n.flip() {
		a, b = b, a
	}
	return n.binary(fn, a, b)
}

func (n *network) transpose(x value) value {
	if n.flip() {
		return n.do(pick(n, array.MoveAxis{From: 1, To: -1}, array.MoveAxis{From: -1, To: 1}), x)
	}
	return n.do(array.Transpose{}, x, n.ints(rapid.Permutation([]int{0, 1, 2, 3, 4}[:x.Rank()]).Draw(n.T, "permutation")...))
}

// operand returns weights that broadcast with x, and may widen it or raise its rank.
func (n *network) operand(x value) value {
	shape := slices.Clone(x.Shape())
	switch n.below(5) {
	case 0:
		return n.weights(shape[len(shape)-1])
	case 1:
		return n.weights(slices.Repeat([]int{1}, n.below(x.Rank()+2))...)
	case 2:
		kept := n.below(len(shape))
		return n.weights(append([]int{shape[kept]}, slices.Repeat([]int{1}, len(shape)-1-kept)...)...)
	}
	for axis, dim := range shape {
		if dim == 1 {
			shape[axis] = pick(n, 1, 1, 3)
		} else if n.flip() {
			shape[axis] = 1
		}
	}
	return n.weights(append([]int{pick(n, 1, 2)}, shape...)[n.below(len(shape)+1):]...)
}

func (n *network) broadcast(x value) value {
	if n.below(6) == 5 {
		return n.binary(elementwise.Div, x, n.binary(elementwise.Add, n.unary(elementwise.Abs, n.operand(x)), n.number(0.5)))
	}
	return n.either(pick(n, elementwise.Add, elementwise.Mul, elementwise.Sub, elementwise.Add, elementwise.Mul, elementwise.Maximum), x, n.operand(x))
}

func (n *network) join(x value) value {
	other := n.earlier[len(n.earlier)-1-rapid.IntRange(0, len(n.earlier)-1).Draw(n.T, "earlier")]
	if n.below(4) == 3 {
		return n.do(array.Concat{}, x, other, n.ints(n.axis(x)))
	}
	return n.either(pick(n, elementwise.Add, elementwise.Add, elementwise.Mul, elementwise.Sub), x, other)
}

func (n *network) activate(x value) value {
	switch n.below(9) {
	case 0:
		return n.do(elementwise.Clip{}, x, n.number(pick[float32](n, 0, -1)), n.number(pick[float32](n, 6, 0.5)))
	case 1:
		return n.either(elementwise.Mul, x, n.unary(elementwise.Sigmoid, x))
	case 2:
		return n.either(elementwise.Maximum, x, n.either(elementwise.Mul, x, n.number(pick[float32](n, 0.1, -0.5, 2))))
	case 3:
		return n.binary(elementwise.PRelu, x, n.operand(x))
	case 4:
		return n.do(elementwise.Select{}, n.binary(elementwise.Greater, x, n.number(0)), x, n.either(elementwise.Mul, x, n.operand(x)))
	case 5:
		gate := n.either(elementwise.Add, n.unary(elementwise.Erf, n.binary(elementwise.Div, x, n.number(math.Sqrt2))), n.number(1))
		return n.either(elementwise.Mul, n.either(elementwise.Mul, x, gate), n.number(pick[float32](n, 0.5, 1)))
	default:
		return n.unary(pick(n, elementwise.Relu, elementwise.Relu6, elementwise.Tanh, elementwise.Sigmoid, elementwise.Neg, elementwise.Abs), x)
	}
}

// windowed adds a channels-last layer, half of the time between transposes as an importer would.
func (n *network) windowed(x value, layer func(x value, window linear.Window, kernel []int) value) value {
	if x.Rank() < 3 {
		return value{}
	}
	window := linear.Window{Padding: pick(n, linear.PadExplicit, linear.PadSameUpper, linear.PadSameLower)}
	side, stride, padded := pick(n, 1, 3, 2), pick(n, 1, 1, 2), window.Padding == linear.PadExplicit && n.flip()
	for range x.Rank() - 2 {
		window.Strides = append(window.Strides, stride)
		if padded {
			window.Pads = append(window.Pads, n.below(side), n.below(side))
		}
	}
	kernel := slices.Repeat([]int{side}, x.Rank()-2)
	if n.flip() {
		return layer(x, window, kernel)
	}
	return n.do(array.MoveAxis{From: -1, To: 1}, layer(n.do(array.MoveAxis{From: 1, To: -1}, x), window, kernel))
}

func (n *network) convolve(x value) value {
	return n.windowed(x, func(x value, window linear.Window, kernel []int) value {
		switch in := x.Shape()[x.Rank()-1]; n.below(6) {
		case 0:
			return n.do(linear.Conv{Window: window, Depthwise: true}, x, n.weights(append(kernel, in, pick(n, 1, 1, 2))...))
		case 1:
			return n.do(linear.Conv{Window: window}, x, n.weights(append(kernel, max(in/2, 1), 4)...))
		case 2:
			return n.do(linear.ConvTranspose{Window: window}, x, n.weights(append(kernel, n.size(), in)...))
		case 3:
			return n.do(linear.Conv{Window: window}, x, n.weights(append(kernel, in, in)...), n.weights(in))
		default:
			return n.do(linear.Conv{Window: window}, x, n.weights(append(kernel, in, n.size())...))
		}
	})
}

func (n *network) pool(x value) value {
	return n.windowed(x, func(x value, window linear.Window, kernel []int) value {
		return n.do(nn.Pool{Window: window, Kernel: kernel, Kind: pick(n, nn.PoolMax, nn.PoolAverage, nn.PoolPaddedAverage)}, x)
	})
}

func (n *network) product(x value) value {
	last := x.Shape()[x.Rank()-1]
	switch out := pick(n, last, n.size()); n.below(7) {
	case 0:
		return n.do(linear.MatMul{TransposeB: true}, x, n.weights(out, last))
	case 1:
		return n.do(linear.MatMul{}, x, n.weights(last))
	case 2:
		return n.do(linear.MatMul{TransposeB: true}, n.weights(out, last), x)
	case 3:
		return n.do(linear.MatMul{TransposeA: true}, x, n.weights(x.Shape()[max(x.Rank()-2, 0)], out))
	case 4:
		return n.do(linear.MatMul{}, x, n.weights(pick(n, 1, x.Shape()[max(x.Rank()-3, 0)]), last, out))
	default:
		return n.do(linear.MatMul{}, x, n.weights(last, out))
	}
}

func (n *network) attend(x value) value {
	keys := n.unary(elementwise.Tanh, x)
	scores := n.do(linear.MatMul{}, keys, n.do(array.MoveAxis{From: -1, To: -2}, keys))
	if scores.Tensor == nil || scores.Rank() == 0 {
		return value{}
	}
	scores = n.binary(elementwise.Div, scores, n.number(2))
	if n.flip() {
		scores = n.either(elementwise.Add, scores, n.operand(scores))
	}
	return n.do(linear.MatMul{}, n.do(nn.Softmax{Axis: pick(n, -1, -1, -2)}, scores), x)
}

func (n *network) reduce(x value) value {
	axes := []int{n.axis(x), n.axis(x)}[n.below(2):]
	return n.do(reduce.Reduce{Kind: pick(n, reduce.ReduceMean, reduce.ReduceSum, reduce.ReduceMax), KeepDims: n.flip()}, x, n.ints(axes...))
}

func (n *network) pad(x value) value {
	pads, spatialOnly := make([]int, 2*x.Rank()), n.flip()
	for i := range pads {
		if axis := i % x.Rank(); !spatialOnly || axis > 0 && axis < x.Rank()-1 {
			pads[i] = pick(n, 0, 1, 0, 2, 0, 1, -1)
		}
	}
	inputs := []value{x, n.ints(pads...), n.number(pick[float32](n, 0, 1))}
	return n.do(array.Pad{Mode: pick(n, array.PadConstant, array.PadConstant, array.PadEdge, array.PadReflect)}, inputs[:pick(n, 2, 3)]...)
}

func (n *network) slice(x value) value {
	switch n.below(4) {
	case 0:
		return n.do(array.Split{N: 2}, x, n.ints(n.axis(x)))
	case 1:
		return n.do(array.Slice{}, x, n.ints(0, n.below(2)), n.ints(9, pick(n, 3, -1)))
	default:
		return n.do(array.Slice{}, x, n.ints(pick(n, 0, 1, -2)), n.ints(pick(n, 99, 2, -1, -99)), n.ints(n.axis(x)), n.ints(pick(n, 1, 1, 2, -1)))
	}
}

func (n *network) reshape(x value) value {
	switch n.below(4) {
	case 0:
		return n.do(array.ExpandDims{}, x, n.ints(n.axis(x)))
	case 1:
		return n.do(array.Squeeze{}, []value{x, n.ints(n.axis(x))}[:pick(n, 2, 2, 1)]...)
	case 2:
		return n.do(array.Reshape{}, n.do(array.Reshape{}, x, n.ints(-1)), n.do(array.Shape{}, x))
	default:
		return n.do(array.Reshape{CopyZeros: true}, x, n.ints(0, -1, x.Shape()[x.Rank()-1]))
	}
}

// normalise adds a softmax, or a layer norm as exporters spell it.
func (n *network) normalise(x value) value {
	axis := pick(n, -1, -1, n.axis(x))
	if n.below(3) == 0 {
		return n.do(nn.Softmax{Axis: axis, Log: n.flip()}, x)
	}
	mean := func(x value) value {
		return n.do(reduce.Reduce{Kind: reduce.ReduceMean, KeepDims: true}, x, n.ints(axis))
	}
	if n.below(4) > 0 {
		x = n.binary(elementwise.Sub, x, mean(x))
	}
	variance := n.either(elementwise.Add, mean(n.binary(elementwise.Pow, x, n.number(2))), n.number(0.1))
	if n.flip() {
		return n.binary(elementwise.Div, x, n.unary(elementwise.Sqrt, variance))
	}
	return n.either(elementwise.Mul, n.either(elementwise.Mul, x, n.unary(elementwise.Rsqrt, variance)), n.operand(x))
}
