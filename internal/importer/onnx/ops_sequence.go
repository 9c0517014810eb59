package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"SequenceEmpty": func(n *node) []graph.Port {
			return n.As(lists.ListNew{Item: graph.Desc{DType: n.dtype("dtype", tensor.Float32)}})
		},
		"SequenceConstruct": func(n *node) []graph.Port {
			list := n.sequenceFor(n.In(0))
			for _, item := range n.Inputs() {
				list = n.Add(lists.ListInsert{}, list, item)
			}
			return []graph.Port{list}
		},
		"SequenceInsert": direct(lists.ListInsert{}),
		"SequenceErase":  direct(lists.ListErase{}),
		"SequenceAt":     direct(lists.ListGet{FromEnd: true}),
		"SequenceLength": direct(lists.ListLength{}),
		"SplitToSequence": func(n *node) []graph.Port {
			o := lists.ListSplit{Axis: n.Integer("axis", 0), Squeeze: !n.Flag("keepdims", true)}
			return n.Emit(o, n.sequenceFor(n.In(0)), n.In(0), n.Optional(1))
		},
		"ConcatFromSequence": func(n *node) []graph.Port {
			n.Require("axis")
			return n.As(lists.ListConcat{Axis: n.Integer("axis", 0), NewAxis: n.Flag("new_axis", false)})[:1]
		},

		// An optional that holds a value is that value itself, so that a plain tensor can be fed for one.
		"Optional": func(n *node) []graph.Port {
			n.Ignore("type")
			if n.Has(0) {
				return []graph.Port{n.In(0)}
			}
			return n.Emit(lists.OptionalOf{})
		},
		"OptionalHasElement": func(n *node) []graph.Port { return n.Emit(lists.OptionalHas{}, n.Optional(0)) },
		"OptionalGetElement": func(n *node) []graph.Port {
			var held graph.Desc
			if d := n.In(0).Desc(); d.DType != tensor.Opaque {
				held = d.Like()
			}
			return n.As(lists.OptionalGet{Descs: []graph.Desc{held}})
		},
	})
}

// sequenceFor adds an empty sequence for tensors of x's type.
func (n *node) sequenceFor(x graph.Port) graph.Port {
	return n.Add(lists.ListNew{Item: graph.Desc{DType: x.Desc().DType}})
}
