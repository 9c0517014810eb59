package lower

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// ExpectBatchSizes tells the planner that the elements of a batched dataset have the batch's size. Their shapes leave it
// free, since the last batch may be short. It runs before the nodes that start iterators are pruned.
func ExpectBatchSizes(g *graph.Graph, _ *rewrite.Env) error {
	for _, n := range graph.NodesOf[dataset.IteratorGetNext](g) {
		if len(n.Inputs()) == 0 {
			continue
		}
		size, known := batchSize(datasetOf(n.In(0).Node))
		if !known {
			continue
		}
		n.Expected = slices.Clone(n.Op.(dataset.IteratorGetNext).Descs)
		for i, d := range n.Expected {
			if d.Rank() > 0 && d.Shape[0] < 0 {
				n.Expected[i].Shape = append([]int{size}, d.Shape[1:]...)
			}
		}
	}
	return nil
}

// datasetOf returns the node that makes a dataset on which an iterator is started, or nil.
func datasetOf(iterator *graph.Node) *graph.Node {
	if o, ok := iterator.Op.(dataset.Iterator); ok {
		if factory, ok := o.Factory.(*interp.Function); ok && len(factory.Results()) == 1 {
			return factory.Results()[0].Node
		}
	}
	for _, user := range iterator.Users() {
		if graph.Is[dataset.StartIterator](user) && len(user.Inputs()) == 2 {
			return user.In(1).Node
		}
	}
	return nil
}

// batchSize looks for the last batching in the chain of datasets that ends in n.
func batchSize(n *graph.Node) (size int, known bool) {
	const longestChain = 100 // the graph is not verified yet, and may have a cycle
	for range longestChain {
		if n == nil || len(n.Inputs()) == 0 {
			break
		}
		made, isDataset := n.Op.(dataset.Dataset)
		if isDataset && made.Kind == dataset.BatchDataset && len(n.Inputs()) > 1 {
			return positiveConstant(n.In(1))
		}
		if isDataset && made.Kind == dataset.UnbatchDataset {
			break
		}
		n = n.In(0).Node
	}
	return 0, false
}

func positiveConstant(p graph.Port) (value int, ok bool) {
	t := p.Desc().Value
	if t == nil {
		return 0, false
	}
	values, err := tensor.Data[int64](t)
	if err != nil || len(values) != 1 || values[0] <= 0 {
		return 0, false
	}
	return int(values[0]), true
}
