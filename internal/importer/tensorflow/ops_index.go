package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"Gather": direct(ops.Gather{NoNegative: true}, "validate_indices"),
		"GatherV2": func(n *node) []graph.Port {
			return n.As(ops.Gather{BatchDims: n.Integer("batch_dims", 0), NoNegative: true})
		},
		"GatherNd": gatherNd,

		"ScatterNd":               scatterIntoZeros,
		"ScatterNdNonAliasingAdd": tensorScatter(ops.UpdateAdd),
		"TensorScatterUpdate":     tensorScatter(ops.UpdateSet),
		"TensorScatterAdd":        tensorScatter(ops.UpdateAdd),
		"TensorScatterSub":        tensorScatter(ops.UpdateSub),
		"TensorScatterMin":        tensorScatter(ops.UpdateMin),
		"TensorScatterMax":        tensorScatter(ops.UpdateMax),
		"InplaceUpdate":           direct(ops.Scatter{How: ops.UpdateSet}),
		"InplaceAdd":              direct(ops.Scatter{How: ops.UpdateAdd}),
		"InplaceSub":              direct(ops.Scatter{How: ops.UpdateSub}),

		"OneHot":                oneHot,
		"Where":                 direct(ops.NonZero{}),
		"InvertPermutation":     direct(ops.InvertPermutation{}),
		"UnravelIndex":          direct(ops.UnravelIndex{}),
		"DynamicPartition":      func(n *node) []graph.Port { return n.As(ops.Partition{N: n.count("num_partitions")}) },
		"DynamicStitch":         direct(ops.Stitch{}),
		"ParallelDynamicStitch": direct(ops.Stitch{}),
		"Bincount":              direct(ops.Bincount{}),
		"DenseBincount": func(n *node) []graph.Port {
			return n.As(ops.Bincount{PerRow: true, Presence: n.Flag("binary_output", false)})
		},

		"TopK":               func(n *node) []graph.Port { return n.topK(n.requiredK()) },
		"TopKV2":             func(n *node) []graph.Port { return n.topK(n.In(1)) },
		"NthElement":         nthElement,
		"InTopK":             func(n *node) []graph.Port { return n.Emit(ops.InTopK{}, n.In(0), n.In(1), n.requiredK()) },
		"InTopKV2":           direct(ops.InTopK{}),
		"Unique":             unique(2),
		"UniqueV2":           unique(2),
		"UniqueWithCounts":   unique(3),
		"UniqueWithCountsV2": unique(3),
		"ListDiff":           func(n *node) []graph.Port { return n.As(ops.ListDiff{Type: n.dtype("out_idx", tensor.Int32)}) },
		"LowerBound":         searchSorted(false),
		"UpperBound":         searchSorted(true),
	})
}

// refuseBadIndices accepts only the policies under which an index out of range is an error.
func (n *node) refuseBadIndices() { n.Choice("bad_indices_policy", "", "DEFAULT", "ERROR") }

func gatherNd(n *node) []graph.Port {
	n.refuseBadIndices()
	return n.As(ops.GatherND{NoNegative: true})
}

func scatterIntoZeros(n *node) []graph.Port {
	n.refuseBadIndices()
	zeros := n.Add(ops.Fill{}, n.In(2), n.Like(0, n.In(1)))
	return n.Emit(ops.Scatter{How: ops.UpdateAdd, ND: true, VectorOfRows: true, NoNegative: true}, zeros, n.In(0), n.In(1))
}

func tensorScatter(how ops.Update) mapping {
	return func(n *node) []graph.Port {
		n.refuseBadIndices()
		return n.As(ops.Scatter{How: how, ND: true, VectorOfRows: true, NoNegative: true})
	}
}

func oneHot(n *node) []graph.Port {
	n.Ignore("TI")
	return n.As(ops.OneHot{Axis: n.Integer("axis", -1)})
}

func (n *node) requiredK() graph.Port {
	n.Require("k")
	return n.Int(n.Integer("k", 0))
}

func (n *node) topK(k graph.Port) []graph.Port {
	n.Ignore("sorted", "Tk") // unsorted results may come in any order
	return n.Emit(ops.TopK{Axis: -1, Type: n.dtype("index_type", tensor.Int32)}, n.In(0), k)
}

func nthElement(n *node) []graph.Port {
	k := n.Binary(ops.Add, n.In(1), n.Like(1, n.In(1)))
	leading := n.Add(ops.TopK{Axis: -1, Smallest: !n.Flag("reverse", false)}, n.In(0), k)
	return n.Emit(ops.Gather{NoNegative: true}, leading, n.In(1), n.Int(-1))
}

func unique(outputs int) mapping {
	return func(n *node) []graph.Port {
		return n.As(ops.Unique{Type: n.dtype("out_idx", tensor.Int32)})[:outputs]
	}
}

func searchSorted(after bool) mapping {
	return func(n *node) []graph.Port {
		return n.As(ops.SearchSorted{After: after, Type: n.dtype("out_type", tensor.Int32)})
	}
}
