package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/lists"
)

func init() {
	getNext := func(n *node) []graph.Port { return n.As(dataset.IteratorGetNext{Descs: n.components()}) }
	anonymous := direct(dataset.IteratorNew{}, datasetNotes...)
	byName := direct(dataset.IteratorByName{}, datasetNotes...)
	register(table{
		"Iterator":            iterator,
		"IteratorV2":          iterator,
		"OneShotIterator":     iterator,
		"AnonymousIterator":   anonymous,
		"AnonymousIteratorV2": func(n *node) []graph.Port { return append(anonymous(n), n.Add(lists.OptionalOf{})) },
		"AnonymousIteratorV3": anonymous,
		"DeleteIterator":      discard(),
		"MakeIterator":        func(n *node) []graph.Port { return n.Emit(dataset.StartIterator{}, n.In(1), n.In(0)) },

		"IteratorGetNext":           getNext,
		"IteratorGetNextSync":       getNext,
		"IteratorGetNextAsOptional": direct(dataset.IteratorTryNext{}, datasetNotes...),

		"IteratorToStringHandle":     direct(dataset.IteratorName{}),
		"IteratorFromStringHandle":   byName,
		"IteratorFromStringHandleV2": byName,

		"ReduceDataset": func(n *node) []graph.Port {
			n.Ignore("Tstate", "Targuments", "use_inter_op_parallelism", "metadata")
			return n.As(dataset.ReduceDataset{Function: n.interpreted("f").Function, Total: n.components()})
		},
	})
}

// components describes the tensors of a dataset's element, or of an optional.
func (n *node) components() []graph.Desc { return n.descs("output_types", "output_shapes") }

func iterator(n *node) []graph.Port {
	n.Ignore(datasetNotes...)
	o := dataset.Iterator{Name: n.stateName()}
	if n.def.GetOp() == "OneShotIterator" {
		o.Factory = n.datasetFunction("dataset_factory").Function
	}
	return n.As(o)
}
