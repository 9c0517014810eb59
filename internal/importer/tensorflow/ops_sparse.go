package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/sparse"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"SparseToDense": func(n *node) []graph.Port {
			return n.As(sparse.SparseToDense{Ordered: n.Flag("validate_indices", true)})
		},
		"SparseReshape":       direct(sparse.SparseReshape{}),
		"SparseReorder":       direct(sparse.SparseReorder{}),
		"SparseSlice":         direct(sparse.SparseSlice{}),
		"SparseFillEmptyRows": direct(sparse.SparseFillEmptyRows{}),
		"SparseConcat": func(n *node) []graph.Port {
			n.Require("concat_dim")
			return n.As(sparse.SparseConcat{N: n.count("N"), Axis: n.Integer("concat_dim", 0)})
		},
		"SparseTensorDenseMatMul": func(n *node) []graph.Port {
			return n.As(sparse.SparseMatMul{TransposeA: n.Flag("adjoint_a", false), TransposeB: n.Flag("adjoint_b", false)})
		},
		"SparseCross":   sparseCross,
		"SparseCrossV2": func(n *node) []graph.Port { return n.As(crossOfInputs(n)) },

		"RaggedTensorToTensor": raggedToDense,
		"RaggedTensorToSparse": direct(sparse.RaggedToSparse{}, "RAGGED_RANK", "Tsplits"),
		"RaggedRange":          func(n *node) []graph.Port { return n.As(sparse.RaggedRange{Splits: n.dtype("Tsplits", tensor.Int64)}) },
		"RaggedGather": func(n *node) []graph.Port {
			n.Ignore("Tvalues", "Tsplits")
			return n.As(sparse.RaggedGather{Levels: n.count("PARAMS_RAGGED_RANK"), ResultLevels: n.count("OUTPUT_RAGGED_RANK")})
		},
	})
}

func crossOfInputs(n *node) sparse.SparseCross {
	return sparse.SparseCross{Sparse: len(n.typeCodes("sparse_types")), Dense: len(n.typeCodes("dense_types"))}
}

func sparseCross(n *node) []graph.Port {
	n.Ignore("out_type", "internal_type")
	o := crossOfInputs(n)
	o.Hashed, o.Seed, o.Buckets = n.Flag("hashed_output", false), uint64(n.Int64("hash_key", 0)), n.Int64("num_buckets", 0)
	return n.Emit(o, append(slices.Clone(n.Inputs()), n.Const(tensor.Scalar("_X_")))...)
}

// raggedToDense gives each ragged axis row splits, however the model divides it.
func raggedToDense(n *node) []graph.Port {
	n.Ignore("Tindex", "num_row_partition_tensors")
	inputs := []graph.Port{n.In(0), n.In(1), n.In(2)}
	var rows graph.Port // of the next axis
	for i, kind := range n.Texts("row_partition_types") {
		switch partition := n.In(3 + i); {
		case kind == "FIRST_DIM_SIZE" && i == 0:
			rows = partition
		case kind == "ROW_SPLITS":
			inputs, rows = append(inputs, partition), n.Add(indexing.Gather{}, partition, n.Int(-1))
		case kind == "VALUE_ROWIDS" && i > 0:
			inputs, rows = append(inputs, n.Add(sparse.RowSplits{}, partition, rows)), n.Add(array.Size{}, partition)
		default:
			return n.Fail("row partition %d cannot be of type %q", i, kind)
		}
	}
	return n.Emit(sparse.RaggedToDense{}, inputs...)
}
