package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/vision"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"MatMul":        matMul,
		"BatchMatMul":   batchMatMul,
		"BatchMatMulV2": batchMatMul,
		"BatchMatMulV3": mixedBatchMatMul,

		"Conv2D":                              convolution{spatial: 2}.forward,
		"Conv2DBackpropInput":                 convolution{spatial: 2}.inputGradient,
		"Conv2DBackpropFilter":                convolution{spatial: 2}.filterGradient,
		"Conv3D":                              convolution{spatial: 3}.forward,
		"Conv3DBackpropInputV2":               convolution{spatial: 3}.inputGradient,
		"Conv3DBackpropFilterV2":              convolution{spatial: 3}.filterGradient,
		"DepthwiseConv2dNative":               convolution{spatial: 2, depthwise: true}.forward,
		"DepthwiseConv2dNativeBackpropInput":  convolution{spatial: 2, depthwise: true}.inputGradient,
		"DepthwiseConv2dNativeBackpropFilter": convolution{spatial: 2, depthwise: true}.filterGradient,

		"FusedPadConv2D": func(n *node) []graph.Port { return mirroredConvolution(n, n.In(0), 1) },
		"FusedResizeAndPadConv2D": func(n *node) []graph.Port {
			o := n.resizeOp(vision.InterpolateLinear)
			if n.Flag("resize_align_corners", false) {
				o.Coordinates = vision.AlignCorners
			}
			return mirroredConvolution(n, n.Add(o, n.In(0), n.In(1)), 2)
		},
	})
}

// mirroredConvolution pads x by the input of that number, and convolves it with the next.
func mirroredConvolution(n *node, x graph.Port, pads int) []graph.Port {
	window, _ := n.window(2)
	return n.Emit(linear.Conv{Window: window}, n.Add(n.mirror(), x, n.In(pads)), n.In(pads+1))
}

func matMul(n *node) []graph.Port {
	n.Ignore("grad_a", "grad_b") // hints on precision for accelerators
	return n.As(linear.MatMul{TransposeA: n.Flag("transpose_a", false), TransposeB: n.Flag("transpose_b", false)})
}

// batchProduct can treat an adjoint as a transpose, since MatMul refuses complex numbers.
func batchProduct(n *node) linear.MatMul {
	n.Ignore("grad_x", "grad_y")
	return linear.MatMul{TransposeA: n.Flag("adj_x", false), TransposeB: n.Flag("adj_y", false)}
}

func batchMatMul(n *node) []graph.Port { return n.As(batchProduct(n)) }

func mixedBatchMatMul(n *node) []graph.Port {
	n.Require("Tout")
	n.Ignore("Ta", "Tb")
	cast := elementwise.Cast{To: n.dtype("Tout", tensor.Unknown)}
	return n.Emit(batchProduct(n), n.Add(cast, n.In(0)), n.Add(cast, n.In(1)))
}

// convolution is a family of three ops: a convolution and its two gradients.
type convolution struct {
	spatial   int
	depthwise bool
}

func (c convolution) forward(n *node) []graph.Port {
	window, l := n.window(c.spatial)
	return l.out(n.Add(linear.Conv{Window: window, Depthwise: c.depthwise}, l.in(0), n.In(1)))
}

func (c convolution) inputGradient(n *node) []graph.Port {
	window, l := n.window(c.spatial)
	o := linear.ConvTranspose{Window: window, Depthwise: c.depthwise, ShapeChannelsFirst: l.channelsFirst}
	return l.out(n.Add(o, l.in(2), n.In(1), n.Const(op.Absent), n.In(0)))
}

func (c convolution) filterGradient(n *node) []graph.Port {
	window, l := n.window(c.spatial)
	return n.Emit(linear.ConvFilterGradient{Window: window, Depthwise: c.depthwise}, l.in(0), n.In(1), l.in(2))
}
