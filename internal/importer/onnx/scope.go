package onnx

import (
	"cmp"
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
	"github.com/gerun/gerun/op"
)

// mostWaiting bounds the chain of nodes that a file lists before their inputs, since each takes room on the stack.
const mostWaiting = 50_000

// scope is one set of value names being imported: the main graph's, a subgraph's, or those of one call of a function.
type scope struct {
	*file
	graph  *graph.Graph
	opsets map[string]int
	// prefix goes before the names of nodes, and bound holds the attributes, inside a function.
	prefix string
	bound  map[string]*onnxpb.AttributeProto
	// capture finds a name of an enclosing scope. Only subgraphs have it.
	capture func(name string) (graph.Port, error)

	values    map[string]graph.Port
	producers map[string]*onnxpb.NodeProto
	begun     map[*onnxpb.NodeProto]bool
}

// define adds the node of an input or an initializer, or one that carries err.
func (s *scope) define(name, kind string, o graph.Op, err error) *graph.Node {
	if err != nil {
		o = graph.Unsupported{Err: err, Outputs: 1}
	}
	n := s.graph.Add(s.prefix+name, o)
	n.Origins = []graph.Origin{{Name: s.prefix + name, Op: kind}}
	s.values[name] = n.Out(0)
	return n
}

func (s *scope) importInitializers(def *onnxpb.GraphProto) {
	for _, initializer := range def.GetInitializer() {
		t, err := s.decodeTensor(initializer)
		n := s.define(initializer.GetName(), "Initializer", graph.Const{Value: t}, err)
		if smallTypeOf(initializer.GetDataType()) != nil {
			s.smallWeights[n] = &smallWeights{def: initializer}
		}
	}
	for _, initializer := range def.GetSparseInitializer() {
		t, err := s.decodeSparse(initializer)
		s.define(initializer.GetValues().GetName(), "Initializer", graph.Const{Value: t}, err)
	}
}

// importNodes maps each node. Files should list a node after its inputs, but edited ones often don't.
func (s *scope) importNodes(defs []*onnxpb.NodeProto) error {
	s.producers, s.begun = map[string]*onnxpb.NodeProto{}, map[*onnxpb.NodeProto]bool{}
	for _, def := range defs {
		for _, name := range def.GetOutput() {
			if _, defined := s.values[name]; name != "" && (defined || s.producers[name] != nil) {
				return fmt.Errorf("two values are named %q", name)
			}
			s.producers[name] = def
		}
	}
	for _, def := range defs {
		if !s.begun[def] && s.refusal == nil {
			s.importNode(def)
		}
	}
	return s.refusal
}

// lookup finds a value by name.
func (s *scope) lookup(name string) (graph.Port, error) {
	if p, ok := s.values[name]; ok {
		return p, nil
	}
	def := s.producers[name]
	switch {
	case name == "" || def == nil && s.capture == nil:
		return graph.Port{}, fmt.Errorf("nothing defines the value %q", name)
	case def == nil:
		p, err := s.capture(name)
		if err == nil {
			s.values[name] = p
		}
		return p, err
	case s.begun[def]:
		return graph.Port{}, fmt.Errorf("the value %q is in a cycle: it depends on itself", name)
	case s.waiting > mostWaiting:
		return graph.Port{}, s.refuse(fmt.Errorf("more than %d nodes in a row come before their inputs: sort the graph", mostWaiting))
	}
	s.importNode(def)
	return s.values[name], nil
}

// importNode adds a stub with the node's inputs, has it mapped, and names its outputs.
func (s *scope) importNode(def *onnxpb.NodeProto) {
	s.begun[def] = true
	s.waiting++
	defer func() { s.waiting-- }()

	name := def.GetName()
	for _, output := range def.GetOutput() {
		name = cmp.Or(name, output)
	}
	name = s.prefix + cmp.Or(name, def.GetOpType())
	inputs, err := s.lookupInputs(def.GetInput())
	if err == nil {
		err = s.widenSmallInputs(def.GetOpType(), inputs)
	}
	stub := s.graph.Add(name, graph.Unsupported{Err: err, Outputs: len(def.GetOutput())}, inputs...)
	stub.Origins = []graph.Origin{{Name: name, Op: qualified(domainOf(def.GetDomain()), def.GetOpType())}}
	if err == nil {
		s.mapNode(stub, def)
	}
	for i, output := range def.GetOutput() {
		stub.ValueNames = append(stub.ValueNames, "")
		if output != "" {
			s.values[output], stub.ValueNames[i] = stub.Out(i), s.prefix+output
		}
	}
}

// lookupInputs finds a node's inputs. Those left out are op.Absent, or dropped if they come last.
func (s *scope) lookupInputs(names []string) ([]graph.Port, error) {
	var inputs []graph.Port
	given := 0
	for _, name := range names {
		if name == "" {
			inputs = append(inputs, s.absent())
			continue
		}
		p, err := s.lookup(name)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, p)
		if p.Desc().Value != op.Absent {
			given = len(inputs)
		}
	}
	return inputs[:given], nil
}

func (s *scope) absent() graph.Port {
	return s.graph.Add("#absent", graph.Const{Value: op.Absent}).Out(0)
}
