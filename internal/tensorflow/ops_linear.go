package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"MatMul":        matMul,
		"BatchMatMul":   batchMatMul,
		"BatchMatMulV2": batchMatMul,
		"BatchMatMulV3": mixedBatchMatMul,
		"Einsum":        einsum,

		"Conv2D":                              convolution{spatial: 2}.forward,
		"Conv2DBackpropInput":                 convolution{spatial: 2}.inputGradient,
		"Conv2DBackpropFilter":                convolution{spatial: 2}.filterGradient,
		"Conv3D":                              convolution{spatial: 3}.forward,
		"Conv3DBackpropInputV2":               convolution{spatial: 3}.inputGradient,
		"Conv3DBackpropFilterV2":              convolution{spatial: 3}.filterGradient,
		"DepthwiseConv2dNative":               convolution{spatial: 2, depthwise: true}.forward,
		"DepthwiseConv2dNativeBackpropInput":  convolution{spatial: 2, depthwise: true}.inputGradient,
		"DepthwiseConv2dNativeBackpropFilter": convolution{spatial: 2, depthwise: true}.filterGradient,
	})
}

func matMul(n *node) []graph.Port {
	n.ignore("grad_a", "grad_b") // hints on precision for accelerators
	return n.as(ops.MatMul{TransposeA: n.flag("transpose_a", false), TransposeB: n.flag("transpose_b", false)})
}

// batchProduct can treat an adjoint as a transpose, since MatMul refuses complex numbers.
func batchProduct(n *node) ops.MatMul {
	n.ignore("grad_x", "grad_y")
	return ops.MatMul{TransposeA: n.flag("adj_x", false), TransposeB: n.flag("adj_y", false)}
}

func batchMatMul(n *node) []graph.Port { return n.as(batchProduct(n)) }

func mixedBatchMatMul(n *node) []graph.Port {
	n.require("Tout")
	n.ignore("Ta", "Tb")
	cast := ops.Cast{To: n.dtype("Tout", tensor.Unknown)}
	return n.Emit(batchProduct(n), n.Add(cast, n.In(0)), n.Add(cast, n.In(1)))
}

func einsum(n *node) []graph.Port {
	n.require("equation")
	return n.as(ops.Einsum{Equation: n.text("equation", "")})
}

// convolution is a family of three ops: a convolution and its two gradients.
type convolution struct {
	spatial   int
	depthwise bool
}

// convLayout holds the permutations between a node's data format and channels-last, or none if they agree.
type convLayout struct {
	n              *node
	toLast, toNode []int
}

func (l convLayout) permute(x graph.Port, order []int) graph.Port {
	if order == nil {
		return x
	}
	return l.n.Add(ops.Transpose{}, x, l.n.Ints(order...))
}

func (l convLayout) in(i int) graph.Port { return l.permute(l.n.In(i), l.toLast) }

func (l convLayout) out(y graph.Port) []graph.Port { return []graph.Port{l.permute(y, l.toNode)} }

// spatialPart reads an attribute with some values for each axis, and returns those of the spatial axes.
// The batch's and the channels' must be neutral.
func (c convolution) spatialPart(l convLayout, name string, perAxis, neutral int) []int {
	values := l.n.integers(name)
	if len(values) == 0 {
		return nil
	}
	if len(values) != (c.spatial+2)*perAxis {
		l.n.Fail("%s has %d values, want %d", name, len(values), (c.spatial+2)*perAxis)
		return nil
	}
	first := perAxis
	if l.toLast != nil {
		first = 2 * perAxis
	}
	end := first + c.spatial*perAxis
	if slices.ContainsFunc(slices.Concat(values[:first], values[end:]), func(v int) bool { return v != neutral }) {
		l.n.Fail("%s %v over the batch or the channels are not supported", name, values)
	}
	return values[first:end]
}

func (c convolution) read(n *node) (ops.Window, convLayout) {
	l := convLayout{n: n}
	switch {
	case c.spatial == 2 && n.choice("data_format", "NHWC", "NCHW") == "NCHW":
		l.toLast, l.toNode = []int{0, 2, 3, 1}, []int{0, 3, 1, 2}
	case c.spatial == 3 && n.choice("data_format", "NDHWC", "NCDHW") == "NCDHW":
		l.toLast, l.toNode = []int{0, 2, 3, 4, 1}, []int{0, 4, 1, 2, 3}
	}
	n.require("strides", "padding")
	w := ops.Window{Strides: c.spatialPart(l, "strides", 1, 1), Dilations: c.spatialPart(l, "dilations", 1, 1)}
	pairs := c.spatialPart(l, "explicit_paddings", 2, 0)
	padding := n.choice("padding", "VALID", "SAME", "EXPLICIT")
	if (padding == "EXPLICIT") != (pairs != nil) {
		n.Fail("explicit_paddings must be given exactly when padding is EXPLICIT")
	}
	if padding == "SAME" {
		w.Padding = ops.PadSameUpper
	}
	for side := range 2 {
		for i := side; i < len(pairs); i += 2 {
			w.Pads = append(w.Pads, pairs[i])
		}
	}
	return w, l
}

func (c convolution) forward(n *node) []graph.Port {
	window, l := c.read(n)
	return l.out(n.Add(ops.Conv{Window: window, Depthwise: c.depthwise}, l.in(0), n.In(1)))
}

func (c convolution) inputGradient(n *node) []graph.Port {
	window, l := c.read(n)
	o := ops.ConvTranspose{Window: window, Depthwise: c.depthwise, ShapeChannelsFirst: l.toLast != nil}
	return l.out(n.Add(o, l.in(2), n.In(1), n.Const(op.Absent), n.In(0)))
}

func (c convolution) filterGradient(n *node) []graph.Port {
	window, l := c.read(n)
	return n.Emit(ops.ConvFilterGradient{Window: window, Depthwise: c.depthwise}, l.in(0), n.In(1), l.in(2))
}
