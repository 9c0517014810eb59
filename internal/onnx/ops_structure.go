package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/onnx/onnxpb"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{"Constant": constant, "Identity": direct(graph.Identity{})})
}

func constant(n *node) []graph.Port {
	var value *tensor.Tensor
	switch {
	case n.has("value_float"):
		value = tensor.Scalar(n.float("value_float", 0))
	case n.has("value_floats"):
		value = tensor.Vector(n.floats("value_floats")...)
	case n.has("value_int"):
		value = tensor.Scalar(n.attribute("value_int", onnxpb.AttributeProto_INT).GetI())
	case n.has("value_ints"):
		value = tensor.Vector(n.int64s("value_ints")...)
	case n.has("value_string"):
		value = tensor.Scalar(n.text("value_string", ""))
	case n.has("value_strings"):
		value = tensor.Vector(n.texts("value_strings")...)
	case n.has("sparse_value"):
		var err error
		value, err = n.scope.decodeSparse(n.attribute("sparse_value", onnxpb.AttributeProto_SPARSE_TENSOR).GetSparseTensor())
		n.Check(err)
	default:
		n.require("value")
		value = n.tensor("value")
	}
	if !n.Check(nil) {
		return nil
	}
	return n.as(graph.Const{Value: value})
}
