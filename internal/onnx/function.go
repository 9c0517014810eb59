package onnx

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/onnx/onnxpb"
)

type functionKey struct{ domain, name, overload string }

func keyOf(call *onnxpb.NodeProto) functionKey {
	return functionKey{domainOf(call.GetDomain()), call.GetOpType(), call.GetOverload()}
}

// function is one that the model defines. Each call may give it other attributes, so each gets a copy of its nodes.
type function struct {
	def *onnxpb.FunctionProto
	// size is the number of nodes in one copy, once measured.
	size                int
	measuring, measured bool
}

func indexFunctions(defs []*onnxpb.FunctionProto) map[functionKey]*function {
	functions := map[functionKey]*function{}
	for _, def := range defs {
		functions[functionKey{domainOf(def.GetDomain()), def.GetName(), def.GetOverload()}] = &function{def: def}
	}
	return functions
}

// checkSize refuses nodes that would expand without end or past the limits, before any work is spent on them.
func (s *scope) checkSize(defs []*onnxpb.NodeProto) error {
	if err := s.limits.CheckNodes(s.nodes); err != nil {
		return fmt.Errorf("the model is %w", err)
	}
	_, err := s.measure(defs, s.depth)
	return err
}

// measure counts nodes, with those of their subgraphs and of the functions that they call.
func (f *file) measure(defs []*onnxpb.NodeProto, depth int) (int, error) {
	if err := f.limits.CheckNesting(depth); err != nil {
		return 0, fmt.Errorf("the model is %w", err)
	}
	total := len(defs)
	for _, def := range defs {
		size, err := f.measureCall(def, depth)
		total += size
		for _, a := range def.GetAttribute() {
			if err == nil && a.GetG() != nil {
				size, err = f.measure(a.GetG().GetNode(), depth+1)
				total += size
			}
		}
		if err != nil {
			return 0, err
		}
		if err := f.limits.CheckNodes(total); err != nil {
			return 0, fmt.Errorf("with its functions expanded, the model is %w", err)
		}
	}
	return total, nil
}

func (f *file) measureCall(call *onnxpb.NodeProto, depth int) (size int, err error) {
	key := keyOf(call)
	callee := f.functions[key]
	switch {
	case callee == nil || mappings[qualified(key.domain, key.name)] != nil:
		return 0, nil
	case callee.measuring:
		return 0, fmt.Errorf("function %q calls itself, and recursion is not supported", key.name)
	case !callee.measured:
		callee.measuring = true
		callee.size, err = f.measure(callee.def.GetNode(), depth+1)
		callee.measuring, callee.measured = false, err == nil
	}
	return callee.size, err
}

// inline maps a call of a function by importing the function's nodes in its place.
func (n *node) inline(f *function) []graph.Port {
	if len(n.Inputs()) > len(f.def.GetInput()) {
		return n.Fail("the function takes %d inputs, got %d", len(f.def.GetInput()), len(n.Inputs()))
	}
	body := &scope{
		file: n.scope.file, graph: n.scope.graph, opsets: maps.Clone(n.scope.opsets), depth: n.scope.depth + 1,
		prefix: n.Name() + "/", bound: n.bind(f.def), values: map[string]graph.Port{},
	}
	maps.Copy(body.opsets, opsetsOf(f.def.GetOpsetImport()))
	for i, name := range f.def.GetInput() {
		if n.Has(i) {
			body.values[name] = n.In(i)
		} else {
			body.values[name] = body.absent()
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
func (n *node) bind(def *onnxpb.FunctionProto) importer.Attributes {
	bound := importer.Attributes{}
	n.Ignore(def.GetAttribute()...)
	for _, otherwise := range def.GetAttributeProto() {
		n.Ignore(otherwise.GetName())
		bound[otherwise.GetName()] = valueOf(otherwise)
	}
	maps.Copy(bound, n.Attributes())
	for _, name := range slices.Sorted(maps.Keys(bound)) {
		if _, isGraph := bound[name].(*onnxpb.GraphProto); isGraph { // its names would be looked up in the wrong scope
			n.Fail("attribute %q is a graph, and a function that takes one is not supported", name)
		}
	}
	return bound
}
