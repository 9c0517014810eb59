package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/sparse"
	"github.com/gerun/gerun/internal/ops/train"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"Gather": direct(indexing.Gather{NoNegative: true}, "validate_indices"),
		"GatherV2": func(n *node) []graph.Port {
			return n.As(indexing.Gather{BatchDims: n.Integer("batch_dims", 0), NoNegative: true})
		},
		"GatherNd": gatherNd,

		"ScatterNd":               scatterIntoZeros,
		"ScatterNdNonAliasingAdd": tensorScatter(indexing.UpdateAdd),
		"TensorScatterUpdate":     tensorScatter(indexing.UpdateSet),
		"TensorScatterAdd":        tensorScatter(indexing.UpdateAdd),
		"TensorScatterSub":        tensorScatter(indexing.UpdateSub),
		"TensorScatterMin":        tensorScatter(indexing.UpdateMin),
		"TensorScatterMax":        tensorScatter(indexing.UpdateMax),
		"InplaceUpdate":           direct(indexing.Scatter{How: indexing.UpdateSet}),
		"InplaceAdd":              direct(indexing.Scatter{How: indexing.UpdateAdd}),
		"InplaceSub":              direct(indexing.Scatter{How: indexing.UpdateSub}),

		"OneHot":                oneHot,
		"Where":                 direct(indexing.NonZero{}),
		"InvertPermutation":     direct(indexing.InvertPermutation{}),
		"UnravelIndex":          direct(indexing.UnravelIndex{}),
		"DynamicPartition":      func(n *node) []graph.Port { return n.As(indexing.Partition{N: n.count("num_partitions")}) },
		"DynamicStitch":         direct(indexing.Stitch{}),
		"ParallelDynamicStitch": direct(indexing.Stitch{}),
		"Bincount":              direct(sparse.Bincount{}),
		"DenseBincount": func(n *node) []graph.Port {
			return n.As(sparse.Bincount{PerRow: true, Presence: n.Flag("binary_output", false)})
		},

		"TopK":               func(n *node) []graph.Port { return n.topK(n.requiredK()) },
		"TopKV2":             func(n *node) []graph.Port { return n.topK(n.In(1)) },
		"NthElement":         nthElement,
		"InTopK":             func(n *node) []graph.Port { return n.Emit(train.InTopK{}, n.In(0), n.In(1), n.requiredK()) },
		"InTopKV2":           direct(train.InTopK{}),
		"Unique":             unique(2),
		"UniqueV2":           unique(2),
		"UniqueWithCounts":   unique(3),
		"UniqueWithCountsV2": unique(3),
		"ListDiff":           func(n *node) []graph.Port { return n.As(indexing.ListDiff{Type: n.dtype("out_idx", tensor.Int32)}) },
		"LowerBound":         searchSorted(false),
		"UpperBound":         searchSorted(true),
	})
}

// refuseBadIndices accepts only the policies under which an index out of range is an error.
func (n *node) refuseBadIndices() { n.Choice("bad_indices_policy", "", "DEFAULT", "ERROR") }

func gatherNd(n *node) []graph.Port {
	n.refuseBadIndices()
	return n.As(indexing.GatherND{NoNegative: true})
}

func scatterIntoZeros(n *node) []graph.Port {
	n.refuseBadIndices()
	zeros := n.Add(array.Fill{}, n.In(2), n.Like(0, n.In(1)))
	return n.Emit(indexing.Scatter{How: indexing.UpdateAdd, ND: true, VectorOfRows: true, NoNegative: true}, zeros, n.In(0), n.In(1))
}

func tensorScatter(how indexing.Update) mapping {
	return func(n *node) []graph.Port {
		n.refuseBadIndices()
		return n.As(indexing.Scatter{How: how, ND: true, VectorOfRows: true, NoNegative: true})
	}
}

func oneHot(n *node) []graph.Port {
	n.Ignore("TI")
	return n.As(indexing.OneHot{Axis: n.Integer("axis", -1)})
}

func (n *node) requiredK() graph.Port {
	n.Require("k")
	return n.Int(n.Integer("k", 0))
}

func (n *node) topK(k graph.Port) []graph.Port {
	n.Ignore("sorted", "Tk") // unsorted results may come in any order
	return n.Emit(indexing.TopK{Axis: -1, Type: n.dtype("index_type", tensor.Int32)}, n.In(0), k)
}

func nthElement(n *node) []graph.Port {
	k := n.Binary(elementwise.Add, n.In(1), n.Like(1, n.In(1)))
	leading := n.Add(indexing.TopK{Axis: -1, Smallest: !n.Flag("reverse", false)}, n.In(0), k)
	return n.Emit(indexing.Gather{NoNegative: true}, leading, n.In(1), n.Int(-1))
}

func unique(outputs int) mapping {
	return func(n *node) []graph.Port {
		return n.As(indexing.Unique{Type: n.dtype("out_idx", tensor.Int32)})[:outputs]
	}
}

func searchSorted(after bool) mapping {
	return func(n *node) []graph.Port {
		return n.As(indexing.SearchSorted{After: after, Type: n.dtype("out_type", tensor.Int32)})
	}
}
