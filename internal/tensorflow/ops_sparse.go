package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"SparseToDense":       func(n *node) []graph.Port { return n.as(ops.SparseToDense{Ordered: n.flag("validate_indices", true)}) },
		"SparseReshape":       direct(ops.SparseReshape{}),
		"SparseReorder":       direct(ops.SparseReorder{}),
		"SparseSlice":         direct(ops.SparseSlice{}),
		"SparseFillEmptyRows": direct(ops.SparseFillEmptyRows{}),
		"SparseConcat": func(n *node) []graph.Port {
			n.require("concat_dim")
			return n.as(ops.SparseConcat{N: n.count("N"), Axis: n.integer("concat_dim", 0)})
		},
		"SparseTensorDenseMatMul": func(n *node) []graph.Port {
			return n.as(ops.SparseMatMul{TransposeA: n.flag("adjoint_a", false), TransposeB: n.flag("adjoint_b", false)})
		},
		"SparseCross":   sparseCross,
		"SparseCrossV2": func(n *node) []graph.Port { return n.as(crossOfInputs(n)) },

		"RaggedTensorToTensor": raggedToDense,
		"RaggedTensorToSparse": direct(ops.RaggedToSparse{}, "RAGGED_RANK", "Tsplits"),
		"RaggedRange":          func(n *node) []graph.Port { return n.as(ops.RaggedRange{Splits: n.dtype("Tsplits", tensor.Int64)}) },
		"RaggedGather": func(n *node) []graph.Port {
			n.ignore("Tvalues", "Tsplits")
			return n.as(ops.RaggedGather{Levels: n.count("PARAMS_RAGGED_RANK"), ResultLevels: n.count("OUTPUT_RAGGED_RANK")})
		},
	})
}

func crossOfInputs(n *node) ops.SparseCross {
	return ops.SparseCross{Sparse: len(n.list("sparse_types").GetType()), Dense: len(n.list("dense_types").GetType())}
}

func sparseCross(n *node) []graph.Port {
	n.ignore("out_type", "internal_type")
	o := crossOfInputs(n)
	o.Hashed, o.Seed, o.Buckets = n.flag("hashed_output", false), uint64(wideInteger(n, "hash_key")), wideInteger(n, "num_buckets")
	return n.Emit(o, append(slices.Clone(n.Inputs()), n.Const(tensor.Scalar("_X_")))...)
}

// raggedToDense gives each ragged axis row splits, however the model divides it.
func raggedToDense(n *node) []graph.Port {
	n.ignore("Tindex", "num_row_partition_tensors")
	inputs := []graph.Port{n.In(0), n.In(1), n.In(2)}
	var rows graph.Port // of the next axis
	for i, kind := range n.list("row_partition_types").GetS() {
		switch partition := n.In(3 + i); {
		case string(kind) == "FIRST_DIM_SIZE" && i == 0:
			rows = partition
		case string(kind) == "ROW_SPLITS":
			inputs, rows = append(inputs, partition), n.Add(ops.Gather{}, partition, n.Int(-1))
		case string(kind) == "VALUE_ROWIDS" && i > 0:
			inputs, rows = append(inputs, n.Add(ops.RowSplits{}, partition, rows)), n.Add(ops.Size{}, partition)
		default:
			return n.Fail("row partition %d cannot be of type %q", i, kind)
		}
	}
	return n.Emit(ops.RaggedToDense{}, inputs...)
}
