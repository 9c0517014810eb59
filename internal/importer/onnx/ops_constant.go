package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/tensor"
)

func init() { register(table{"Constant": constant}) }

func constant(n *node) []graph.Port {
	var value *tensor.Tensor
	switch {
	case n.Given("value_float"):
		value = tensor.Scalar(n.Float("value_float", 0))
	case n.Given("value_floats"):
		value = tensor.Vector(n.Floats("value_floats")...)
	case n.Given("value_int"):
		value = tensor.Scalar(n.Int64("value_int", 0))
	case n.Given("value_ints"):
		value = tensor.Vector(n.Int64s("value_ints")...)
	case n.Given("value_string"):
		value = tensor.Scalar(n.Text("value_string", ""))
	case n.Given("value_strings"):
		value = tensor.Vector(n.Texts("value_strings")...)
	case n.Given("sparse_value"):
		var err error
		value, err = n.scope.decodeSparse(importer.Attribute[*onnxpb.SparseTensorProto](n.Node, "sparse_value", nil))
		n.Check(err)
	default:
		n.Require("value")
		def := importer.Attribute[*onnxpb.TensorProto](n.Node, "value", nil)
		n.small = smallTypeOf(def.GetDataType())
		if n.small == nil {
			value = n.tensor("value")
			break
		}
		var err error
		value, err = n.scope.decodeSmall(def)
		n.Check(err)
	}
	if !n.Check(nil) {
		return nil
	}
	return n.As(graph.Const{Value: value})
}
