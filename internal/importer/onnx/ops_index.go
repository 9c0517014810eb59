package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"Gather": func(n *node) []graph.Port {
			return n.Emit(indexing.Gather{}, n.In(0), n.In(1), n.Int(n.Integer("axis", 0)))
		},
		"GatherElements":  func(n *node) []graph.Port { return n.As(indexing.GatherElements{Axis: n.Integer("axis", 0)}) },
		"GatherND":        func(n *node) []graph.Port { return n.As(indexing.GatherND{BatchDims: n.Integer("batch_dims", 0)}) },
		"Scatter":         scatterElements,
		"ScatterElements": scatterElements,
		"ScatterND":       func(n *node) []graph.Port { return n.As(indexing.Scatter{How: n.scatterReduction(), ND: true}) },
		"TensorScatter":   tensorScatter,
		"OneHot":          oneHot,
		"NonZero":         direct(indexing.NonZero{ByAxis: true}),
		"Compress":        compress,
		"TopK":            topK,
		"Unique":          unique,
	})
}

func (n *node) scatterReduction() indexing.Update {
	return importer.Named(n.Node, "reduction", "none", map[string]indexing.Update{
		"none": indexing.UpdateSet, "add": indexing.UpdateAdd, "mul": indexing.UpdateMul, "min": indexing.UpdateMin, "max": indexing.UpdateMax,
	})
}

func scatterElements(n *node) []graph.Port {
	return n.As(indexing.ScatterElements{Axis: n.Integer("axis", 0), How: n.scatterReduction()})
}

func tensorScatter(n *node) []graph.Port {
	return n.As(indexing.UpdateCache{Axis: n.Integer("axis", -2), Circular: n.Choice("mode", "linear", "circular") == "circular"})
}

func oneHot(n *node) []graph.Port {
	whole, offAndOn := elementwise.Cast{To: tensor.Int64}, n.Emit(array.Split{N: 2}, n.In(2), n.Int(0))
	// ONNX Runtime counts from the end in every opset, though the format says so only from 11 on.
	o := indexing.OneHot{Axis: n.Integer("axis", -1), FromEnd: true}
	return n.Emit(o, n.Add(whole, n.In(0)), n.Add(whole, n.In(1)), offAndOn[1], offAndOn[0])
}

func compress(n *node) []graph.Port {
	x := n.In(0)
	if !n.Given("axis") {
		x = n.Add(array.Reshape{}, x, n.Ints(-1))
	}
	// ONNX Runtime ignores what the condition has beyond the axis.
	axis := n.Integer("axis", 0)
	condition := n.Add(array.Slice{}, n.In(1), n.Ints(0), n.Dimension(x, axis))
	return n.Emit(indexing.Gather{}, x, n.Add(array.Squeeze{}, n.Add(indexing.NonZero{}, condition), n.Int(1)), n.Int(axis))
}

func topK(n *node) []graph.Port {
	n.Ignore("sorted") // unsorted results may come in any order
	k, given := n.integerOrInput("k", 10, 1)
	if !given {
		return n.Fail("k is missing")
	}
	return n.Emit(indexing.TopK{Axis: n.Integer("axis", -1), Smallest: !n.Flag("largest", true)}, n.In(0), k)
}

func unique(n *node) []graph.Port {
	inputs := []graph.Port{n.In(0)}
	if n.Given("axis") {
		inputs = append(inputs, n.Int(n.Integer("axis", 0)))
	}
	outputs := n.Emit(indexing.Unique{Sorted: n.Flag("sorted", true)}, inputs...)
	return []graph.Port{outputs[0], outputs[3], outputs[1], outputs[2]}
}
