package sparse_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/sparse"
	"github.com/gerun/gerun/internal/ops/text"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestSparse(t *testing.T) {
	indices, values, size := I64(Shape{3, 2}, 2, 1, 0, 1, 2, 0), Int64s(1, 2, 3), Int64s(3, 2)
	Run(t, []Case{
		{Name: "dense", Op: sparse.SparseToDense{}, In: Tensors{indices, size, values, Scalar[int64](9)}, Want: Tensors{I64(Shape{3, 2}, 9, 2, 9, 9, 3, 1)}},
		{Name: "one value", Op: sparse.SparseToDense{}, In: Tensors{Int64s(1), Int64s(2), Scalar("a"), Scalar("-")}, Want: Tensors{Strings("-", "a")}},
		{Name: "disorder", Op: sparse.SparseToDense{Ordered: true}, In: Tensors{indices, size, values, Scalar[int64](0)}, Err: "out of order"},
		{Name: "outside", Op: sparse.SparseReorder{}, In: Tensors{indices, values, Int64s(2, 2)}, Err: "index [2 1] is out of range"},
		{Name: "reorder", Op: sparse.SparseReorder{}, In: Tensors{indices, values, size}, Want: Tensors{I64(Shape{3, 2}, 0, 1, 2, 0, 2, 1), Int64s(2, 3, 1)}},
		{Name: "reshape", Op: sparse.SparseReshape{}, In: Tensors{indices, size, Int64s(2, -1)}, Want: Tensors{I64(Shape{3, 2}, 1, 2, 0, 1, 1, 1), Int64s(2, 3)}},
		{Name: "bad reshape", Op: sparse.SparseReshape{}, In: Tensors{indices, size, Int64s(4, -1)}, Err: "cannot reshape"},
		{
			Name: "slice", Op: sparse.SparseSlice{}, In: Tensors{indices, values, size, Int64s(1, 1), Int64s(9, 9)},
			Want: Tensors{I64(Shape{1, 2}, 1, 0), Int64s(1), Int64s(2, 1)},
		},
		{
			Name: "concat", Op: sparse.SparseConcat{N: 2, Axis: -1}, In: Tensors{indices, I64(Shape{1, 2}, 1, 0), values, Int64s(4), size, Int64s(3, 1)},
			Want: Tensors{I64(Shape{4, 2}, 0, 1, 1, 2, 2, 0, 2, 1), Int64s(2, 4, 3, 1), Int64s(3, 3)},
		},
		{
			Name: "fill", Op: sparse.SparseFillEmptyRows{}, In: Tensors{indices, values, size, Scalar[int64](9)},
			Want: Tensors{I64(Shape{4, 2}, 0, 1, 1, 0, 2, 1, 2, 0), Int64s(2, 9, 1, 3), tensor.Vector(false, true, false), Int64s(2, 0, 3)},
		},
		{
			Name: "product", Op: sparse.SparseMatMul{TransposeA: true, TransposeB: true},
			In: Tensors{indices, values, size, I64(Shape{1, 3}, 1, 10, 100)}, Want: Tensors{I64(Shape{2, 1}, 300, 102)},
		},
		{
			Name: "cross", Op: sparse.SparseCross{Sparse: 1, Dense: 1}, In: Tensors{indices, values, size, T(Shape{3, 1}, "a", "b", "c"), Scalar("+")},
			Want: Tensors{I64(Shape{3, 2}, 0, 0, 2, 0, 2, 1), Strings("2+a", "1+c", "3+c"), size},
		},
		{
			Name: "hashed as by TensorFlow", Op: sparse.SparseCross{Dense: 2, Hashed: true, Seed: 956888297470, Buckets: 1000},
			In:   Tensors{T(Shape{1, 2}, "a", "b"), I64(Shape{1, 1}, 5), Scalar("")},
			Want: Tensors{I64(Shape{2, 2}, 0, 0, 0, 1), Int64s(463, 673), Int64s(1, 2)},
		},
	})
}

func TestRagged(t *testing.T) {
	outer, inner, values := Int64s(0, 2, 3), Int64s(0, 2, 2, 3), Int64s(1, 2, 3) // [[[1 2] []] [[3]]]
	unknown, nine := Scalar[int64](-1), Scalar[int64](9)
	Run(t, []Case{
		{Name: "pad", Op: sparse.RaggedToDense{}, In: Tensors{unknown, values, nine, outer, inner}, Want: Tensors{I64(Shape{2, 2, 2}, 1, 2, 9, 9, 3, 9, 9, 9)}},
		{Name: "cut", Op: sparse.RaggedToDense{}, In: Tensors{Int64s(3, -1, 1), values, nine, outer, inner}, Want: Tensors{I64(Shape{3, 2, 1}, 1, 9, 3, 9, 9, 9)}},
		{
			Name: "pad with a row", Op: sparse.RaggedToDense{}, In: Tensors{unknown, I64(Shape{1, 2}, 1, 2), Int64s(8, 9), Int64s(0, 0, 1)},
			Want: Tensors{I64(Shape{2, 1, 2}, 8, 9, 1, 2)},
		},
		{Name: "bad splits", Op: sparse.RaggedToDense{}, In: Tensors{unknown, values, nine, Int64s(0, 4)}, Err: "row splits must rise"},
		{
			Name: "sparse", Op: sparse.RaggedToSparse{}, In: Tensors{outer, inner, values},
			Want: Tensors{I64(Shape{3, 3}, 0, 0, 0, 0, 0, 1, 1, 0, 0), values, Int64s(2, 2, 2)},
		},
		{
			Name: "gather", Op: sparse.RaggedGather{Levels: 2, ResultLevels: 3}, In: Tensors{outer, inner, values, I32(Shape{1, 2}, 1, 0)},
			Want: Tensors{Int64s(0, 2), Int64s(0, 1, 3), Int64s(0, 1, 3, 3), Int64s(3, 1, 2)},
		},
		{Name: "gather outside", Op: sparse.RaggedGather{Levels: 1, ResultLevels: 1}, In: Tensors{inner, values, Int64s(3)}, Err: "index 3"},
		{
			Name: "range", Op: sparse.RaggedRange{Splits: tensor.Int64}, In: Tensors{Int64s(1, 5), Scalar[int64](4), Scalar[int64](2)},
			Want: Tensors{Int64s(0, 2, 2), Int64s(1, 3)},
		},
		{Name: "splits", Op: sparse.RowSplits{}, In: Tensors{Int64s(0, 0, 2), Scalar[int64](4)}, Want: Tensors{Int64s(0, 2, 2, 3, 3)}},
	})
}

func TestRowOps(t *testing.T) {
	splits, values, size := tensor.Vector[int64](0, 3, 3, 4), tensor.Vector[int32](1, 5, 1, 0), Scalar[int32](2)
	RunAndSpoil(t,
		Gives("count", sparse.RowBincount{}, Tensors{splits, values, size, F32(Shape{0})}, F32(Shape{3, 2}, 0, 2, 0, 0, 1, 0)),
		Gives("presence", sparse.RowBincount{Presence: true}, Tensors{splits, values, size, F32(Shape{0})}, F32(Shape{3, 2}, 0, 1, 0, 0, 1, 0)),
		Gives("sparse, weighted", sparse.RowBincount{Sparse: true},
			Tensors{T[int64](Shape{2, 2}, 0, 0, 1, 2), tensor.Vector[int32](1, 0), size, F32(Shape{2}, 7, 8), tensor.Vector[int64](2, 3)},
			F32(Shape{2, 2}, 0, 7, 8, 0)),
		Gives("join", text.JoinSegments{Separator: "-"}, Tensors{tensor.Vector("a", "b", "c"), tensor.Vector[int32](2, 0, 2), Scalar[int32](3)}, tensor.Vector("b", "", "a-c")),
		Refuses("join out of range", text.JoinSegments{}, Tensors{tensor.Vector("a"), tensor.Vector[int32](2), size}, "out of range"))
}

func TestRaggedSurvivesPacking(t *testing.T) {
	ragged := Tensors{tensor.Vector[int64](0, 1, 1, 3), tensor.Vector[int64](0, 2, 2, 3), tensor.Vector("a", "b", "c")}
	for _, byRow := range []bool{false, true} {
		packed := op.Must(op.Eval(t.Context(), sparse.PackRagged{ByRow: byRow}, ragged...))
		RunAndSpoil(t,
			Gives("whole", sparse.UnpackRagged{Levels: 2, Values: tensor.String, Splits: tensor.Int64}, packed, ragged...),
			Refuses("other rank", sparse.UnpackRagged{Levels: 1, Values: tensor.String, Splits: tensor.Int64}, packed, "ragged axes"))
	}
}
