package ops_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestGathers(t *testing.T) {
	x := offsets(2, 3)
	runArrayCases(t,
		gives("rows", ops.Gather{}, list{x, indexList(-1, 0)}, f32(shape{2, 3}, 3, 4, 5, 0, 1, 2)),
		gives("a column", ops.Gather{}, list{x, indexOf(1), indexOf(-1)}, f32(shape{2}, 1, 4)),
		gives("batched", ops.Gather{BatchDims: 1}, list{offsets(2, 2, 2), i64(shape{2, 1}, 1, 0), indexOf(2)}, f32(shape{2, 2, 1}, 1, 3, 4, 6)),
		refuses("negative", ops.Gather{NoNegative: true}, list{x, indexList(-1)}, "index -1 is out of range"),
		refuses("too high", ops.Gather{}, list{x, indexList(0, 2)}, "index 2 is out of range"),
		gives("nd", ops.GatherND{}, list{x, i64(shape{2, 2}, 1, -1, 0, 1)}, f32(shape{2}, 5, 1)),
		gives("nd batched", ops.GatherND{BatchDims: 1}, list{x, i64(shape{2, 1}, 2, 0)}, f32(shape{2}, 2, 3)),
		gives("elements", ops.GatherElements{}, list{x, i64(shape{2, 2}, 1, 0, 0, -1)}, f32(shape{2, 2}, 3, 1, 0, 4)),
	)
}

func TestScatters(t *testing.T) {
	x, twice, values := f32(shape{3}, 8, 8, 8), indexList(1, 1), f32(shape{2}, 2, 4)
	cases := []opstest.Case{
		gives("one index into two axes", ops.Scatter{ND: true}, list{offsets(2, 2), indexList(-1, 0), scalar[float32](9)}, f32(shape{2, 2}, 0, 1, 9, 3)),
		gives("two rows", ops.Scatter{ND: true, VectorOfRows: true}, list{x, indexList(2, 0), values}, f32(shape{3}, 4, 8, 2)),
		gives("flags", ops.Scatter{How: ops.UpdateAdd}, list{tensor.Vector(false, true), twice, tensor.Vector(true, true)}, tensor.Vector(false, true)),
		refuses("wrong updates", ops.Scatter{}, list{x, twice, x}, "need the shape [2]"),
		gives("elements", ops.ScatterElements{Axis: 1, How: ops.UpdateAdd},
			list{offsets(2, 2), i64(shape{1, 2}, 1, -1), f32(shape{1, 2}, 5, 6)}, f32(shape{2, 2}, 0, 12, 2, 3)),
		gives("circular cache", ops.UpdateCache{Axis: 1, Circular: true},
			list{offsets(2, 3), f32(shape{2, 2}, 6, 7, 8, 9), indexList(0, 5)}, f32(shape{2, 3}, 6, 7, 2, 9, 4, 8)),
		refuses("full cache", ops.UpdateCache{Axis: 1}, list{offsets(1, 3), offsets(1, 2), indexList(2)}, "do not fit"),
	}
	for how, want := range []float32{ops.UpdateSet: 4, ops.UpdateAdd: 14, ops.UpdateSub: 2, ops.UpdateMul: 64, ops.UpdateDiv: 1, ops.UpdateMin: 2, ops.UpdateMax: 8} {
		cases = append(cases, gives(ops.Update(how).String(), ops.Scatter{How: ops.Update(how)}, list{x, twice, values}, f32(shape{3}, 8, want, 8)))
	}
	runArrayCases(t, cases...)
}

func TestSegments(t *testing.T) {
	x, ids, low := f32(shape{3}, 3, 5, -2), indexList(0, 0, 2), float32(math.Inf(-1))
	runArrayCases(t,
		gives("mean", ops.Segment{How: ops.UpdateAdd, Scale: ops.ScaleByCount, Sorted: true}, list{x, ids}, f32(shape{3}, 4, 0, -2)),
		gives("root", ops.Segment{How: ops.UpdateAdd, Scale: ops.ScaleByRootOfCount}, list{x, ids}, f32(shape{3}, 8/math.Sqrt2, 0, -2)),
		gives("product", ops.Segment{How: ops.UpdateMul}, list{x, ids}, f32(shape{3}, 15, 1, -2)),
		gives("sorted maximum", ops.Segment{How: ops.UpdateMax, Sorted: true}, list{f32(shape{3}, 3, 5, low), ids}, f32(shape{3}, 5, 0, low)),
		gives("unsorted minimum", ops.Segment{How: ops.UpdateMin},
			list{tensor.Vector[int32](4, 3, 1), indexList(1, 1, -1), indexOf(2)}, tensor.Vector[int32](math.MaxInt32, 3)),
		refuses("falling ids", ops.Segment{How: ops.UpdateAdd, Sorted: true}, list{x, indexList(1, 0, 2)}, "do not rise"),
		refuses("too few segments", ops.Segment{How: ops.UpdateAdd}, list{x, ids, indexOf(2)}, "id 2 is out of range"),
		gives("counts", ops.Bincount{}, list{ids, indexOf(2), offsets(0)}, f32(shape{2}, 2, 0)),
		gives("weights", ops.Bincount{}, list{ids, indexOf(3), x}, f32(shape{3}, 8, 0, -2)),
		gives("presence", ops.Bincount{PerRow: true, Presence: true}, list{i64(shape{2, 2}, 1, 1, 0, 1), indexOf(2), offsets(0)}, f32(shape{2, 2}, 0, 1, 1, 1)),
		gives("partition", ops.Partition{N: 3}, list{x, ids}, f32(shape{2}, 3, 5), offsets(0), f32(shape{1}, -2)),
		gives("stitch", ops.Stitch{}, list{ids, indexOf(3), x, scalar[float32](7)}, f32(shape{4}, 5, 0, -2, 7)),
	)
}

func TestIndexOps(t *testing.T) {
	marks := f32(shape{2, 3}, 0, 1, 0, 2, 0, 3)
	runArrayCases(t,
		gives("one hot", ops.OneHot{Axis: -1}, list{indexList(1, -1), indexOf(2), scalar("x"), scalar("o")}, opstest.T(shape{2, 2}, "o", "x", "o", "o")),
		gives("from the end", ops.OneHot{FromEnd: true}, list{indexList(0, -1, 5), indexOf(2), indexOf(7), indexOf(0)}, i64(shape{2, 3}, 7, 0, 0, 0, 7, 0)),
		gives("non-zero", ops.NonZero{}, list{marks}, i64(shape{3, 2}, 0, 1, 1, 0, 1, 2)),
		gives("by axis", ops.NonZero{ByAxis: true}, list{marks}, i64(shape{2, 3}, 0, 1, 1, 1, 0, 2)),
		gives("imaginary", ops.NonZero{}, list{tensor.Vector(0, 1i)}, i64(shape{1, 1}, 1)),
		gives("invert", ops.InvertPermutation{}, list{indexList(2, 0, 1)}, indexList(1, 2, 0)),
		refuses("repeated", ops.InvertPermutation{}, list{indexList(1, 1)}, "1 occurs twice"),
		gives("unravel", ops.UnravelIndex{}, list{indexList(1, 5), indexList(2, 3)}, i64(shape{2, 2}, 0, 1, 1, 2)),
	)
}
