package onnx

import (
	"maps"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

type functionKey struct{ domain, name, overload string }

// function is one that the model defines. Each call may give it other attributes, so each gets a copy of its nodes.
type function struct {
	def *onnxpb.FunctionProto
	// size is that of one copy, once measured.
	size                size
	measuring, measured bool
}

func indexFunctions(defs []*onnxpb.FunctionProto) map[functionKey]*function {
	functions := map[functionKey]*function{}
	for _, def := range defs {
		functions[functionKey{domainOf(def.GetDomain()), def.GetName(), def.GetOverload()}] = &function{def: def}
	}
	return functions
}

// callee returns the function that a node calls, or nil if it is an op.
func (f *file) callee(def *onnxpb.NodeProto) *function {
	key := functionKey{domainOf(def.GetDomain()), def.GetOpType(), def.GetOverload()}
	name := qualified(key.domain, key.name)
	if _, custom := importer.FindCustom(f.custom, name); custom || mappings[name] != nil {
		return nil
	}
	return f.functions[key]
}

// inline maps a call of a function by importing the function's nodes in its place.
func (n *node) inline(f *function) []graph.Port {
	if len(n.Inputs()) > len(f.def.GetInput()) {
		return n.Fail("the function takes %d inputs, got %d", len(f.def.GetInput()), len(n.Inputs()))
	}
	body := &scope{
		file: n.scope.file, graph: n.scope.graph, opsets: maps.Clone(n.scope.opsets),
		prefix: n.Name() + "/", bound: n.bind(f.def), values: map[string]graph.Port{},
	}
	maps.Copy(body.opsets, opsetsOf(f.def.GetOpsetImport()))
	absent := sync.OnceValue(body.absent)
	for i, name := range f.def.GetInput() {
		if n.Has(i) {
			body.values[name] = n.In(i)
		} else {
			body.values[name] = absent()
		}
	}
	if !n.Check(nil) || !n.Check(body.importNodes(f.def.GetNode())) {
		return nil
	}
	results := make([]graph.Port, min(len(f.def.GetOutput()), n.outputs()))
	for i := range results {
		var err error
		results[i], err = body.lookup(f.def.GetOutput()[i])
		n.Check(err)
	}
	return results
}

// bind gives the function's attributes their values for this call.
func (n *node) bind(def *onnxpb.FunctionProto) map[string]*onnxpb.AttributeProto {
	bound := map[string]*onnxpb.AttributeProto{}
	n.Ignore(def.GetAttribute()...)
	for _, otherwise := range def.GetAttributeProto() {
		n.Ignore(otherwise.GetName())
		bound[otherwise.GetName()] = otherwise
	}
	maps.Insert(bound, n.scope.resolved(n.def))
	for _, name := range slices.Sorted(maps.Keys(bound)) {
		if bound[name].GetG() != nil { // its names would be looked up in the wrong scope
			n.Fail("attribute %q is a graph, and a function that takes one is not supported", name)
		}
	}
	return bound
}

// countPassed accounts for the attributes that reach an op through calls. The file holds each once, however many ops get it.
func (s *scope) countPassed(def *onnxpb.NodeProto) error {
	for _, own := range def.GetAttribute() {
		a := s.bound[own.GetRefAttrName()]
		if a == nil {
			continue
		}
		if s.passed[a] {
			if err := s.countUnstored(int64(proto.Size(a))); err != nil {
				return err
			}
		}
		s.passed[a] = true
	}
	return nil
}
