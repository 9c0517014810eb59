package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/sparse"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"DenseToDenseSetOperation":   func(n *node) []graph.Port { return n.onSets(n.allEntries(0), n.allEntries(1)) },
		"DenseToSparseSetOperation":  func(n *node) []graph.Port { return n.onSets(n.allEntries(0), n.inputsFrom(1)) },
		"SparseToSparseSetOperation": func(n *node) []graph.Port { return n.onSets(n.inputsBetween(0, 3), n.inputsFrom(3)) },
	})
}

func (n *node) onSets(first, second []graph.Port) []graph.Port {
	n.Ignore("validate_indices") // gerun takes them in any order
	n.Require("set_operation")
	return n.Emit(importer.Named(n.Node, "set_operation", "union", map[string]sparse.SetOperation{
		"a-b": {OnlyFirst: true}, "b-a": {OnlySecond: true}, "intersection": {Both: true}, "union": {OnlyFirst: true, OnlySecond: true, Both: true},
	}), slices.Concat(first, second)...)
}

// allEntries returns a dense input as a sparse tensor that leaves nothing out.
func (n *node) allEntries(input int) []graph.Port {
	shape := n.Add(array.Shape{}, n.In(input))
	indices := n.Add(indexing.NonZero{}, n.Add(array.Fill{}, shape, n.Const(tensor.Scalar(true))))
	return []graph.Port{indices, n.Add(array.Reshape{}, n.In(input), n.Ints(-1)), shape}
}
