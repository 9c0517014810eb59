package array_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/vision"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestSlices(t *testing.T) {
	x := Offsets(3, 4)
	RunAndSpoil(t,
		Gives("clamped", array.Slice{}, Tensors{x, Int64s(-1, 2), Int64s(math.MaxInt64, 9)}, F32(Shape{1, 2}, 10, 11)),
		Gives("backwards", array.Slice{}, Tensors{x, Int64s(-1), Int64s(math.MinInt64), Int64s(-1), Int64s(-2)}, F32(Shape{3, 2}, 3, 1, 7, 5, 11, 9)),
		Gives("steps without axes", array.Slice{}, Tensors{Offsets(5), Int64s(0), Int64s(5), op.Absent, Int64s(3)}, F32(Shape{2}, 0, 3)),
		Gives("nothing", array.Slice{}, Tensors{x, Int64s(2), Int64s(1)}, Offsets(0, 4)),
		Refuses("no step", array.Slice{}, Tensors{x, Int64s(0), Int64s(1), Int64s(0), Int64s(0)}, "a step is zero"),
		Gives("by size", array.SliceBySize{}, Tensors{x, Int64s(1, 1), Int64s(-1, 2)}, F32(Shape{2, 2}, 5, 6, 9, 10)),
		Refuses("past the end", array.SliceBySize{}, Tensors{x, Int64s(2, 0), Int64s(2, 1)}, "out of range for axis 0"),
	)
}

func TestStridedSlices(t *testing.T) {
	x, lastColumn := Offsets(2, 3), array.SliceMasks{Ellipsis: 1, Shrink: 2}
	bounds := func(x *tensor.Tensor, more ...*tensor.Tensor) Tensors {
		return append(Tensors{x, Int64s(0, -1), Int64s(0, 0), Int64s(1, 1)}, more...)
	}
	RunAndSpoil(t,
		Gives("[..., -1]", array.StridedSlice{SliceMasks: lastColumn}, bounds(x), F32(Shape{2}, 2, 5)),
		Gives("[None, -1:]", array.StridedSlice{SliceMasks: array.SliceMasks{NewAxis: 1, End: 2}}, bounds(x), F32(Shape{1, 1, 3}, 3, 4, 5)),
		Gives("[::-1]", array.StridedSlice{SliceMasks: array.SliceMasks{Begin: 1, End: 1}},
			Tensors{x, Int64s(0), Int64s(0), Int64s(-1)}, F32(Shape{2, 3}, 3, 4, 5, 0, 1, 2)),
		Refuses("[2]", array.StridedSlice{SliceMasks: array.SliceMasks{Shrink: 1}}, Tensors{x, Int64s(2), Int64s(3), Int64s(1)}, "index 2"),
		Refuses("[..., ...]", array.StridedSlice{SliceMasks: array.SliceMasks{Ellipsis: 3}}, bounds(x), "several ellipses"),
		Gives("update", array.StridedSliceUpdate{SliceMasks: lastColumn}, bounds(x, Scalar[float32](9)), F32(Shape{2, 3}, 0, 1, 9, 3, 4, 9)),
		Gives("gradient", array.StridedSliceGrad{SliceMasks: lastColumn}, bounds(Int64s(2, 3), F32(Shape{2}, 7, 8)), F32(Shape{2, 3}, 0, 0, 7, 0, 0, 8)),
	)
}

func TestPads(t *testing.T) {
	abc, square := Int64s(1, 2, 3), I64(Shape{2, 2}, 1, 2, 3, 4)
	RunAndSpoil(t,
		Gives("pairs", array.Pad{}, Tensors{square, I64(Shape{2, 2}, 1, 0, 0, 1)}, I64(Shape{3, 3}, 0, 0, 0, 1, 2, 0, 3, 4, 0)),
		Gives("some axes", array.Pad{}, Tensors{square, Int64s(1, -1), Index(9), Int64s(-1)}, I64(Shape{2, 2}, 9, 1, 9, 3)),
		Gives("nothing", array.Pad{}, Tensors{Int64s(), Int64s(1, 1), Index(9)}, Int64s(9, 9)),
		Gives("corners", array.Pad{Mode: array.PadReflect}, Tensors{square, Int64s(1, 1, 0, 0)}, I64(Shape{3, 3}, 4, 3, 4, 2, 1, 2, 4, 3, 4)),
		Gives("edge", array.Pad{Mode: array.PadEdge}, Tensors{abc, Int64s(2, 1)}, Int64s(1, 1, 1, 2, 3, 3)),
		Gives("reflect far", array.Pad{Mode: array.PadReflect}, Tensors{abc, Int64s(4, 3)}, Int64s(1, 2, 3, 2, 1, 2, 3, 2, 1, 2)),
		Gives("symmetric", array.Pad{Mode: array.PadSymmetric}, Tensors{abc, Int64s(2, 4)}, Int64s(2, 1, 1, 2, 3, 3, 2, 1, 1)),
		Gives("wrap after cropping", array.Pad{Mode: array.PadWrap}, Tensors{abc, Int64s(3, -1)}, Int64s(2, 1, 2, 1, 2)),
		Refuses("strict mirror", array.Pad{Mode: array.PadReflect, Strict: true}, Tensors{abc, Int64s(3, 0)}, "cannot mirror"),
		Refuses("strict crop", array.Pad{Strict: true}, Tensors{abc, Int64s(-1, 0)}, "cannot pad"),
		Gives("centre", array.CenterCropPad{}, Tensors{Offsets(1, 4), Int64s(2, 1)}, F32(Shape{2, 1}, 1, 0)),
		Gives("centre of one axis", array.CenterCropPad{Axes: []int{-1}}, Tensors{abc, Int64s(6)}, Int64s(0, 1, 2, 3, 0, 0)),
	)
}

func TestReversals(t *testing.T) {
	x := Offsets(2, 3)
	RunAndSpoil(t,
		Gives("axes", array.Reverse{}, Tensors{x, Int64s(-1)}, F32(Shape{2, 3}, 2, 1, 0, 5, 4, 3)),
		Gives("flags", array.Reverse{}, Tensors{x, tensor.Vector(true, false)}, F32(Shape{2, 3}, 3, 4, 5, 0, 1, 2)),
		Gives("batch first", array.ReverseSequence{TimeAxis: 1}, Tensors{x, Int64s(2, 0)}, F32(Shape{2, 3}, 1, 0, 2, 3, 4, 5)),
		Gives("time first", array.ReverseSequence{BatchAxis: 1}, Tensors{x, Int64s(2, 1, 2)}, F32(Shape{2, 3}, 3, 1, 5, 0, 4, 2)),
		Refuses("too long", array.ReverseSequence{TimeAxis: 1}, Tensors{x, Int64s(4, 0)}, "length 4 is out of range"),
		Refuses("too few flags", array.Reverse{}, Tensors{x, tensor.Vector(true)}, "each of 2 axes"),
		Gives("roll one axis twice", array.Roll{}, Tensors{x, Int64s(2, 2), Int64s(1, -1)}, F32(Shape{2, 3}, 2, 0, 1, 5, 3, 4)),
		Gives("roll", array.Roll{}, Tensors{x, Int64s(1, -4), Int64s(0, 1)}, F32(Shape{2, 3}, 4, 5, 3, 1, 2, 0)),
	)
}

func TestBlocksAndPatches(t *testing.T) {
	deep, spread := Offsets(1, 1, 2, 4), F32(Shape{1, 2, 4, 1}, 0, 1, 4, 5, 2, 3, 6, 7)
	line, dealt, margins := F32(Shape{1, 3, 1}, 1, 2, 3), F32(Shape{2, 2, 1}, 0, 2, 1, 3), I64(Shape{1, 2}, 1, 0)
	RunAndSpoil(t,
		Gives("depth to space", array.DepthToSpace{Block: 2}, Tensors{deep}, spread),
		Gives("channel major", array.DepthToSpace{Block: 2, ChannelMajor: true}, Tensors{Offsets(1, 1, 1, 8)}, F32(Shape{1, 2, 2, 2}, 0, 4, 1, 5, 2, 6, 3, 7)),
		Gives("space to depth", array.SpaceToDepth{Block: 2}, Tensors{spread}, deep),
		Refuses("no block", array.SpaceToDepth{}, Tensors{spread}, "blocks of 0 by 0"),
		Gives("space to batch", array.SpaceToBatch{}, Tensors{line, Int64s(2), margins}, dealt),
		Gives("batch to space", array.BatchToSpace{}, Tensors{dealt, Int64s(2), margins}, line),
		Gives("patches", vision.ImagePatches{Kernel: [2]int{1, 2}, Window: linear.Window{Dilations: []int{1, 2}, Padding: linear.PadSameUpper}},
			Tensors{F32(Shape{1, 1, 3, 1}, 1, 2, 3)}, F32(Shape{1, 1, 3, 2}, 0, 2, 1, 3, 2, 0)),
		Gives("col2im", vision.Col2Im{Window: linear.Window{Pads: []int{1, 0}}}, Tensors{Offsets(1, 4, 2), Int64s(2), Int64s(2)}, F32(Shape{1, 2, 2}, 3, 3, 11, 7)),
	)
}
