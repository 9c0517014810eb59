package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"Gather":          func(n *node) []graph.Port { return n.Emit(ops.Gather{}, n.In(0), n.In(1), n.Int(n.Integer("axis", 0))) },
		"GatherElements":  func(n *node) []graph.Port { return n.As(ops.GatherElements{Axis: n.Integer("axis", 0)}) },
		"GatherND":        func(n *node) []graph.Port { return n.As(ops.GatherND{BatchDims: n.Integer("batch_dims", 0)}) },
		"Scatter":         scatterElements,
		"ScatterElements": scatterElements,
		"ScatterND":       func(n *node) []graph.Port { return n.As(ops.Scatter{How: n.scatterReduction(), ND: true}) },
		"TensorScatter":   tensorScatter,
		"OneHot":          oneHot,
		"NonZero":         direct(ops.NonZero{ByAxis: true}),
		"Compress":        compress,
		"TopK":            topK,
		"Unique":          unique,
	})
}

func (n *node) scatterReduction() ops.Update {
	return importer.Named(n.Node, "reduction", "none", map[string]ops.Update{
		"none": ops.UpdateSet, "add": ops.UpdateAdd, "mul": ops.UpdateMul, "min": ops.UpdateMin, "max": ops.UpdateMax,
	})
}

func scatterElements(n *node) []graph.Port {
	return n.As(ops.ScatterElements{Axis: n.Integer("axis", 0), How: n.scatterReduction()})
}

func tensorScatter(n *node) []graph.Port {
	return n.As(ops.UpdateCache{Axis: n.Integer("axis", -2), Circular: n.Choice("mode", "linear", "circular") == "circular"})
}

func oneHot(n *node) []graph.Port {
	whole, offAndOn := ops.Cast{To: tensor.Int64}, n.Emit(ops.Split{N: 2}, n.In(2), n.Int(0))
	// ONNX Runtime counts from the end in every opset, though the format says so only from 11 on.
	o := ops.OneHot{Axis: n.Integer("axis", -1), FromEnd: true}
	return n.Emit(o, n.Add(whole, n.In(0)), n.Add(whole, n.In(1)), offAndOn[1], offAndOn[0])
}

func compress(n *node) []graph.Port {
	x := n.In(0)
	if !n.Given("axis") {
		x = n.Add(ops.Reshape{}, x, n.Ints(-1))
	}
	// ONNX Runtime ignores what the condition has beyond the axis.
	axis := n.Integer("axis", 0)
	condition := n.Add(ops.Slice{}, n.In(1), n.Ints(0), n.Dimension(x, axis))
	return n.Emit(ops.Gather{}, x, n.Add(ops.Squeeze{}, n.Add(ops.NonZero{}, condition), n.Int(1)), n.Int(axis))
}

func topK(n *node) []graph.Port {
	n.Ignore("sorted") // unsorted results may come in any order
	k, given := n.integerOrInput("k", 10, 1)
	if !given {
		return n.Fail("k is missing")
	}
	return n.Emit(ops.TopK{Axis: n.Integer("axis", -1), Smallest: !n.Flag("largest", true)}, n.In(0), k)
}

func unique(n *node) []graph.Port {
	inputs := []graph.Port{n.In(0)}
	if n.Given("axis") {
		inputs = append(inputs, n.Int(n.Integer("axis", 0)))
	}
	outputs := n.Emit(ops.Unique{Sorted: n.Flag("sorted", true)}, inputs...)
	return []graph.Port{outputs[0], outputs[3], outputs[1], outputs[2]}
}
