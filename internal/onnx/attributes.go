package onnx

import (
	"maps"
	"slices"
	"strings"

	"github.com/gerun/gerun/internal/onnx/onnxpb"
	"github.com/gerun/gerun/tensor"
)

// Files leave out attributes that have their default value, so each getter takes the default.
// An attribute of the wrong kind fails the node, and so does one that the mapping never asks for.

// attributesOf indexes a node's attributes. Inside a function, one that refers to the call's takes its value, or is left out.
func (s *scope) attributesOf(def *onnxpb.NodeProto) map[string]*onnxpb.AttributeProto {
	attrs := make(map[string]*onnxpb.AttributeProto, len(def.GetAttribute()))
	for _, a := range def.GetAttribute() {
		if reference := a.GetRefAttrName(); reference == "" {
			attrs[a.GetName()] = a
		} else if bound := s.bound[reference]; bound != nil {
			attrs[a.GetName()] = bound
		}
	}
	return attrs
}

func (n *node) checkAllRead() {
	n.ignore("consumed_inputs") // a hint about memory, before opset 6
	for _, name := range slices.Sorted(maps.Keys(n.attrs)) {
		// The format keeps names with two underscores for the notes of tools.
		if !slices.Contains(n.read, name) && !strings.HasPrefix(name, "__") {
			n.Fail("attribute %q is not supported", name)
		}
	}
}

// ignore accepts attributes that cannot change this op's result.
func (n *node) ignore(names ...string) { n.read = append(n.read, names...) }

// require fails the node unless it has the attributes.
func (n *node) require(names ...string) {
	for _, name := range names {
		if !n.has(name) {
			n.Fail("attribute %q is missing", name)
		}
	}
}

func (n *node) has(name string) bool { return n.attrs[name] != nil }

// attribute returns the attribute if it is there and of that kind. Else it returns nil, whose getters all work.
func (n *node) attribute(name string, kind onnxpb.AttributeProto_AttributeType) *onnxpb.AttributeProto {
	n.ignore(name)
	a := n.attrs[name]
	if a != nil && a.GetType() != kind {
		n.Fail("attribute %q must be of kind %s, not %s", name, kind, a.GetType())
		return nil
	}
	return a
}

func (n *node) integer(name string, otherwise int) int {
	if a := n.attribute(name, onnxpb.AttributeProto_INT); a != nil {
		return int(a.GetI())
	}
	return otherwise
}

// flag reads an integer attribute that stands for true unless it is zero.
func (n *node) flag(name string, otherwise bool) bool {
	if a := n.attribute(name, onnxpb.AttributeProto_INT); a != nil {
		return a.GetI() != 0
	}
	return otherwise
}

func (n *node) float(name string, otherwise float32) float32 {
	if a := n.attribute(name, onnxpb.AttributeProto_FLOAT); a != nil {
		return a.GetF()
	}
	return otherwise
}

func (n *node) text(name, otherwise string) string {
	if a := n.attribute(name, onnxpb.AttributeProto_STRING); a != nil {
		return a.GetS()
	}
	return otherwise
}

// choice reads a text attribute that must be one of the choices, of which the first is the default.
func (n *node) choice(name string, choices ...string) string {
	value := n.text(name, choices[0])
	if !slices.Contains(choices, value) {
		n.Fail("%s %q is not supported", name, value)
		return choices[0]
	}
	return value
}

// dtype reads an integer attribute that names an element type.
func (n *node) dtype(name string, otherwise tensor.DType) tensor.DType {
	if a := n.attribute(name, onnxpb.AttributeProto_INT); a != nil {
		dtype, err := dtypeOf(a.GetI())
		n.Check(err)
		return dtype
	}
	return otherwise
}

// integers returns nil for an attribute that is left out, as do the other getters of lists.
func (n *node) integers(name string) []int {
	return narrow(n.attribute(name, onnxpb.AttributeProto_INTS).GetInts())
}

func (n *node) int64s(name string) []int64 {
	return slices.Clone(n.attribute(name, onnxpb.AttributeProto_INTS).GetInts())
}

func (n *node) floats(name string) []float32 {
	return slices.Clone(n.attribute(name, onnxpb.AttributeProto_FLOATS).GetFloats())
}

func (n *node) texts(name string) []string {
	return slices.Clone(n.attribute(name, onnxpb.AttributeProto_STRINGS).GetStrings())
}

// tensor returns nil if the attribute is left out, or if the node has failed on it.
func (n *node) tensor(name string) *tensor.Tensor {
	if a := n.attribute(name, onnxpb.AttributeProto_TENSOR); a != nil {
		if t, err := n.scope.decodeTensor(a.GetT()); n.Check(err) {
			return t
		}
	}
	return nil
}

func narrow(wide []int64) []int {
	var values []int
	for _, v := range wide {
		values = append(values, int(v))
	}
	return values
}

func widen(values []int) []int64 {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return wide
}
