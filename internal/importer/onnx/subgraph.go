package onnx

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

// site is a place to add nodes on behalf of a control-flow node: beside it, or in one of its bodies.
type site struct {
	owner *node
	scope *scope
	node  func(o graph.Op, inputs ...graph.Port) *graph.Node
}

func (n *node) site() site { return site{n, n.scope, n.AddNode} }

func (s site) add(o graph.Op, inputs ...graph.Port) graph.Port { return s.node(o, inputs...).Out(0) }

// body is a function being built. ONNX lets it read any value around it; here each such value becomes an argument.
type body struct {
	site
	outer site
	// captured lists the outer ports that it reads, and standIns has the port inside for each.
	captured []graph.Port
	standIns map[graph.Port]graph.Port
}

func (s site) newBody() *body {
	inner := &scope{
		file: s.scope.file, graph: graph.New(), opsets: s.scope.opsets,
		prefix: s.scope.prefix, bound: s.scope.bound, values: map[string]graph.Port{},
	}
	b := &body{site: site{owner: s.owner, scope: inner}, outer: s, standIns: map[graph.Port]graph.Port{}}
	b.node = func(o graph.Op, inputs ...graph.Port) *graph.Node {
		n := inner.graph.Add(o.Spec().Name, o, inputs...)
		n.Origins = []graph.Origin{s.owner.origin}
		inner.describe(n)
		return n
	}
	inner.capture = func(name string) (graph.Port, error) {
		p, err := s.scope.lookup(name)
		if err == nil {
			const perValue = 3 // an argument of each branch or of a loop's two functions, and a result
			err = s.scope.countAdded(perValue)
		}
		if err != nil {
			return p, err
		}
		if weights := inner.smallWeights[p.Node]; weights != nil { // no edge can carry them, so they are widened inside
			standIn := inner.graph.Add(p.Node.Name(), p.Node.Op).From(p.Node)
			inner.smallWeights[standIn] = weights
			return standIn.Out(0), nil
		}
		return b.take(p), nil
	}
	return b
}

// argument adds an Arg, which gets its index when the function is sealed.
func (b *body) argument(d graph.Desc) graph.Port {
	n := b.node(graph.Arg{})
	n.SetDescs(d)
	return n.Out(0)
}

// take returns the port inside for one outside. Even a weight is passed in, since the user may feed another.
func (b *body) take(outer graph.Port) graph.Port {
	if _, taken := b.standIns[outer]; !taken {
		b.standIns[outer] = b.argument(outer.Desc())
		b.captured = append(b.captured, outer)
		if kind := b.scope.small[outer]; kind != nil {
			b.scope.small[b.standIns[outer]] = kind
		}
	}
	return b.standIns[outer]
}

// takeAll is take for several ports.
func (b *body) takeAll(outer []graph.Port) []graph.Port {
	inner := make([]graph.Port, len(outer))
	for i, p := range outer {
		inner[i] = b.take(p)
	}
	return inner
}

// run imports a subgraph with those inputs, and returns its outputs. It returns nil if the node has failed.
func (b *body) run(def *onnxpb.GraphProto, inputs []graph.Port) []graph.Port {
	if !b.owner.Check(nil) {
		return nil
	}
	outputs, err := b.scope.importSubgraph(def, inputs)
	if err != nil {
		return b.owner.Fail("in its subgraph %q: %w", def.GetName(), err)
	}
	return outputs
}

func (s *scope) importSubgraph(def *onnxpb.GraphProto, inputs []graph.Port) ([]graph.Port, error) {
	s.importInitializers(def)
	declared := def.GetInput()
	if len(declared) > len(inputs) { // old exports list their weights as inputs too
		declared = slices.DeleteFunc(slices.Clone(declared), func(v *onnxpb.ValueInfoProto) bool { return s.values[v.GetName()].Node != nil })
	}
	if len(declared) != len(inputs) {
		return nil, fmt.Errorf("it takes %d inputs, but is given %d", len(declared), len(inputs))
	}
	for i, input := range declared {
		s.values[input.GetName()] = inputs[i]
	}
	if err := s.importNodes(def.GetNode()); err != nil {
		return nil, err
	}
	outputs := make([]graph.Port, len(def.GetOutput()))
	for i, output := range def.GetOutput() {
		var err error
		outputs[i], err = s.lookup(output.GetName())
		if err != nil {
			return nil, err
		}
		if s.small[outputs[i]] != nil {
			return nil, fmt.Errorf("output %q has a type of 8-bit floats or of fewer bits, which is not supported here", output.GetName())
		}
	}
	return outputs, nil
}

// seal numbers the arguments and results, and drops what the results don't need.
func (b *body) seal(name string, arguments, results []graph.Port) *graph.Function {
	var needed []*graph.Node
	for i, p := range arguments {
		p.Node.Op = graph.Arg{Index: i}
		needed = append(needed, p.Node)
	}
	for i, p := range results {
		needed = append(needed, b.node(graph.Retval{Index: i}, p))
	}
	b.scope.graph.Prune(needed...)
	return graph.NewFunction(name, b.scope.graph)
}

// hint returns the type that a subgraph declares for input or output i, if it does.
// Exporters write the shapes that they happened to see there, so those must not decide a result that has elements.
func hint(declared []*onnxpb.ValueInfoProto, i int) graph.Desc {
	if i < len(declared) {
		if d, err := descOf(declared[i].GetType()); err == nil {
			return d
		}
	}
	return graph.Desc{}
}
