package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/vision"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"Shape":   shapeOf,
		"Size":    direct(array.Size{}),
		"Reshape": reshape,
		"Flatten": func(n *node) []graph.Port { return n.As(array.Flatten{Axis: n.Integer("axis", 1)}) },
		"Squeeze": squeeze,
		"Unsqueeze": func(n *node) []graph.Port {
			return n.Emit(array.ExpandDims{}, n.In(0), n.requiredIntegers("axes", 13, 1))
		},
		"Transpose": transpose,

		"ConstantOfShape": constantOfShape,
		"EyeLike":         eyeLike,
		"Range":           countingRange,

		"Concat":          concat,
		"Split":           split,
		"Slice":           slice,
		"DynamicSlice":    direct(array.Slice{}), // what PyTorch wrote before Slice took inputs
		"Expand":          direct(array.BroadcastTo{Mutual: true}),
		"Pad":             pad,
		"CenterCropPad":   func(n *node) []graph.Port { return n.As(array.CenterCropPad{Axes: n.Integers("axes")}) },
		"ReverseSequence": reverseSequence,
		"DepthToSpace":    depthToSpace,
		"SpaceToDepth":    func(n *node) []graph.Port { return n.onBlocks(array.SpaceToDepth{Block: n.Integer("blocksize", 0)}) },
		"Col2Im":          col2Im,

		"Trilu":   trilu,
		"Det":     direct(linear.Determinant{}),
		"CumSum":  importer.Cumulative[*node](false),
		"CumProd": importer.Cumulative[*node](true),
	})
	registerIn(domainMicrosoft, table{"Trilu": trilu, "Inverse": direct(linear.MatrixInverse{})})
}

// requiredIntegers is integersOrInput for a list that must be given.
func (n *node) requiredIntegers(name string, since, i int) graph.Port {
	p, given := n.integersOrInput(name, since, i)
	if !given {
		n.Fail("%s is missing", name)
	}
	return p
}

func shapeOf(n *node) []graph.Port {
	start := n.Integer("start", 0)
	if start == 0 && !n.Given("end") {
		return n.As(array.Shape{})
	}
	return n.Emit(array.Slice{}, n.Add(array.Shape{}, n.In(0)), n.Ints(start), n.Ints(n.Integer("end", math.MaxInt)))
}

func reshape(n *node) []graph.Port {
	return n.Emit(array.Reshape{CopyZeros: !n.Flag("allowzero", false)}, n.In(0), n.requiredIntegers("shape", 5, 1))
}

func squeeze(n *node) []graph.Port {
	if axes, given := n.integersOrInput("axes", 13, 1); given {
		return n.Emit(array.Squeeze{}, n.In(0), axes)
	}
	return n.Emit(array.Squeeze{}, n.In(0))
}

func transpose(n *node) []graph.Port {
	if perm := n.Integers("perm"); perm != nil {
		return n.Emit(array.Transpose{}, n.In(0), n.Ints(perm...))
	}
	return n.Emit(array.Transpose{}, n.In(0))
}

func constantOfShape(n *node) []graph.Port {
	value, err := cmp.Or(n.tensor("value"), tensor.Scalar[float32](0)).Reshape()
	if !n.Check(err) {
		return nil
	}
	return n.Emit(array.Fill{}, n.In(0), n.Const(value))
}

func eyeLike(n *node) []graph.Port {
	one, k := n.Like(1, n.In(0)), n.Int(n.Integer("k", 0))
	if n.Given("dtype") {
		one = n.Add(elementwise.Cast{To: n.dtype("dtype", tensor.Unknown)}, n.Int(1))
	}
	ones := n.Add(array.Fill{}, n.Add(array.Shape{}, n.In(0)), one)
	return n.Emit(linear.Triangle{}, n.Add(linear.Triangle{Upper: true}, ones, k), k)
}

func countingRange(n *node) []graph.Port {
	if n.dtype("stash_type", tensor.Float32) != tensor.Float32 {
		return n.Fail("only a stash_type of float32 is supported")
	}
	return n.As(array.Range{WideCount: true})
}

func concat(n *node) []graph.Port {
	if n.opset >= 4 {
		n.Require("axis")
	}
	return n.Emit(array.Concat{}, append(slices.Clone(n.Inputs()), n.Int(n.Integer("axis", 1)))...)
}

func split(n *node) []graph.Port {
	o, axis := array.Split{N: n.outputs(), ShortLast: n.Given("num_outputs")}, n.Int(n.Integer("axis", 0))
	if parts := n.Integer("num_outputs", o.N); parts != o.N {
		return n.Fail("num_outputs is %d, but there are %d outputs", parts, o.N)
	}
	if sizes, given := n.integersOrInput("split", 13, 1); given {
		return n.Emit(o, n.In(0), axis, sizes)
	}
	return n.Emit(o, n.In(0), axis)
}

func slice(n *node) []graph.Port {
	if n.opset >= 10 {
		return n.As(array.Slice{})
	}
	axes, _ := n.integersOrInput("axes", 10, 3)
	return n.Emit(array.Slice{}, n.In(0), n.requiredIntegers("starts", 10, 1), n.requiredIntegers("ends", 10, 2), axes)
}

func (n *node) padMode() array.PadMode {
	return importer.Named(n.Node, "mode", "constant", map[string]array.PadMode{
		"constant": array.PadConstant, "edge": array.PadEdge, "reflect": array.PadReflect, "wrap": array.PadWrap,
	})
}

func pad(n *node) []graph.Port {
	o := array.Pad{Mode: n.padMode()}
	if n.opset >= 11 {
		return n.As(o)
	}
	value, _ := n.floatOrInput("value", 11, 2)
	return n.Emit(o, n.In(0), n.requiredIntegers("pads", 11, 1), value)
}

func reverseSequence(n *node) []graph.Port {
	return n.As(array.ReverseSequence{BatchAxis: n.Integer("batch_axis", 1), TimeAxis: n.Integer("time_axis", 0)})
}

func depthToSpace(n *node) []graph.Port {
	return n.onBlocks(array.DepthToSpace{Block: n.Integer("blocksize", 0), ChannelMajor: n.Choice("mode", "DCR", "CRD") == "CRD"})
}

// onBlocks maps onto an op on channels-last images.
func (n *node) onBlocks(o graph.Op) []graph.Port {
	n.Require("blocksize")
	return []graph.Port{n.onImage(o)}
}

func col2Im(n *node) []graph.Port {
	return n.As(vision.Col2Im{Window: linear.Window{Strides: n.Integers("strides"), Dilations: n.Integers("dilations"), Pads: n.Integers("pads")}})
}

func trilu(n *node) []graph.Port { return n.As(linear.Triangle{Upper: n.Flag("upper", true)}) }
