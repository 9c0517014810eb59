package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"TensorArrayV3": func(n *node) []graph.Port {
			// The first two would only turn some reads and writes into errors.
			n.Ignore("clear_after_read", "identical_element_shapes", "tensor_array_name")
			return n.As(lists.ArrayNew{Item: n.desc(n.arrayType(), "element_shape"), Grows: n.Flag("dynamic_size", false)})
		},
		"TensorArrayGradV3":    func(n *node) []graph.Port { return n.As(lists.ArrayGradient{Source: n.Text("source", "")}) },
		"TensorArrayWriteV3":   direct(lists.ArrayWrite{}),
		"TensorArrayScatterV3": direct(lists.ArrayScatter{}),
		"TensorArraySplitV3": func(n *node) []graph.Port {
			return n.Emit(lists.ArrayScatter{Split: true}, n.In(0), n.In(2), n.In(1), n.In(3))
		},
		"TensorArrayReadV3": func(n *node) []graph.Port {
			return n.Emit(lists.ListGet{DType: n.arrayType()}, n.arrayContents(2), n.In(1))
		},
		"TensorArrayGatherV3": func(n *node) []graph.Port {
			item := n.desc(n.arrayType(), "element_shape")
			return n.Emit(lists.ListStack{DType: item.DType}, n.arrayContents(2), n.itemShape(item), n.In(1))
		},
		"TensorArrayConcatV3": func(n *node) []graph.Port {
			item := n.desc(n.arrayType(), "element_shape_except0")
			item.Shape = append(tensor.Shape{-1}, item.Shape...)
			return n.Emit(lists.ListConcat{DType: item.DType}, n.arrayContents(1), n.itemShape(item))
		},
		"TensorArraySizeV3":  func(n *node) []graph.Port { return n.listLength(n.arrayContents(1)) },
		"TensorArrayCloseV3": discard(),

		"StackV2": func(n *node) []graph.Port {
			n.Ignore("stack_name")
			// The size is only an upper bound, but it places the node in its loop.
			none := n.Add(array.FillLike{}, n.In(0))
			return n.Emit(lists.ArrayNew{Item: graph.Desc{DType: n.dtype("elem_type", tensor.Unknown)}, Grows: true}, none)[:1]
		},
		"StackPushV2":  direct(lists.ArrayPush{}, "swap_memory"),
		"StackPopV2":   func(n *node) []graph.Port { return n.As(lists.ArrayPop{DType: n.dtype("elem_type", tensor.Unknown)}) },
		"StackCloseV2": discard(),

		// A loop's gradient ties its stacks to its turns with this op, which runs even when its inputs are dead.
		"ControlTrigger": func(n *node) []graph.Port {
			n.PassOrderOn(n.file.countExtra)
			return n.As(graph.NoOp{})
		},
	})
}

func (n *node) arrayType() tensor.DType { return n.dtype("dtype", tensor.Unknown) }

// arrayContents reads the array of input 0, once the flow at the given input has come.
func (n *node) arrayContents(flow int) graph.Port {
	return n.Add(lists.ArrayContents{}, n.In(0), n.In(flow))
}
