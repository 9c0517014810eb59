package gerun

import (
	"cmp"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/tensor"
)

// Summary says what a model holds and what it takes to run it. Its JSON form is that of gerun inspect --json.
type Summary struct {
	// Tags and Signatures are those that a SavedModel offers, and Signature is the one described.
	Tags       []string `json:"tags,omitempty"`
	Signatures []string `json:"signatures,omitempty"`
	Signature  string   `json:"signature,omitempty"`

	Inputs  []InputSummary  `json:"inputs"`
	Outputs []TensorSummary `json:"outputs"`
	// Guessed says that the model declares no outputs, and these are the likely ones.
	Guessed bool `json:"outputs_guessed"`
	// Init names the nodes to run first, in order.
	Init []string `json:"init"`
	// TrainingTarget names the node that likely runs a step of training, if the graph has one.
	TrainingTarget string `json:"training_target,omitempty"`

	// Nodes and Ops count the model's nodes, with each function's body once. Ops go by the model's names for them.
	Nodes int            `json:"nodes"`
	Ops   map[string]int `json:"ops"`
	// Parameters counts the elements of variables, and of constants that are floating-point or 8-bit and not scalars.
	Parameters     int64 `json:"parameters"`
	ParameterBytes int64 `json:"parameter_bytes"`

	Unsupported []UnsupportedOp `json:"unsupported"`
	// Problem says why the outputs cannot be compiled, if that is not for an unsupported op.
	Problem string `json:"problem,omitempty"`
}

// TensorSummary is what is known of an input or an output.
type TensorSummary struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Shape has -1 for a free dimension. It is nil if even the rank is free.
	Shape []int `json:"shape"`
}

// InputSummary is a tensor that can be fed.
type InputSummary struct {
	TensorSummary
	// Optional inputs have a default. Needed says that the outputs or the init nodes read it.
	Optional bool `json:"optional"`
	Needed   bool `json:"needed"`
}

// UnsupportedOp is the nodes of one op that gerun cannot run, for one reason.
type UnsupportedOp struct {
	Op     string   `json:"op"`
	Reason string   `json:"reason"`
	Nodes  []string `json:"nodes"`
	// Needed says that the outputs or the init nodes need one of them.
	Needed bool `json:"needed"`
}

func allNodes(g *graph.Graph) []*graph.Node {
	var nodes []*graph.Node
	for _, body := range g.WithFunctions() {
		nodes = append(nodes, body.Nodes()...)
	}
	return nodes
}

func summarise(name string, d graph.Desc) TensorSummary {
	t := TensorSummary{Name: name, Type: d.DType.String()}
	if d.Ranked {
		t.Shape = append([]int{}, d.Shape...)
	}
	return t
}

// addInputs lists the declared inputs, and then any others that are needed.
func (s *Summary) addInputs(declared []Input, needed []*graph.Node) {
	at := map[string]int{}
	for i, input := range declared {
		s.Inputs, at[input.Name] = append(s.Inputs, InputSummary{TensorSummary: summarise(input.Name, input.Desc), Optional: input.Optional}), i
	}
	for _, n := range needed {
		input, isInput := n.Op.(graph.Input)
		if i, listed := at[input.Name]; isInput && listed {
			s.Inputs[i].Needed = true
		} else if isInput {
			s.Inputs = append(s.Inputs, InputSummary{summarise(input.Name, input.Desc), len(n.Inputs()) > 0, true})
		}
	}
}

func (s *Summary) count(g *graph.Graph) {
	constants, variables := map[*tensor.Tensor]bool{}, map[string]bool{}
	for _, n := range allNodes(g) {
		if !analysis.InModel(n) {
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
		case variable.Variable:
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
	s.Unsupported = []UnsupportedOp{}
	for p, names := range nodes {
		s.Unsupported = append(s.Unsupported, UnsupportedOp{p.op, p.reason, names, matters[p]})
	}
	slices.SortFunc(s.Unsupported, func(a, b UnsupportedOp) int { return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Reason, b.Reason)) })
}
