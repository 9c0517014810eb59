package tensorflow

import (
	"math"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/internal/ops/sparse"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"ParseSequenceExampleV2": func(n *node) []graph.Port {
			const defaults = 9
			s := sequenceExample{
				n: n, defaults: n.inputsFrom(defaults), contextKeys: n.inputsBetween(2, 5),
				sparseKeys: n.In(5), denseKeys: n.In(6), raggedKeys: n.In(7), optional: n.In(8),
			}
			return s.parse()
		},
		"ParseSequenceExample": func(n *node) []graph.Port {
			texts := func(name string) graph.Port { return n.Const(tensor.Vector(n.Texts(name)...)) }
			s := sequenceExample{
				n: n, defaults: n.inputsFrom(2), contextKeys: []graph.Port{texts("context_sparse_keys"), texts("context_dense_keys")},
				sparseKeys: texts("feature_list_sparse_keys"), denseKeys: texts("feature_list_dense_keys"),
			}
			s.optional = n.isAmong(s.denseKeys, texts("feature_list_dense_missing_assumed_empty"))
			return s.parse()
		},
		"ParseSingleSequenceExample": parseSingleSequenceExample,
	})
}

func parseSingleSequenceExample(n *node) []graph.Port {
	at := 2
	next := func(count int) []graph.Port {
		at += count
		return n.inputsBetween(at-count, at)
	}
	count := func(name string) int { return min(max(n.Integer(name, 0), 0), mostOutputs) }
	joined := func(keys []graph.Port) graph.Port {
		if len(keys) == 0 {
			return n.Const(tensor.Vector[string]())
		}
		return n.Add(array.Pack{}, keys...)
	}
	s := sequenceExample{n: n, contextKeys: next(count("Ncontext_sparse") + count("Ncontext_dense"))}
	s.sparseKeys = joined(next(count("Nfeature_list_sparse")))
	s.denseKeys = joined(next(count("Nfeature_list_dense")))
	s.defaults, s.optional = next(count("Ncontext_dense")), n.isAmong(s.denseKeys, n.In(1))
	outputs := s.parse()
	return outputs[:len(outputs)-len(n.typeCodes("feature_list_dense_types"))] // it gives no lengths
}

// isAmong tells for each element of a vector whether another has it too.
func (n *node) isAmong(x, others graph.Port) graph.Port {
	equal := n.Binary(elementwise.Equal, n.Add(array.ExpandDims{}, x, n.Int(1)), others)
	count := n.Add(reduce.Reduce{Kind: reduce.ReduceSum}, n.Add(elementwise.Cast{To: tensor.Int32}, equal), n.Int(1))
	return n.Add(elementwise.Cast{To: tensor.Bool}, count)
}

// sequenceExample is what the three versions of the op give in different ways. The keys of the lists are vectors.
type sequenceExample struct {
	n                                           *node
	defaults, contextKeys                       []graph.Port
	sparseKeys, denseKeys, raggedKeys, optional graph.Port
}

// parse reads the context as an Example, which is encoded alike, and then each list.
func (s sequenceExample) parse() []graph.Port {
	n := s.n
	n.Ignore("Ncontext_sparse", "Ncontext_dense", "Nfeature_list_sparse", "Nfeature_list_dense")
	context := dataset.ParseExample{
		Sparse: n.dtypes("context_sparse_types"), Dense: n.descs("Tcontext_dense", "context_dense_shapes"),
		Ragged: n.dtypes("context_ragged_value_types"), RaggedSplits: n.dtypes("context_ragged_split_types"),
	}
	outputs := n.Emit(context, slices.Concat([]graph.Port{n.In(0)}, s.defaults, s.contextKeys)...)
	yes := n.Const(tensor.Scalar(true))
	list := func(dtype tensor.DType, keys graph.Port, i int, optional graph.Port) []graph.Port {
		return n.Emit(dataset.ParseFeatureList{DType: dtype}, n.In(0), n.Add(indexing.Gather{}, keys, n.Int(i)), optional)
	}
	// A single record has no axis for the batch, so the results lose their first 1-rank axes.
	skipped := n.Add(array.Reshape{}, n.Binary(elementwise.Sub, n.Const(tensor.Scalar[int32](1)), n.Add(array.Rank{}, n.In(0))), n.Ints(1))
	unbatched := func(x graph.Port) graph.Port {
		return n.Add(array.Slice{}, x, skipped, n.Ints(math.MaxInt32), n.Ints(-1))
	}
	var groups [8][]graph.Port
	add := func(first int, ports ...graph.Port) {
		for i, p := range ports {
			groups[first+i] = append(groups[first+i], p)
		}
	}
	for i, dtype := range n.dtypes("feature_list_sparse_types") {
		parts := list(dtype, s.sparseKeys, i, yes)
		entries := n.AddNode(sparse.RaggedToSparse{}, parts[1], parts[2], parts[0])
		add(0, unbatched(entries.Out(0)), entries.Out(1), unbatched(entries.Out(2)))
	}
	for i, d := range n.descs("feature_list_dense_types", "feature_list_dense_shapes") {
		parts := list(d.DType, s.denseKeys, i, n.Add(indexing.Gather{}, s.optional, n.Int(i)))
		for j, p := range n.Emit(dataset.StepsToDense{Item: d.Shape}, parts...) {
			add(3+j, n.Add(array.Reshape{}, p, unbatched(n.Add(array.Shape{}, p))))
		}
	}
	values, splits := n.dtypes("feature_list_ragged_value_types"), n.dtypes("feature_list_ragged_split_types")
	for i := range min(len(values), len(splits)) {
		parts, cast := list(values[i], s.raggedKeys, i, yes), elementwise.Cast{To: splits[i]}
		add(5, parts[0], n.Add(cast, parts[1]), n.Add(cast, parts[2]))
	}
	return append(outputs, slices.Concat(groups[:]...)...)
}
