package indexing_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/sparse"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestGathers(t *testing.T) {
	x := Offsets(2, 3)
	RunAndSpoil(t,
		Gives("rows", indexing.Gather{}, Tensors{x, Int64s(-1, 0)}, F32(Shape{2, 3}, 3, 4, 5, 0, 1, 2)),
		Gives("a column", indexing.Gather{}, Tensors{x, Index(1), Index(-1)}, F32(Shape{2}, 1, 4)),
		Gives("batched", indexing.Gather{BatchDims: 1}, Tensors{Offsets(2, 2, 2), I64(Shape{2, 1}, 1, 0), Index(2)}, F32(Shape{2, 2, 1}, 1, 3, 4, 6)),
		Refuses("negative", indexing.Gather{NoNegative: true}, Tensors{x, Int64s(-1)}, "index -1 is out of range"),
		Refuses("too high", indexing.Gather{}, Tensors{x, Int64s(0, 2)}, "index 2 is out of range"),
		Gives("nd", indexing.GatherND{}, Tensors{x, I64(Shape{2, 2}, 1, -1, 0, 1)}, F32(Shape{2}, 5, 1)),
		Gives("nd batched", indexing.GatherND{BatchDims: 1}, Tensors{x, I64(Shape{2, 1}, 2, 0)}, F32(Shape{2}, 2, 3)),
		Gives("elements", indexing.GatherElements{}, Tensors{x, I64(Shape{2, 2}, 1, 0, 0, -1)}, F32(Shape{2, 2}, 3, 1, 0, 4)),
	)
}

func TestScatters(t *testing.T) {
	x, twice, values := F32(Shape{3}, 8, 8, 8), Int64s(1, 1), F32(Shape{2}, 2, 4)
	cases := []Case{
		Gives("one index into two axes", indexing.Scatter{ND: true}, Tensors{Offsets(2, 2), Int64s(-1, 0), Scalar[float32](9)}, F32(Shape{2, 2}, 0, 1, 9, 3)),
		Gives("two rows", indexing.Scatter{ND: true, VectorOfRows: true}, Tensors{x, Int64s(2, 0), values}, F32(Shape{3}, 4, 8, 2)),
		Gives("flags", indexing.Scatter{How: indexing.UpdateAdd}, Tensors{tensor.Vector(false, true), twice, tensor.Vector(true, true)}, tensor.Vector(false, true)),
		Refuses("wrong updates", indexing.Scatter{}, Tensors{x, twice, x}, "need the shape [2]"),
		Gives("elements", indexing.ScatterElements{Axis: 1, How: indexing.UpdateAdd},
			Tensors{Offsets(2, 2), I64(Shape{1, 2}, 1, -1), F32(Shape{1, 2}, 5, 6)}, F32(Shape{2, 2}, 0, 12, 2, 3)),
		Gives("circular cache", indexing.UpdateCache{Axis: 1, Circular: true},
			Tensors{Offsets(2, 3), F32(Shape{2, 2}, 6, 7, 8, 9), Int64s(0, 5)}, F32(Shape{2, 3}, 6, 7, 2, 9, 4, 8)),
		Refuses("full cache", indexing.UpdateCache{Axis: 1}, Tensors{Offsets(1, 3), Offsets(1, 2), Int64s(2)}, "do not fit"),
	}
	for how, want := range []float32{indexing.UpdateSet: 4, indexing.UpdateAdd: 14, indexing.UpdateSub: 2, indexing.UpdateMul: 64, indexing.UpdateDiv: 1, indexing.UpdateMin: 2, indexing.UpdateMax: 8} {
		cases = append(cases, Gives(indexing.Update(how).String(), indexing.Scatter{How: indexing.Update(how)}, Tensors{x, twice, values}, F32(Shape{3}, 8, want, 8)))
	}
	RunAndSpoil(t, cases...)
}

func TestSegments(t *testing.T) {
	x, ids, low := F32(Shape{3}, 3, 5, -2), Int64s(0, 0, 2), float32(math.Inf(-1))
	RunAndSpoil(t,
		Gives("mean", indexing.Segment{How: indexing.UpdateAdd, Scale: indexing.ScaleByCount, Sorted: true}, Tensors{x, ids}, F32(Shape{3}, 4, 0, -2)),
		Gives("root", indexing.Segment{How: indexing.UpdateAdd, Scale: indexing.ScaleByRootOfCount}, Tensors{x, ids}, F32(Shape{3}, 8/math.Sqrt2, 0, -2)),
		Gives("product", indexing.Segment{How: indexing.UpdateMul}, Tensors{x, ids}, F32(Shape{3}, 15, 1, -2)),
		Gives("sorted maximum", indexing.Segment{How: indexing.UpdateMax, Sorted: true}, Tensors{F32(Shape{3}, 3, 5, low), ids}, F32(Shape{3}, 5, 0, low)),
		Gives("unsorted minimum", indexing.Segment{How: indexing.UpdateMin},
			Tensors{tensor.Vector[int32](4, 3, 1), Int64s(1, 1, -1), Index(2)}, tensor.Vector[int32](math.MaxInt32, 3)),
		Refuses("falling ids", indexing.Segment{How: indexing.UpdateAdd, Sorted: true}, Tensors{x, Int64s(1, 0, 2)}, "do not rise"),
		Refuses("too few segments", indexing.Segment{How: indexing.UpdateAdd}, Tensors{x, ids, Index(2)}, "id 2 is out of range"),
		Gives("counts", sparse.Bincount{}, Tensors{ids, Index(2), Offsets(0)}, F32(Shape{2}, 2, 0)),
		Gives("weights", sparse.Bincount{}, Tensors{ids, Index(3), x}, F32(Shape{3}, 8, 0, -2)),
		Gives("presence", sparse.Bincount{PerRow: true, Presence: true}, Tensors{I64(Shape{2, 2}, 1, 1, 0, 1), Index(2), Offsets(0)}, F32(Shape{2, 2}, 0, 1, 1, 1)),
		Gives("partition", indexing.Partition{N: 3}, Tensors{x, ids}, F32(Shape{2}, 3, 5), Offsets(0), F32(Shape{1}, -2)),
		Gives("stitch", indexing.Stitch{}, Tensors{ids, Index(3), x, Scalar[float32](7)}, F32(Shape{4}, 5, 0, -2, 7)),
	)
}

func TestIndexOps(t *testing.T) {
	marks := F32(Shape{2, 3}, 0, 1, 0, 2, 0, 3)
	RunAndSpoil(t,
		Gives("one hot", indexing.OneHot{Axis: -1}, Tensors{Int64s(1, -1), Index(2), Scalar("x"), Scalar("o")}, T(Shape{2, 2}, "o", "x", "o", "o")),
		Gives("from the end", indexing.OneHot{FromEnd: true}, Tensors{Int64s(0, -1, 5), Index(2), Index(7), Index(0)}, I64(Shape{2, 3}, 7, 0, 0, 0, 7, 0)),
		Gives("non-zero", indexing.NonZero{}, Tensors{marks}, I64(Shape{3, 2}, 0, 1, 1, 0, 1, 2)),
		Gives("by axis", indexing.NonZero{ByAxis: true}, Tensors{marks}, I64(Shape{2, 3}, 0, 1, 1, 1, 0, 2)),
		Gives("imaginary", indexing.NonZero{}, Tensors{tensor.Vector(0, 1i)}, I64(Shape{1, 1}, 1)),
		Gives("invert", indexing.InvertPermutation{}, Tensors{Int64s(2, 0, 1)}, Int64s(1, 2, 0)),
		Refuses("repeated", indexing.InvertPermutation{}, Tensors{Int64s(1, 1)}, "1 occurs twice"),
		Gives("unravel", indexing.UnravelIndex{}, Tensors{Int64s(1, 5), Int64s(2, 3)}, I64(Shape{2, 2}, 0, 1, 1, 2)),
	)
}
