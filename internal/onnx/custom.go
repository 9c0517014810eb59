package onnx

import (
	"maps"
	"slices"

	"github.com/gerun/gerun/internal/onnx/onnxpb"
	"github.com/gerun/gerun/tensor"
)

// attributeTensors reads all attributes, in the form that op.Definition describes.
func (n *node) attributeTensors() map[string]*tensor.Tensor {
	values := map[string]*tensor.Tensor{}
	for _, name := range slices.Sorted(maps.Keys(n.attrs)) {
		switch kind := n.attrs[name].GetType(); kind {
		case onnxpb.AttributeProto_INT:
			values[name] = tensor.Scalar(n.attribute(name, kind).GetI())
		case onnxpb.AttributeProto_FLOAT:
			values[name] = tensor.Scalar(n.float(name, 0))
		case onnxpb.AttributeProto_STRING:
			values[name] = tensor.Scalar(n.text(name, ""))
		case onnxpb.AttributeProto_INTS:
			values[name] = tensor.Vector(n.int64s(name)...)
		case onnxpb.AttributeProto_FLOATS:
			values[name] = tensor.Vector(n.floats(name)...)
		case onnxpb.AttributeProto_STRINGS:
			values[name] = tensor.Vector(n.texts(name)...)
		case onnxpb.AttributeProto_TENSOR:
			values[name] = n.tensor(name)
		default:
			n.Fail("attribute %q is of kind %s, which a custom op cannot be given", name, kind)
		}
	}
	return values
}
