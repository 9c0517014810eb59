package ops_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestSparse(t *testing.T) {
	indices, values, size := i64(shape{3, 2}, 2, 1, 0, 1, 2, 0), longs(1, 2, 3), longs(3, 2)
	opstest.Run(t, []opstest.Case{
		{Name: "dense", Op: ops.SparseToDense{}, In: list{indices, size, values, scalar[int64](9)}, Want: list{i64(shape{3, 2}, 9, 2, 9, 9, 3, 1)}},
		{Name: "one value", Op: ops.SparseToDense{}, In: list{longs(1), longs(2), scalar("a"), scalar("-")}, Want: list{words("-", "a")}},
		{Name: "disorder", Op: ops.SparseToDense{Ordered: true}, In: list{indices, size, values, scalar[int64](0)}, Err: "out of order"},
		{Name: "outside", Op: ops.SparseReorder{}, In: list{indices, values, longs(2, 2)}, Err: "index [2 1] is out of range"},
		{Name: "reorder", Op: ops.SparseReorder{}, In: list{indices, values, size}, Want: list{i64(shape{3, 2}, 0, 1, 2, 0, 2, 1), longs(2, 3, 1)}},
		{Name: "reshape", Op: ops.SparseReshape{}, In: list{indices, size, longs(2, -1)}, Want: list{i64(shape{3, 2}, 1, 2, 0, 1, 1, 1), longs(2, 3)}},
		{Name: "bad reshape", Op: ops.SparseReshape{}, In: list{indices, size, longs(4, -1)}, Err: "cannot reshape"},
		{
			Name: "slice", Op: ops.SparseSlice{}, In: list{indices, values, size, longs(1, 1), longs(9, 9)},
			Want: list{i64(shape{1, 2}, 1, 0), longs(1), longs(2, 1)},
		},
		{
			Name: "concat", Op: ops.SparseConcat{N: 2, Axis: -1}, In: list{indices, i64(shape{1, 2}, 1, 0), values, longs(4), size, longs(3, 1)},
			Want: list{i64(shape{4, 2}, 0, 1, 1, 2, 2, 0, 2, 1), longs(2, 4, 3, 1), longs(3, 3)},
		},
		{
			Name: "fill", Op: ops.SparseFillEmptyRows{}, In: list{indices, values, size, scalar[int64](9)},
			Want: list{i64(shape{4, 2}, 0, 1, 1, 0, 2, 1, 2, 0), longs(2, 9, 1, 3), tensor.Vector(false, true, false), longs(2, 0, 3)},
		},
		{
			Name: "product", Op: ops.SparseMatMul{TransposeA: true, TransposeB: true},
			In: list{indices, values, size, i64(shape{1, 3}, 1, 10, 100)}, Want: list{i64(shape{2, 1}, 300, 102)},
		},
		{
			Name: "cross", Op: ops.SparseCross{Sparse: 1, Dense: 1}, In: list{indices, values, size, opstest.T(shape{3, 1}, "a", "b", "c"), scalar("+")},
			Want: list{i64(shape{3, 2}, 0, 0, 2, 0, 2, 1), words("2+a", "1+c", "3+c"), size},
		},
		{
			Name: "hashed as by TensorFlow", Op: ops.SparseCross{Dense: 2, Hashed: true, Seed: 956888297470, Buckets: 1000},
			In:   list{opstest.T(shape{1, 2}, "a", "b"), i64(shape{1, 1}, 5), scalar("")},
			Want: list{i64(shape{2, 2}, 0, 0, 0, 1), longs(463, 673), longs(1, 2)},
		},
	})
}

func TestRagged(t *testing.T) {
	outer, inner, values := longs(0, 2, 3), longs(0, 2, 2, 3), longs(1, 2, 3) // [[[1 2] []] [[3]]]
	unknown, nine := scalar[int64](-1), scalar[int64](9)
	opstest.Run(t, []opstest.Case{
		{Name: "pad", Op: ops.RaggedToDense{}, In: list{unknown, values, nine, outer, inner}, Want: list{i64(shape{2, 2, 2}, 1, 2, 9, 9, 3, 9, 9, 9)}},
		{Name: "cut", Op: ops.RaggedToDense{}, In: list{longs(3, -1, 1), values, nine, outer, inner}, Want: list{i64(shape{3, 2, 1}, 1, 9, 3, 9, 9, 9)}},
		{
			Name: "pad with a row", Op: ops.RaggedToDense{}, In: list{unknown, i64(shape{1, 2}, 1, 2), longs(8, 9), longs(0, 0, 1)},
			Want: list{i64(shape{2, 1, 2}, 8, 9, 1, 2)},
		},
		{Name: "bad splits", Op: ops.RaggedToDense{}, In: list{unknown, values, nine, longs(0, 4)}, Err: "row splits must rise"},
		{
			Name: "sparse", Op: ops.RaggedToSparse{}, In: list{outer, inner, values},
			Want: list{i64(shape{3, 3}, 0, 0, 0, 0, 0, 1, 1, 0, 0), values, longs(2, 2, 2)},
		},
		{
			Name: "gather", Op: ops.RaggedGather{Levels: 2, ResultLevels: 3}, In: list{outer, inner, values, i32(shape{1, 2}, 1, 0)},
			Want: list{longs(0, 2), longs(0, 1, 3), longs(0, 1, 3, 3), longs(3, 1, 2)},
		},
		{Name: "gather outside", Op: ops.RaggedGather{Levels: 1, ResultLevels: 1}, In: list{inner, values, longs(3)}, Err: "index 3"},
		{
			Name: "range", Op: ops.RaggedRange{Splits: tensor.Int64}, In: list{longs(1, 5), scalar[int64](4), scalar[int64](2)},
			Want: list{longs(0, 2, 2), longs(1, 3)},
		},
		{Name: "splits", Op: ops.RowSplits{}, In: list{longs(0, 0, 2), scalar[int64](4)}, Want: list{longs(0, 2, 2, 3, 3)}},
	})
}
