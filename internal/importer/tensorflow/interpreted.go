package tensorflow

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/state"
)

// interpreted is a function that a dataset runs, with what it and the functions that it calls do.
type interpreted struct {
	state.Function
	usesIterator, namesVariable bool
	err                         error
}

// interpreted reads a required function attribute, for an op that runs the function itself.
func (n *node) interpreted(attribute string) interpreted {
	f := n.function(attribute)
	if !n.Check(nil) {
		return interpreted{}
	}
	entry := n.file.library[f.Name]
	if entry.interpreted == nil {
		entry.interpreted = new(n.file.prepare(f))
	}
	n.Check(entry.interpreted.err)
	return *entry.interpreted
}

// datasetFunction is interpreted for a function that runs while an iterator is locked.
func (n *node) datasetFunction(attribute string) interpreted {
	f := n.interpreted(attribute)
	if f.usesIterator {
		n.Fail("function %q uses an iterator, which a dataset's function may not", n.function(attribute).Name)
	}
	return f
}

// prepare makes a function ready, and those that it calls afresh with it.
func (f *file) prepare(function *graph.Function) (prepared interpreted) {
	f.interpretedNodes += f.library[function.Name].nodes
	if err := f.limits.CheckNodes(f.interpretedNodes); err != nil {
		return interpreted{err: fmt.Errorf("the functions of the model's datasets are %w", err)}
	}
	for _, g := range function.Graph.WithFunctions() {
		for _, n := range g.Nodes() {
			switch o := n.Op.(type) {
			case dataset.Iterator, dataset.StartIterator, dataset.IteratorGetNext, dataset.IteratorTryNext, dataset.ReduceDataset:
				prepared.usesIterator = true
			case variable.Variable:
				prepared.namesVariable = true
			case dataset.Dataset:
				prepared.namesVariable = prepared.namesVariable || o.ReadsVariable
			}
		}
	}
	prepared.Function, prepared.err = interp.NewFunction(function)
	return prepared
}
