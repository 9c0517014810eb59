package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/lists"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"EmptyTensorList":   func(n *node) []graph.Port { return n.newList(n.In(0)) },
		"TensorListReserve": func(n *node) []graph.Port { return n.newList(n.In(0), n.In(1)) },
		"TensorListFromTensor": func(n *node) []graph.Port {
			return n.Emit(lists.ListScatter{}, n.newList(n.In(1))[0], n.In(0))
		},
		"TensorListScatter": func(n *node) []graph.Port {
			return n.Emit(lists.ListScatter{}, n.newList(n.In(2))[0], n.In(0), n.In(1))
		},
		"TensorListScatterV2": func(n *node) []graph.Port {
			length := n.Binary(elementwise.Maximum, n.In(3), n.Const(tensor.Scalar[int32](0)))
			return n.Emit(lists.ListScatter{}, n.newList(n.In(2), length)[0], n.In(0), n.In(1))
		},
		"TensorListSplit": func(n *node) []graph.Port {
			return n.Emit(lists.ListSplit{}, n.newList(n.In(1))[0], n.In(0), n.In(2))
		},
		"TensorListScatterIntoExistingList": direct(lists.ListScatter{}, "element_dtype"),
		"TensorListPushBack":                direct(lists.ListInsert{}, "element_dtype"),
		"TensorListResize":                  direct(lists.ListResize{}),
		"TensorListSetItem": func(n *node) []graph.Port {
			n.Ignore("element_dtype")
			return n.As(lists.ListSet{Grow: n.Flag("resize_if_index_out_of_bounds", false)})
		},
		"TensorListGetItem": func(n *node) []graph.Port { return n.As(lists.ListGet{DType: n.itemType()}) },
		"TensorListPopBack": func(n *node) []graph.Port {
			last := n.Add(lists.ListGet{DType: n.itemType(), FromEnd: true}, n.In(0), n.Int(-1), n.In(1))
			return []graph.Port{n.Add(lists.ListErase{}, n.In(0)), last}
		},
		"TensorListStack": stackList,
		"TensorListGather": func(n *node) []graph.Port {
			return n.Emit(lists.ListStack{DType: n.itemType()}, n.In(0), n.In(2), n.In(1))
		},
		"TensorListConcat": func(n *node) []graph.Port {
			return n.Emit(lists.ListConcat{DType: n.itemType()}, n.In(0), n.itemShape(n.desc(tensor.Unknown, "element_shape")))
		},
		"TensorListConcatV2": func(n *node) []graph.Port { return n.As(lists.ListConcat{DType: n.itemType()}) },
		"TensorListLength":   func(n *node) []graph.Port { return n.listLength(n.In(0)) },
		"TensorListElementShape": func(n *node) []graph.Port {
			return n.Emit(elementwise.Cast{To: n.dtype("shape_type", tensor.Int32)}, n.Add(lists.ListItemShape{}, n.In(0)))
		},

		"OptionalNone":      direct(lists.OptionalOf{}),
		"OptionalFromValue": direct(lists.OptionalOf{}, "Toutput_types"),
		"OptionalHasValue":  direct(lists.OptionalHas{}),
		"OptionalGetValue":  func(n *node) []graph.Port { return n.As(lists.OptionalGet{Descs: n.components()}) },
	})
}

func (n *node) itemType() tensor.DType {
	n.Ignore("shape_type")
	return n.dtype("element_dtype", tensor.Unknown)
}

func (n *node) itemShape(d graph.Desc) graph.Port {
	if !d.Ranked {
		return n.Const(op.Absent)
	}
	return n.Ints(d.Shape...)
}

func (n *node) newList(shapeAndLength ...graph.Port) []graph.Port {
	return n.Emit(lists.ListNew{Item: graph.Desc{DType: n.itemType()}}, shapeAndLength...)
}

func (n *node) listLength(list graph.Port) []graph.Port {
	return n.Emit(elementwise.Cast{To: tensor.Int32}, n.Add(lists.ListLength{}, list))
}

func stackList(n *node) []graph.Port {
	return n.As(lists.ListStack{DType: n.itemType(), Length: max(n.Integer("num_elements", -1), 0)})
}

// orVariant maps an op that gradients also apply to lists and optionals.
func orVariant(onVariants graph.Op, m mapping) mapping {
	return func(n *node) []graph.Port {
		if dtype := n.def.GetAttr()["T"].GetType(); dtype == tfpb.DataType_DT_VARIANT {
			return n.As(onVariants)
		}
		return m(n)
	}
}
