package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/sparse"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"SparseAdd":           direct(sparse.SparseCombine{Fn: elementwise.Add}, "Treal"),
		"SparseSparseMaximum": func(n *node) []graph.Port { return n.As(sparse.SparseCombine{Fn: elementwise.Maximum})[:2] },
		"SparseSparseMinimum": func(n *node) []graph.Port { return n.As(sparse.SparseCombine{Fn: elementwise.Minimum})[:2] },
		"SparseDenseCwiseAdd": withDense(elementwise.Add),
		"SparseDenseCwiseMul": withDense(elementwise.Mul),
		"SparseDenseCwiseDiv": withDense(elementwise.Div),
		"SparseTensorDenseAdd": func(n *node) []graph.Port {
			return n.Emit(indexing.Scatter{How: indexing.UpdateAdd, ND: true, NoNegative: true}, n.In(3), n.In(0), n.In(1))
		},
		"SparseReduceSum":       sparseReduction(indexing.UpdateAdd).dense,
		"SparseReduceMax":       sparseReduction(indexing.UpdateMax).dense,
		"SparseReduceSumSparse": sparseReduction(indexing.UpdateAdd).entries,
		"SparseReduceMaxSparse": sparseReduction(indexing.UpdateMax).entries,
		"SparseSoftmax":         sparseSoftmax,
		"SparseSplit":           func(n *node) []graph.Port { return n.As(sparse.SparseSplit{N: n.count("num_split")}) },
		// Its operands are dense, and only likely to hold many zeros.
		"SparseMatMul": func(n *node) []graph.Port {
			n.Ignore("a_is_sparse", "b_is_sparse", "Ta", "Tb")
			o, wide := linear.MatMul{TransposeA: n.Flag("transpose_a", false), TransposeB: n.Flag("transpose_b", false)}, elementwise.Cast{To: tensor.Float32}
			return n.Emit(o, n.Add(wide, n.In(0)), n.Add(wide, n.In(1)))
		},
	})
}

func withDense(fn elementwise.BinaryFn) mapping {
	return func(n *node) []graph.Port {
		return n.Emit(elementwise.Binary{Fn: fn}, n.In(1), n.Add(sparse.DenseAt{}, n.In(0), n.In(2), n.In(3)))
	}
}

// sparseReduction combines only the entries that a tensor has, not its implied zeros.
type sparseReduction indexing.Update

func (r sparseReduction) entries(n *node) []graph.Port {
	groups := n.AddNode(sparse.SparseGroups{KeepDims: n.Flag("keep_dims", false)}, n.In(0), n.In(2), n.In(3))
	return []graph.Port{groups.Out(0), n.Add(indexing.Segment{How: indexing.Update(r)}, n.In(1), groups.Out(2)), groups.Out(1)}
}

func (r sparseReduction) dense(n *node) []graph.Port {
	parts := r.entries(n)
	return n.Emit(sparse.SparseToDense{}, parts[0], parts[2], parts[1], n.Like(0, n.In(1)))
}

func sparseSoftmax(n *node) []graph.Port {
	rows := n.AddNode(sparse.SparseGroups{}, n.In(0), n.In(2), n.Ints(-1)).Out(2)
	overRow := func(how indexing.Update, x graph.Port) graph.Port {
		return n.Add(indexing.Gather{}, n.Add(indexing.Segment{How: how}, x, rows), rows)
	}
	powers := n.Unary(elementwise.Exp, n.Binary(elementwise.Sub, n.In(1), overRow(indexing.UpdateMax, n.In(1))))
	return n.Emit(elementwise.Binary{Fn: elementwise.Div}, powers, overRow(indexing.UpdateAdd, powers))
}
