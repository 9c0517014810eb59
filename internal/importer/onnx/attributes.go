package onnx

import (
	"iter"
	"strings"

	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/tensor"
)

// resolved yields a node's attributes. Inside a function, one that refers to the call's takes its value, or is left out.
func (s *scope) resolved(def *onnxpb.NodeProto) iter.Seq2[string, *onnxpb.AttributeProto] {
	return func(yield func(string, *onnxpb.AttributeProto) bool) {
		for _, a := range def.GetAttribute() {
			name := a.GetName()
			if reference := a.GetRefAttrName(); reference != "" {
				a = s.bound[reference]
			}
			if a != nil && !yield(name, a) {
				return
			}
		}
	}
}

func (s *scope) attributesOf(def *onnxpb.NodeProto) importer.Attributes {
	attributes := make(importer.Attributes, len(def.GetAttribute()))
	for name, a := range s.resolved(def) {
		attributes[name] = valueOf(a)
	}
	return attributes
}

// valueOf gives the attribute itself if it is of a kind that no mapping reads.
func valueOf(a *onnxpb.AttributeProto) any {
	switch a.GetType() {
	case onnxpb.AttributeProto_INT:
		return a.GetI()
	case onnxpb.AttributeProto_FLOAT:
		return a.GetF()
	case onnxpb.AttributeProto_STRING:
		return a.GetS()
	case onnxpb.AttributeProto_INTS:
		return a.GetInts()
	case onnxpb.AttributeProto_FLOATS:
		return a.GetFloats()
	case onnxpb.AttributeProto_STRINGS:
		return a.GetStrings()
	case onnxpb.AttributeProto_TENSOR:
		return a.GetT()
	case onnxpb.AttributeProto_SPARSE_TENSOR:
		return a.GetSparseTensor()
	case onnxpb.AttributeProto_GRAPH:
		return a.GetG()
	default:
		return a
	}
}

// harmless reports whether an attribute cannot change a result: it is a tool's note, or a hint about memory from before opset 6.
func harmless(name string) bool { return strings.HasPrefix(name, "__") || name == "consumed_inputs" }

// dtype reads an integer attribute that names an element type.
func (n *node) dtype(name string, otherwise tensor.DType) tensor.DType {
	if !n.Given(name) {
		return otherwise
	}
	dtype, err := dtypeOf(n.Int64(name, 0))
	n.Check(err)
	return dtype
}

// tensor returns nil if the attribute is left out, or if the node has failed on it.
func (n *node) tensor(name string) *tensor.Tensor {
	if n.Given(name) {
		if t, err := n.scope.decodeTensor(importer.Attribute[*onnxpb.TensorProto](n.Node, name, nil)); n.Check(err) {
			return t
		}
	}
	return nil
}

// subgraph reads a required graph attribute. On failure it returns nil, whose getters all work.
func (n *node) subgraph(name string) *onnxpb.GraphProto {
	n.Require(name)
	return importer.Attribute[*onnxpb.GraphProto](n.Node, name, nil)
}

// positive reads a required attribute that counts something.
func (n *node) positive(name string) int {
	const most = 1 << 30
	n.Require(name)
	value := n.Integer(name, 1)
	if value < 1 || value > most {
		n.Fail("attribute %q cannot be %d", name, value)
		return 1
	}
	return value
}

// onlyInteger fails the node if an attribute has another value than the one that is supported.
func (n *node) onlyInteger(name string, supported int) {
	if value := n.Integer(name, supported); value != supported {
		n.Fail("%s %d is not supported", name, value)
	}
}

// customAttribute converts the attributes of a custom op that only this format knows.
func (f *file) customAttribute(value any) (*tensor.Tensor, error) {
	if def, ok := value.(*onnxpb.TensorProto); ok {
		return f.decodeTensor(def)
	}
	return nil, importer.ErrNoTensorForm
}
