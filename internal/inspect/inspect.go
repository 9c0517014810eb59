// Package inspect sums up a model without running it.
package inspect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/flow"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// Summary says what a model holds and what it takes to run it. It is public as gerun.Summary, with the types of its fields.
type Summary struct {
	// Tags and Signatures are those that a SavedModel offers, and Signature is the one described.
	Tags       []string `json:"tags,omitempty"`
	Signatures []string `json:"signatures,omitempty"`
	Signature  string   `json:"signature,omitempty"`

	Inputs  []Input  `json:"inputs"`
	Outputs []Tensor `json:"outputs"`
	// Guessed says that the model declares no outputs, and these are the likely ones.
	Guessed bool `json:"outputs_guessed"`
	// Init names the nodes to run first, in order.
	Init []string `json:"init"`

	// Nodes and Ops count the model's nodes, with each function's body once. Ops go by the model's names for them.
	Nodes int            `json:"nodes"`
	Ops   map[string]int `json:"ops"`
	// Parameters counts the elements of variables, and of constants that are floating-point or 8-bit and not scalars.
	Parameters     int64 `json:"parameters"`
	ParameterBytes int64 `json:"parameter_bytes"`

	Unsupported []Unsupported `json:"unsupported"`
	// Problem says why the outputs cannot be compiled, if that is not for an unsupported op.
	Problem string `json:"problem,omitempty"`
}

// Tensor is what is known of an input or an output.
type Tensor struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Shape has -1 for a free dimension. It is nil if even the rank is free.
	Shape []int `json:"shape"`
}

// Input is a tensor that can be fed.
type Input struct {
	Tensor
	// Optional inputs have a default. Needed says that the outputs or the init nodes read it.
	Optional bool `json:"optional"`
	Needed   bool `json:"needed"`
}

// Unsupported is the nodes of one op that gerun cannot run, for one reason.
type Unsupported struct {
	Op     string   `json:"op"`
	Reason string   `json:"reason"`
	Nodes  []string `json:"nodes"`
	// Needed says that the outputs or the init nodes need one of them.
	Needed bool `json:"needed"`
}

// Request is a model, and what the user has chosen of it.
type Request struct {
	Model                  *importer.Model
	Inputs                 []streams.Input
	Limits                 passes.Limits
	Outputs, Targets, Init []string
}

// Describe sums up a model. It fails only for a name that the model lacks, or when ctx ends.
func Describe(ctx context.Context, r Request) (*Summary, error) {
	m := r.Model
	s := &Summary{
		Tags: slices.Clone(m.Tags), Signatures: slices.Clone(m.Signatures), Signature: m.Signature,
		Inputs: []Input{}, Outputs: []Tensor{}, Init: append([]string{}, r.Init...), Ops: map[string]int{},
	}
	if len(r.Outputs) == 0 {
		r.Outputs = m.Outputs
	}
	if s.Guessed = len(r.Outputs)+len(r.Targets) == 0 && m.NoOutputs == nil; s.Guessed {
		r.Outputs = likelyOutputs(m.Graph)
	}
	var roots []*graph.Node
	for _, name := range slices.Concat(r.Outputs, r.Targets, r.Init) {
		n, err := m.Graph.Find(name)
		if err != nil {
			return nil, err
		}
		roots = append(roots, n)
	}
	if len(r.Init) == 0 && m.Tags == nil { // a SavedModel restores itself
		s.Init = append(s.Init, likelyInit(m.Graph, roots)...)
	}
	needed, outputs := s.findNeeded(ctx, r, roots)
	for i, name := range r.Outputs {
		s.Outputs = append(s.Outputs, describe(name, outputs[i]))
	}
	s.addInputs(r.Inputs, needed)
	s.count(m.Graph)
	s.addUnsupported(m.Graph, needed)
	return s, ctx.Err()
}

var errFarEnough = errors.New("the graph is flat and simplified")

// findNeeded returns the nodes that are left once functions are expanded and dead branches are gone, and describes the outputs.
func (s *Summary) findNeeded(ctx context.Context, r Request, roots []*graph.Node) (needed []*graph.Node, outputs []graph.Desc) {
	outputs = make([]graph.Desc, len(r.Outputs))
	if len(roots) == 0 {
		s.Problem = cmp.Or(r.Model.NoOutputs, errors.New("no node looks like an output, so name outputs or targets")).Error()
		return nil, outputs
	}
	g := r.Model.Graph.Clone()
	err := passes.Run(ctx, g, passes.Config{
		Outputs: r.Outputs, Targets: slices.Concat(r.Targets, s.Init), Format: r.Model.Format, Limits: r.Limits,
		Custom: []passes.Pass{{Name: "Stop", Run: func(*graph.Graph, *passes.Config) error { return errFarEnough }}},
	})
	if errors.Is(err, errFarEnough) {
		copy(outputs, g.Sink().InputDescs())
		return allNodes(g), outputs
	}
	s.Problem = err.Error()
	return slices.Collect(maps.Keys(graph.Ancestors(roots...))), outputs
}

func allNodes(g *graph.Graph) []*graph.Node {
	var nodes []*graph.Node
	for _, body := range g.WithFunctions() {
		nodes = append(nodes, body.Nodes()...)
	}
	return nodes
}

func describe(name string, d graph.Desc) Tensor {
	t := Tensor{Name: name, Type: d.DType.String()}
	if d.Ranked {
		t.Shape = append([]int{}, d.Shape...)
	}
	return t
}

// addInputs lists the declared inputs, and then any others that are needed.
func (s *Summary) addInputs(declared []streams.Input, needed []*graph.Node) {
	at := map[string]int{}
	for i, input := range declared {
		s.Inputs, at[input.Name] = append(s.Inputs, Input{Tensor: describe(input.Name, input.Desc), Optional: input.Optional}), i
	}
	for _, n := range needed {
		input, isInput := n.Op.(graph.Input)
		if i, listed := at[input.Name]; isInput && listed {
			s.Inputs[i].Needed = true
		} else if isInput {
			s.Inputs = append(s.Inputs, Input{describe(input.Name, input.Desc), len(n.Inputs()) > 0, true})
		}
	}
}

func (s *Summary) count(g *graph.Graph) {
	constants, variables := map[*tensor.Tensor]bool{}, map[string]bool{}
	for _, n := range allNodes(g) {
		if !flow.InModel(n) {
			continue
		}
		s.Nodes++
		s.Ops[n.Origin().Op]++
		switch o := n.Op.(type) {
		case graph.Const:
			if t := o.Value; !constants[t] && t.Rank() > 0 && (t.DType().IsFloat() || t.DType() == tensor.Int8 || t.DType() == tensor.Uint8) {
				constants[t] = true
				s.addParameters(t.DType(), t.Shape())
			}
		case ops.Variable:
			if !variables[o.Name] && o.Desc.Static() {
				variables[o.Name] = true
				s.addParameters(o.Desc.DType, o.Desc.Shape)
			}
		}
	}
}

func (s *Summary) addParameters(dtype tensor.DType, shape tensor.Shape) {
	elements := int64(1)
	for _, dim := range shape {
		elements *= int64(dim)
	}
	s.Parameters += elements
	s.ParameterBytes += elements * int64(dtype.Size())
}

func (s *Summary) addUnsupported(g *graph.Graph, needed []*graph.Node) {
	type problem struct{ op, reason string }
	problemOf := func(n *graph.Node) problem { return problem{n.Origin().Op, n.Op.(graph.Unsupported).Reason().Error()} }
	nodes, matters := map[problem][]string{}, map[problem]bool{}
	for _, n := range allNodes(g) {
		if graph.Is[graph.Unsupported](n) {
			nodes[problemOf(n)] = append(nodes[problemOf(n)], n.Origin().Name)
		}
	}
	for _, n := range needed {
		if graph.Is[graph.Unsupported](n) {
			matters[problemOf(n)] = true
		}
	}
	s.Unsupported = []Unsupported{}
	for p, names := range nodes {
		s.Unsupported = append(s.Unsupported, Unsupported{p.op, p.reason, names, matters[p]})
	}
	slices.SortFunc(s.Unsupported, func(a, b Unsupported) int { return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Reason, b.Reason)) })
}
