package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"Shape":                 func(n *node) []graph.Port { return n.As(ops.Shape{Type: n.dtype("out_type", tensor.Int32)}) },
		"ShapeN":                shapeN,
		"Size":                  func(n *node) []graph.Port { return n.As(ops.Size{Type: n.dtype("out_type", tensor.Int32)}) },
		"Rank":                  direct(ops.Rank{}),
		"EnsureShape":           func(n *node) []graph.Port { return n.As(ops.EnsureShape{Want: n.desc(tensor.Unknown, "shape")}) },
		"BroadcastArgs":         direct(ops.BroadcastShapes{}),
		"BroadcastGradientArgs": direct(ops.BroadcastAxes{}),
		"ConcatOffset":          concatOffset,

		"Snapshot":       direct(graph.Identity{}),
		"DeepCopy":       direct(graph.Identity{}),
		"GuaranteeConst": direct(graph.Identity{}),
		"Reshape":        direct(ops.Reshape{}),
		"ExpandDims":     direct(ops.ExpandDims{}),
		"Squeeze": func(n *node) []graph.Port {
			return n.Emit(ops.Squeeze{}, n.In(0), n.Ints(n.Integers("squeeze_dims")...))
		},
		"Transpose": direct(ops.Transpose{}),

		"Fill":      direct(ops.Fill{}),
		"Empty":     emptyTensor,
		"ZerosLike": orVariant(ops.VariantZeros{}, direct(ops.FillLike{})),
		"OnesLike":  direct(ops.FillLike{Ones: true}),
		"Range":     direct(ops.Range{Strict: true}),
		"LinSpace":  direct(ops.LinSpace{}),

		"ConcatV2": direct(ops.Concat{}),
		"Concat":   concatAxisFirst,
		"Pack":     func(n *node) []graph.Port { return n.As(ops.Pack{Axis: n.Integer("axis", 0)}) },
		"Unpack":   func(n *node) []graph.Port { return n.As(ops.Unpack{N: n.count("num"), Axis: n.Integer("axis", 0)}) },
		"Split":    func(n *node) []graph.Port { return n.Emit(ops.Split{N: n.count("num_split")}, n.In(1), n.In(0)) },
		"SplitV": func(n *node) []graph.Port {
			return n.Emit(ops.Split{N: n.count("num_split")}, n.In(0), n.In(2), n.In(1))
		},

		"Slice":                    direct(ops.SliceBySize{}),
		"StridedSlice":             func(n *node) []graph.Port { return n.As(ops.StridedSlice{SliceMasks: n.sliceMasks()}) },
		"StridedSliceGrad":         func(n *node) []graph.Port { return n.As(ops.StridedSliceGrad{SliceMasks: n.sliceMasks()}) },
		"TensorStridedSliceUpdate": func(n *node) []graph.Port { return n.As(ops.StridedSliceUpdate{SliceMasks: n.sliceMasks()}) },

		"BroadcastTo":     direct(ops.BroadcastTo{}),
		"Pad":             direct(ops.Pad{Strict: true}),
		"PadV2":           direct(ops.Pad{Strict: true}),
		"MirrorPad":       mirrorPad,
		"Reverse":         direct(ops.Reverse{}),
		"ReverseV2":       direct(ops.Reverse{}),
		"ReverseSequence": reverseSequence,
		"Roll":            direct(ops.Roll{}, "Tshift"),

		"DepthToSpace":        func(n *node) []graph.Port { return n.onBlocks(ops.DepthToSpace{Block: n.blockSize()}) },
		"SpaceToDepth":        func(n *node) []graph.Port { return n.onBlocks(ops.SpaceToDepth{Block: n.blockSize()}) },
		"SpaceToBatchND":      direct(ops.SpaceToBatch{}, "Tblock_shape"),
		"BatchToSpaceND":      direct(ops.BatchToSpace{}, "Tblock_shape", "Tcrops"),
		"SpaceToBatch":        squareBlocks(ops.SpaceToBatch{}),
		"BatchToSpace":        squareBlocks(ops.BatchToSpace{}),
		"ExtractImagePatches": imagePatches,
	})
}

func shapeN(n *node) []graph.Port {
	shape := ops.Shape{Type: n.dtype("out_type", tensor.Int32)}
	var shapes []graph.Port
	for _, x := range n.Inputs() {
		shapes = append(shapes, n.Add(shape, x))
	}
	return shapes
}

func concatOffset(n *node) []graph.Port {
	n.Ignore("shape_type")
	return n.As(ops.ConcatOffsets{N: n.count("N")})
}

// emptyTensor always gives zeros, so that no result shows what memory held before.
func emptyTensor(n *node) []graph.Port {
	n.Ignore("init")
	n.Require("dtype")
	zero, err := tensor.New(n.dtype("dtype", tensor.Unknown))
	if !n.Check(err) {
		return nil
	}
	return n.Emit(ops.Fill{}, n.In(0), n.Const(zero))
}

func concatAxisFirst(n *node) []graph.Port {
	axis := n.In(0)
	if !n.Check(nil) {
		return nil
	}
	return n.Emit(ops.Concat{}, slices.Concat(n.Inputs()[1:], []graph.Port{axis})...)
}

func (n *node) sliceMasks() ops.SliceMasks {
	return ops.SliceMasks{
		Begin: n.Integer("begin_mask", 0), End: n.Integer("end_mask", 0), Ellipsis: n.Integer("ellipsis_mask", 0),
		NewAxis: n.Integer("new_axis_mask", 0), Shrink: n.Integer("shrink_axis_mask", 0),
	}
}

func mirrorPad(n *node) []graph.Port {
	n.Require("mode")
	if n.Choice("mode", "REFLECT", "SYMMETRIC") == "REFLECT" {
		return n.As(ops.Pad{Mode: ops.PadReflect, Strict: true})
	}
	return n.As(ops.Pad{Mode: ops.PadSymmetric, Strict: true})
}

func reverseSequence(n *node) []graph.Port {
	n.Require("seq_dim")
	return n.As(ops.ReverseSequence{BatchAxis: n.Integer("batch_dim", 0), TimeAxis: n.Integer("seq_dim", 0)})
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
	o := ops.ImagePatches{Kernel: [2]int(spatial("ksizes")), Window: ops.Window{Strides: spatial("strides"), Dilations: spatial("rates")}}
	o.Window.Padding = n.validOrSame()
	return n.As(o)
}
