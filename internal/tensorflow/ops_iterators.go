package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/interp"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/state"
)

func init() {
	getNext := func(n *node) []graph.Port { return n.As(ops.IteratorGetNext{Descs: n.components()}) }
	anonymous := direct(ops.IteratorNew{}, datasetNotes...)
	byName := direct(ops.IteratorByName{}, datasetNotes...)
	register(table{
		"Iterator":            iterator,
		"IteratorV2":          iterator,
		"OneShotIterator":     iterator,
		"AnonymousIterator":   anonymous,
		"AnonymousIteratorV2": func(n *node) []graph.Port { return append(anonymous(n), n.Add(ops.OptionalOf{})) },
		"AnonymousIteratorV3": anonymous,
		"DeleteIterator":      discard(),
		"MakeIterator":        func(n *node) []graph.Port { return n.Emit(ops.StartIterator{}, n.In(1), n.In(0)) },

		"IteratorGetNext":           getNext,
		"IteratorGetNextSync":       getNext,
		"IteratorGetNextAsOptional": direct(ops.IteratorTryNext{}, datasetNotes...),

		"IteratorToStringHandle":     direct(ops.IteratorName{}),
		"IteratorFromStringHandle":   byName,
		"IteratorFromStringHandleV2": byName,

		"ReduceDataset": func(n *node) []graph.Port {
			n.Ignore("Tstate", "Targuments", "use_inter_op_parallelism", "metadata")
			return n.As(ops.ReduceDataset{Function: n.interpreted(n.function("f")), Total: n.components()})
		},
	})
}

// components describes the tensors of a dataset's element, or of an optional.
func (n *node) components() []graph.Desc { return n.descs("output_types", "output_shapes") }

func iterator(n *node) []graph.Port {
	n.Ignore(datasetNotes...)
	o := ops.Iterator{Name: n.stateName()}
	if n.def.GetOp() == "OneShotIterator" {
		o.Factory = n.datasetFunction(n.function("dataset_factory"))
	}
	return n.As(o)
}

func (n *node) interpreted(f *graph.Function) state.Function {
	prepared, err := interp.NewFunction(f)
	n.Check(err)
	return prepared
}

// datasetFunction prepares a function that runs while an iterator is locked.
func (n *node) datasetFunction(f *graph.Function) state.Function {
	if runs(f, usesIterator) {
		n.Fail("function %q uses an iterator, which a dataset's function may not", f.Name)
	}
	return n.interpreted(f)
}

func usesIterator(o graph.Op) bool {
	switch o.(type) {
	case ops.Iterator, ops.StartIterator, ops.IteratorGetNext, ops.IteratorTryNext, ops.ReduceDataset:
		return true
	default:
		return false
	}
}

func namesVariable(o graph.Op) bool {
	switch o := o.(type) {
	case ops.Variable:
		return true
	case ops.Dataset:
		return o.ReadsVariable
	default:
		return false
	}
}

// runs reports whether f, or a function that it calls, has an op that matches.
func runs(f *graph.Function, matches func(graph.Op) bool) bool {
	reached := []*graph.Function{f}
	for i := 0; i < len(reached); i++ {
		for _, n := range reached[i].Graph.Nodes() {
			if matches(n.Op) {
				return true
			}
			for _, callee := range n.Functions() {
				if !slices.Contains(reached, callee) {
					reached = append(reached, callee)
				}
			}
		}
	}
	return false
}
