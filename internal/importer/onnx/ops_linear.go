package onnx

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
)

func init() {
	register(table{
		"MatMul":        func(n *node) []graph.Port { return n.Emit(linear.MatMul{}, n.In(0), n.In(1)) },
		"Gemm":          gemm,
		"Conv":          conv,
		"ConvTranspose": convTranspose,
	})
}

func gemm(n *node) []graph.Port {
	n.Ignore("broadcast") // before opset 7, leave to do what is now always done
	product := linear.MatMul{TransposeA: n.Flag("transA", false), TransposeB: n.Flag("transB", false)}
	alpha, beta := n.Float("alpha", 1), n.Float("beta", 1)
	a, b := n.In(0), n.In(1)
	if a.Desc().Ranked && a.Desc().Rank() != 2 || b.Desc().Ranked && b.Desc().Rank() != 2 {
		return n.Fail("it multiplies matrices, not %s and %s", a.Desc(), b.Desc())
	}
	if !n.Has(2) || beta == 0 {
		return []graph.Port{n.timesFactor(n.Add(product, a, b), alpha)}
	}
	columns := b.Desc().Dim(1)
	if product.TransposeB {
		columns = b.Desc().Dim(0)
	}
	c := n.timesFactor(n.In(2), beta)
	if d := n.In(2).Desc(); alpha == 1 && columns >= 0 && d.Rank() == 1 && d.Dim(0) == columns {
		return n.Emit(product, a, b, c)
	}
	return n.Emit(elementwise.Binary{Fn: elementwise.Add}, n.timesFactor(n.Add(product, a, b), alpha), c)
}

// timesFactor multiplies x, which has the type of input 0, by an attribute's value.
func (n *node) timesFactor(x graph.Port, factor float32) graph.Port {
	if factor == 1 {
		return x
	}
	if n.In(0).Desc().DType.IsInteger() && float64(factor) != math.Trunc(float64(factor)) {
		n.Fail("integers cannot be multiplied by %v", factor)
	}
	return n.BinaryWith(elementwise.Mul, x, float64(factor))
}

func conv(n *node) []graph.Port {
	return n.convolve(linear.Conv{Window: n.convWindow(), Groups: n.convGroups()})
}

func convTranspose(n *node) []graph.Port {
	o := linear.ConvTranspose{Window: n.convWindow(), Groups: n.convGroups(), OutputPadding: n.Integers("output_padding"), OutputShape: n.Integers("output_shape")}
	if rank := n.In(1).Desc().Rank(); rank > 2 && len(o.OutputShape) == rank {
		o.OutputShape = o.OutputShape[2:] // some exporters write the batch and the channels too
	}
	return n.convolve(o)
}

// convolve applies a channels-last convolution to the node's image, weights and optional bias.
func (n *node) convolve(o graph.Op) []graph.Port {
	inputs := []graph.Port{n.ChannelsLast(n.In(0)), n.convFilter(n.In(1))}
	if n.Has(2) {
		inputs = append(inputs, n.In(2))
	}
	return []graph.Port{n.ChannelsFirst(n.Add(o, inputs...))}
}

// convFilter turns weights of shape [a, b, kernel...] into [kernel..., b, a], and checks them against kernel_shape.
func (n *node) convFilter(weights graph.Port) graph.Port {
	d, stated := weights.Desc(), n.Integers("kernel_shape")
	if d.Rank() < 3 {
		return n.Add(array.MoveAxis{From: 0, To: -1}, n.Add(array.MoveAxis{From: 1, To: -1}, weights))
	}
	if stated != nil && d.Static() && !d.Shape[2:].Equal(stated) {
		n.Fail("kernel_shape is %v, but the weights are %s", stated, d)
	}
	var order []int
	for axis := 2; axis < d.Rank(); axis++ {
		order = append(order, axis)
	}
	return n.Add(array.Transpose{}, weights, n.Ints(append(order, 1, 0)...))
}

func (n *node) convGroups() int {
	groups := n.Integer("group", 1)
	if groups < 1 || groups > math.MaxInt32 {
		n.Fail("there cannot be %d groups", groups)
	}
	return groups
}

func (n *node) convWindow() linear.Window {
	w := linear.Window{Strides: n.Integers("strides"), Dilations: n.Integers("dilations")}
	pads := n.Integers("pads") // which auto_pad overrides
	switch n.Choice("auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER") {
	case "NOTSET", "":
		w.Pads = pads
	case "SAME_UPPER":
		w.Padding = linear.PadSameUpper
	case "SAME_LOWER":
		w.Padding = linear.PadSameLower
	}
	return w
}
