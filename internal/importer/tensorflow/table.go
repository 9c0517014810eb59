package tensorflow

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
)

type (
	mapping = importer.Mapping[*node]
	// table maps TensorFlow's op names. Each ops_*.go file registers one family.
	table = importer.Table[*node]
)

var (
	mappings = importer.Common[*node]()
	direct   = importer.Direct[*node]
)

func register(family table) { mappings.Add(family) }

// Ops lists the TensorFlow ops that have a mapping.
func Ops() []string { return mappings.Names() }

// node is a TensorFlow node being mapped.
type node struct {
	*importer.Node
	file *file
	def  *tfpb.NodeDef
}

// mapNode turns a stub into the nodes of its op or function. It stays as it is when there is neither.
func (s *scope) mapNode(stub *graph.Node, def *tfpb.NodeDef) {
	m := mappings[def.GetOp()]
	if custom, ok := importer.FindCustom(s.custom, def.GetOp()); ok {
		m = func(n *node) []graph.Port { return n.Custom(custom, n.customAttribute) }
	}
	if m == nil && s.library[def.GetOp()] != nil {
		m = callByName
	}
	if m == nil {
		return
	}
	n := &node{Node: importer.NewNode(importer.NewBuilder(s.graph, stub), attributesOf(def)), file: s.file, def: def}
	var outputs []graph.Port
	if n.Check(s.broken[stub]) {
		outputs = m(n)
		n.CheckAllRead(harmless)
	}
	n.Finish(outputs)
	if string(def.GetAttr()["data_format"].GetS()) == string(graph.NCHW) {
		stub.Format = graph.NCHW
	}
}

// inputsBetween returns those of the inputs from lo up to hi that the node has.
func (n *node) inputsBetween(lo, hi int) []graph.Port {
	hi = max(min(hi, len(n.Inputs())), 0)
	return slices.Clip(n.Inputs()[min(lo, hi):hi])
}

func (n *node) inputsFrom(i int) []graph.Port { return n.inputsBetween(i, len(n.Inputs())) }

// inputFromEnd counts from 1 for the last input.
func (n *node) inputFromEnd(i int) graph.Port { return n.In(max(len(n.Inputs())-i, 0)) }

// discard maps an op that has no outputs and nothing to do in gerun.
func discard(ignored ...string) mapping {
	return func(n *node) []graph.Port {
		n.Ignore(ignored...)
		return n.Emit(graph.NoOp{})
	}
}
