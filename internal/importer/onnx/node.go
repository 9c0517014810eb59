package onnx

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// node is an ONNX node being mapped.
//
// The Desc of each input holds what follows from the model's inputs and weights, which may be nothing.
type node struct {
	*importer.Node
	scope  *scope
	def    *onnxpb.NodeProto
	origin graph.Origin
	// opset is the version that the model imports of this node's domain.
	opset int
	// small is the model's type of the outputs, if they are held in a wider one.
	small *smallType
}

// outputs is the number of outputs that the node lists.
func (n *node) outputs() int { return len(n.def.GetOutput()) }

// wants reports whether the node names output i.
func (n *node) wants(i int) bool { return i < n.outputs() && n.def.GetOutput()[i] != "" }

// integersOrInput returns a list of integers that is an attribute before opset since, and input i from then on.
// If it is left out, the port is op.Absent and given is false.
func (n *node) integersOrInput(name string, since, i int) (p graph.Port, given bool) {
	return n.attributeOrInput(name, since, i, func() graph.Port { return n.Ints(n.Integers(name)...) })
}

// integerOrInput is integersOrInput for one integer, which as an attribute becomes an int64 scalar.
func (n *node) integerOrInput(name string, since, i int) (p graph.Port, given bool) {
	return n.attributeOrInput(name, since, i, func() graph.Port { return n.Int(n.Integer(name, 0)) })
}

// floatOrInput is integersOrInput for one number, which as an attribute becomes a scalar of input 0's type.
func (n *node) floatOrInput(name string, since, i int) (p graph.Port, given bool) {
	return n.attributeOrInput(name, since, i, func() graph.Port { return n.Like(float64(n.Float(name, 0)), n.In(0)) })
}

// floatsOrInput is integersOrInput for a list of numbers, which as an attribute becomes a float32 vector.
func (n *node) floatsOrInput(name string, since, i int) (p graph.Port, given bool) {
	return n.attributeOrInput(name, since, i, func() graph.Port { return n.Const(tensor.Vector(n.Floats(name)...)) })
}

func (n *node) attributeOrInput(name string, since, i int, fromAttribute func() graph.Port) (p graph.Port, given bool) {
	switch {
	case n.opset >= since:
		return n.Optional(i), n.Has(i)
	case n.Has(i):
		n.Fail("%s is an attribute before opset %d, not an input", name, since)
	case n.Given(name):
		return fromAttribute(), true
	}
	return n.Const(op.Absent), false
}

// mapNode turns a stub into the nodes of its op or function. It stays as it is when there is neither.
func (s *scope) mapNode(stub *graph.Node, def *onnxpb.NodeProto) {
	n := &node{Node: importer.NewNode(importer.NewBuilder(s.graph, stub), s.attributesOf(def)), scope: s, def: def, origin: stub.Origin()}
	var outputs []graph.Port
	if f := s.callee(def); f != nil {
		outputs = n.inline(f)
	} else if m := n.mapping(); m == nil {
		return
	} else if n.Check(s.countPassed(def)) {
		outputs = n.apply(stub, m)
	}
	if s.prefix != "" { // an op may become many nodes, which measuring the functions could not count
		n.Check(s.countAdded(n.Added()))
	}
	n.CheckAllRead(harmless)
	n.CheckNoMoreInputs()
	outputs = n.complete(outputs)
	if n.Check(nil) {
		stub.SetInputs() // an input that the mapping left unused need not be waited for
	}
	n.Finish(outputs)
	s.describe(stub)
	for i := 0; n.small != nil && i < stub.NumOutputs(); i++ {
		s.small[stub.Out(i)] = n.small
	}
}

func (n *node) apply(stub *graph.Node, m mapping) []graph.Port {
	if movingOps[n.origin.Op] && len(stub.Inputs()) > 0 {
		n.small = n.scope.small[stub.In(0)]
	}
	if n.computesWide(stub.Inputs()) {
		return n.mapWide(stub, m)
	}
	return m(n)
}

// mapping returns the user's mapping for the node's op, or else gerun's own, or nil.
func (n *node) mapping() mapping {
	if custom, ok := importer.FindCustom(n.scope.custom, n.origin.Op); ok {
		return func(n *node) []graph.Port { return n.Custom(custom, n.scope.customAttribute) }
	}
	m := mappings[n.origin.Op]
	if m != nil {
		var err error
		n.opset, err = n.scope.opset(domainOf(n.def.GetDomain()))
		n.Check(err)
	}
	return m
}

// complete fills in the outputs that are neither wanted nor given.
func (n *node) complete(outputs []graph.Port) []graph.Port {
	outputs = slices.Clone(outputs)
	for i := range max(n.outputs(), len(outputs)) {
		switch given := i < len(outputs) && outputs[i].Node != nil; {
		case !given && n.wants(i):
			return n.Fail("output %d is not supported", i)
		case !given && i < len(outputs):
			outputs[i] = n.Const(op.Absent)
		}
	}
	return outputs
}
