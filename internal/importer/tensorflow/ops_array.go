package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/internal/ops/vision"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"Shape":                 func(n *node) []graph.Port { return n.As(array.Shape{Type: n.dtype("out_type", tensor.Int32)}) },
		"ShapeN":                shapeN,
		"Size":                  func(n *node) []graph.Port { return n.As(array.Size{Type: n.dtype("out_type", tensor.Int32)}) },
		"Rank":                  direct(array.Rank{}),
		"EnsureShape":           func(n *node) []graph.Port { return n.As(array.EnsureShape{Want: n.desc(tensor.Unknown, "shape")}) },
		"BroadcastArgs":         direct(array.BroadcastShapes{}),
		"BroadcastGradientArgs": direct(array.BroadcastAxes{}),
		"ConcatOffset":          concatOffset,

		"Snapshot":       direct(graph.Identity{}),
		"DeepCopy":       direct(graph.Identity{}),
		"GuaranteeConst": direct(graph.Identity{}),
		"Reshape":        direct(array.Reshape{}),
		"ExpandDims":     direct(array.ExpandDims{}),
		"Squeeze": func(n *node) []graph.Port {
			return n.Emit(array.Squeeze{}, n.In(0), n.Ints(n.Integers("squeeze_dims")...))
		},
		"Transpose":          direct(array.Transpose{}),
		"ConjugateTranspose": conjugateTranspose,

		"Fill":      direct(array.Fill{}),
		"Empty":     emptyTensor,
		"ZerosLike": orVariant(lists.VariantZeros{}, direct(array.FillLike{})),
		"OnesLike":  direct(array.FillLike{Ones: true}),
		"Range":     direct(array.Range{Strict: true}),
		"LinSpace":  direct(array.LinSpace{}),

		"ConcatV2": direct(array.Concat{}),
		"Concat":   concatAxisFirst,
		"Pack":     func(n *node) []graph.Port { return n.As(array.Pack{Axis: n.Integer("axis", 0)}) },
		"Unpack":   func(n *node) []graph.Port { return n.As(array.Unpack{N: n.count("num"), Axis: n.Integer("axis", 0)}) },
		"Split":    func(n *node) []graph.Port { return n.Emit(array.Split{N: n.count("num_split")}, n.In(1), n.In(0)) },
		"SplitV": func(n *node) []graph.Port {
			return n.Emit(array.Split{N: n.count("num_split")}, n.In(0), n.In(2), n.In(1))
		},

		"Slice":                    direct(array.SliceBySize{}),
		"StridedSlice":             func(n *node) []graph.Port { return n.As(array.StridedSlice{SliceMasks: n.sliceMasks()}) },
		"StridedSliceGrad":         func(n *node) []graph.Port { return n.As(array.StridedSliceGrad{SliceMasks: n.sliceMasks()}) },
		"TensorStridedSliceUpdate": func(n *node) []graph.Port { return n.As(array.StridedSliceUpdate{SliceMasks: n.sliceMasks()}) },

		"BroadcastTo":     direct(array.BroadcastTo{}),
		"Pad":             direct(array.Pad{Strict: true}),
		"PadV2":           direct(array.Pad{Strict: true}),
		"MirrorPad":       mirrorPad,
		"MirrorPadGrad":   mirrorPadGradient,
		"Reverse":         direct(array.Reverse{}),
		"ReverseV2":       direct(array.Reverse{}),
		"ReverseSequence": reverseSequence,
		"Roll":            direct(array.Roll{}, "Tshift"),

		"DepthToSpace":        func(n *node) []graph.Port { return n.onBlocks(array.DepthToSpace{Block: n.blockSize()}) },
		"SpaceToDepth":        func(n *node) []graph.Port { return n.onBlocks(array.SpaceToDepth{Block: n.blockSize()}) },
		"SpaceToBatchND":      direct(array.SpaceToBatch{}, "Tblock_shape"),
		"BatchToSpaceND":      direct(array.BatchToSpace{}, "Tblock_shape", "Tcrops"),
		"SpaceToBatch":        squareBlocks(array.SpaceToBatch{}),
		"BatchToSpace":        squareBlocks(array.BatchToSpace{}),
		"ExtractImagePatches": imagePatches,
	})
}

func conjugateTranspose(n *node) []graph.Port {
	return n.Emit(array.Transpose{}, n.Add(elementwise.Conjugate{}, n.In(0)), n.In(1))
}

func shapeN(n *node) []graph.Port {
	shape := array.Shape{Type: n.dtype("out_type", tensor.Int32)}
	var shapes []graph.Port
	for _, x := range n.Inputs() {
		shapes = append(shapes, n.Add(shape, x))
	}
	return shapes
}

func concatOffset(n *node) []graph.Port {
	n.Ignore("shape_type")
	return n.As(array.ConcatOffsets{N: n.count("N")})
}

// emptyTensor always gives zeros, so that no result shows what memory held before.
func emptyTensor(n *node) []graph.Port {
	n.Ignore("init")
	n.Require("dtype")
	zero, err := tensor.New(n.dtype("dtype", tensor.Unknown))
	if !n.Check(err) {
		return nil
	}
	return n.Emit(array.Fill{}, n.In(0), n.Const(zero))
}

func concatAxisFirst(n *node) []graph.Port {
	axis := n.In(0)
	if !n.Check(nil) {
		return nil
	}
	return n.Emit(array.Concat{}, slices.Concat(n.Inputs()[1:], []graph.Port{axis})...)
}

func (n *node) sliceMasks() array.SliceMasks {
	return array.SliceMasks{
		Begin: n.Integer("begin_mask", 0), End: n.Integer("end_mask", 0), Ellipsis: n.Integer("ellipsis_mask", 0),
		NewAxis: n.Integer("new_axis_mask", 0), Shrink: n.Integer("shrink_axis_mask", 0),
	}
}

func mirrorPad(n *node) []graph.Port { return n.As(n.mirror()) }

// mirrorPadGradient pads the numbers of the elements, to learn where each gradient belongs.
func mirrorPadGradient(n *node) []graph.Port {
	dy, added := n.In(0), n.Add(reduce.Reduce{}, n.Add(elementwise.Cast{To: tensor.Int64}, n.In(1)), n.Int(1))
	shape := n.Binary(elementwise.Sub, n.Add(array.Shape{}, dy), added)
	zeros := n.Add(array.Reshape{}, n.Add(array.Fill{}, shape, n.Like(0, dy)), n.Ints(-1))
	numbers := n.Add(array.Reshape{}, n.Add(array.Range{}, n.Int(0), n.Dimension(zeros, 0), n.Int(1)), shape)
	sums := n.Add(indexing.Scatter{How: indexing.UpdateAdd}, zeros, n.Add(n.mirror(), numbers, n.In(1)), dy)
	return n.Emit(array.Reshape{}, sums, shape)
}

func (n *node) mirror() array.Pad {
	n.Require("mode")
	if n.Choice("mode", "REFLECT", "SYMMETRIC") == "REFLECT" {
		return array.Pad{Mode: array.PadReflect, Strict: true}
	}
	return array.Pad{Mode: array.PadSymmetric, Strict: true}
}

func reverseSequence(n *node) []graph.Port {
	n.Require("seq_dim")
	return n.As(array.ReverseSequence{BatchAxis: n.Integer("batch_dim", 0), TimeAxis: n.Integer("seq_dim", 0)})
}

func (n *node) blockSize() int {
	n.Require("block_size")
	return n.Integer("block_size", 0)
}

// onBlocks maps onto an op on channels-last images.
func (n *node) onBlocks(o graph.Op) []graph.Port {
	l := n.layout()
	return l.out(n.Add(o, l.in(0)))
}

func squareBlocks(o graph.Op) mapping {
	return func(n *node) []graph.Port {
		return n.Emit(o, n.In(0), n.Ints(n.blockSize(), n.blockSize()), n.In(1))
	}
}

func imagePatches(n *node) []graph.Port {
	spatial := func(name string) []int {
		values := n.Integers(name)
		if len(values) != 4 || values[0] != 1 || values[3] != 1 {
			n.Fail("attribute %q must be [1, rows, columns, 1], not %v", name, values)
			return []int{1, 1}
		}
		return values[1:3]
	}
	o := vision.ImagePatches{Kernel: [2]int(spatial("ksizes")), Window: linear.Window{Strides: spatial("strides"), Dilations: spatial("rates")}}
	o.Window.Padding = n.validOrSame()
	return n.As(o)
}
