package ops_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestSlices(t *testing.T) {
	x := offsets(3, 4)
	runArrayCases(t,
		gives("clamped", ops.Slice{}, list{x, indexList(-1, 2), indexList(math.MaxInt64, 9)}, f32(shape{1, 2}, 10, 11)),
		gives("backwards", ops.Slice{}, list{x, indexList(-1), indexList(math.MinInt64), indexList(-1), indexList(-2)}, f32(shape{3, 2}, 3, 1, 7, 5, 11, 9)),
		gives("steps without axes", ops.Slice{}, list{offsets(5), indexList(0), indexList(5), op.Absent, indexList(3)}, f32(shape{2}, 0, 3)),
		gives("nothing", ops.Slice{}, list{x, indexList(2), indexList(1)}, offsets(0, 4)),
		refuses("no step", ops.Slice{}, list{x, indexList(0), indexList(1), indexList(0), indexList(0)}, "a step is zero"),
		gives("by size", ops.SliceBySize{}, list{x, indexList(1, 1), indexList(-1, 2)}, f32(shape{2, 2}, 5, 6, 9, 10)),
		refuses("past the end", ops.SliceBySize{}, list{x, indexList(2, 0), indexList(2, 1)}, "out of range for axis 0"),
	)
}

func TestStridedSlices(t *testing.T) {
	x, lastColumn := offsets(2, 3), ops.SliceMasks{Ellipsis: 1, Shrink: 2}
	bounds := func(x *tensor.Tensor, more ...*tensor.Tensor) list {
		return append(list{x, indexList(0, -1), indexList(0, 0), indexList(1, 1)}, more...)
	}
	runArrayCases(t,
		gives("[..., -1]", ops.StridedSlice{SliceMasks: lastColumn}, bounds(x), f32(shape{2}, 2, 5)),
		gives("[None, -1:]", ops.StridedSlice{SliceMasks: ops.SliceMasks{NewAxis: 1, End: 2}}, bounds(x), f32(shape{1, 1, 3}, 3, 4, 5)),
		gives("[::-1]", ops.StridedSlice{SliceMasks: ops.SliceMasks{Begin: 1, End: 1}},
			list{x, indexList(0), indexList(0), indexList(-1)}, f32(shape{2, 3}, 3, 4, 5, 0, 1, 2)),
		refuses("[2]", ops.StridedSlice{SliceMasks: ops.SliceMasks{Shrink: 1}}, list{x, indexList(2), indexList(3), indexList(1)}, "index 2"),
		refuses("[..., ...]", ops.StridedSlice{SliceMasks: ops.SliceMasks{Ellipsis: 3}}, bounds(x), "several ellipses"),
		gives("update", ops.StridedSliceUpdate{SliceMasks: lastColumn}, bounds(x, scalar[float32](9)), f32(shape{2, 3}, 0, 1, 9, 3, 4, 9)),
		gives("gradient", ops.StridedSliceGrad{SliceMasks: lastColumn}, bounds(indexList(2, 3), f32(shape{2}, 7, 8)), f32(shape{2, 3}, 0, 0, 7, 0, 0, 8)),
	)
}

func TestPads(t *testing.T) {
	abc, square := indexList(1, 2, 3), i64(shape{2, 2}, 1, 2, 3, 4)
	runArrayCases(t,
		gives("pairs", ops.Pad{}, list{square, i64(shape{2, 2}, 1, 0, 0, 1)}, i64(shape{3, 3}, 0, 0, 0, 1, 2, 0, 3, 4, 0)),
		gives("some axes", ops.Pad{}, list{square, indexList(1, -1), indexOf(9), indexList(-1)}, i64(shape{2, 2}, 9, 1, 9, 3)),
		gives("nothing", ops.Pad{}, list{indexList(), indexList(1, 1), indexOf(9)}, indexList(9, 9)),
		gives("corners", ops.Pad{Mode: ops.PadReflect}, list{square, indexList(1, 1, 0, 0)}, i64(shape{3, 3}, 4, 3, 4, 2, 1, 2, 4, 3, 4)),
		gives("edge", ops.Pad{Mode: ops.PadEdge}, list{abc, indexList(2, 1)}, indexList(1, 1, 1, 2, 3, 3)),
		gives("reflect far", ops.Pad{Mode: ops.PadReflect}, list{abc, indexList(4, 3)}, indexList(1, 2, 3, 2, 1, 2, 3, 2, 1, 2)),
		gives("symmetric", ops.Pad{Mode: ops.PadSymmetric}, list{abc, indexList(2, 4)}, indexList(2, 1, 1, 2, 3, 3, 2, 1, 1)),
		gives("wrap after cropping", ops.Pad{Mode: ops.PadWrap}, list{abc, indexList(3, -1)}, indexList(2, 1, 2, 1, 2)),
		refuses("strict mirror", ops.Pad{Mode: ops.PadReflect, Strict: true}, list{abc, indexList(3, 0)}, "cannot mirror"),
		refuses("strict crop", ops.Pad{Strict: true}, list{abc, indexList(-1, 0)}, "cannot pad"),
		gives("centre", ops.CenterCropPad{}, list{offsets(1, 4), indexList(2, 1)}, f32(shape{2, 1}, 1, 0)),
		gives("centre of one axis", ops.CenterCropPad{Axes: []int{-1}}, list{abc, indexList(6)}, indexList(0, 1, 2, 3, 0, 0)),
	)
}

func TestReversals(t *testing.T) {
	x := offsets(2, 3)
	runArrayCases(t,
		gives("axes", ops.Reverse{}, list{x, indexList(-1)}, f32(shape{2, 3}, 2, 1, 0, 5, 4, 3)),
		gives("flags", ops.Reverse{}, list{x, tensor.Vector(true, false)}, f32(shape{2, 3}, 3, 4, 5, 0, 1, 2)),
		gives("batch first", ops.ReverseSequence{TimeAxis: 1}, list{x, indexList(2, 0)}, f32(shape{2, 3}, 1, 0, 2, 3, 4, 5)),
		gives("time first", ops.ReverseSequence{BatchAxis: 1}, list{x, indexList(2, 1, 2)}, f32(shape{2, 3}, 3, 1, 5, 0, 4, 2)),
		refuses("too long", ops.ReverseSequence{TimeAxis: 1}, list{x, indexList(4, 0)}, "length 4 is out of range"),
		refuses("too few flags", ops.Reverse{}, list{x, tensor.Vector(true)}, "each of 2 axes"),
		gives("roll one axis twice", ops.Roll{}, list{x, indexList(2, 2), indexList(1, -1)}, f32(shape{2, 3}, 2, 0, 1, 5, 3, 4)),
		gives("roll", ops.Roll{}, list{x, indexList(1, -4), indexList(0, 1)}, f32(shape{2, 3}, 4, 5, 3, 1, 2, 0)),
	)
}

func TestBlocksAndPatches(t *testing.T) {
	deep, spread := offsets(1, 1, 2, 4), f32(shape{1, 2, 4, 1}, 0, 1, 4, 5, 2, 3, 6, 7)
	line, dealt, margins := f32(shape{1, 3, 1}, 1, 2, 3), f32(shape{2, 2, 1}, 0, 2, 1, 3), i64(shape{1, 2}, 1, 0)
	runArrayCases(t,
		gives("depth to space", ops.DepthToSpace{Block: 2}, list{deep}, spread),
		gives("channel major", ops.DepthToSpace{Block: 2, ChannelMajor: true}, list{offsets(1, 1, 1, 8)}, f32(shape{1, 2, 2, 2}, 0, 4, 1, 5, 2, 6, 3, 7)),
		gives("space to depth", ops.SpaceToDepth{Block: 2}, list{spread}, deep),
		refuses("no block", ops.SpaceToDepth{}, list{spread}, "blocks of 0 by 0"),
		gives("space to batch", ops.SpaceToBatch{}, list{line, indexList(2), margins}, dealt),
		gives("batch to space", ops.BatchToSpace{}, list{dealt, indexList(2), margins}, line),
		gives("patches", ops.ImagePatches{Kernel: [2]int{1, 2}, Window: ops.Window{Dilations: []int{1, 2}, Padding: ops.PadSameUpper}},
			list{f32(shape{1, 1, 3, 1}, 1, 2, 3)}, f32(shape{1, 1, 3, 2}, 0, 2, 1, 3, 2, 0)),
		gives("col2im", ops.Col2Im{Window: ops.Window{Pads: []int{1, 0}}}, list{offsets(1, 4, 2), indexList(2), indexList(2)}, f32(shape{1, 2, 2}, 3, 3, 11, 7)),
	)
}
