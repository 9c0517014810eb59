package tensorflow

import (
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/tensorflow/tfpb"
)

// A mapping adds the nodes for one TensorFlow op, and returns that op's outputs in order.
type mapping func(n *node) []graph.Port

// table maps TensorFlow's op names. Each ops_*.go file registers one family.
type table map[string]mapping

var mappings = table{}

func register(family table) {
	for name, m := range family {
		if mappings[name] != nil {
			panic("two mappings for " + name)
		}
		mappings[name] = m
	}
}

// Ops lists the TensorFlow ops that have a mapping.
func Ops() []string { return slices.Sorted(maps.Keys(mappings)) }

// direct maps onto an op that takes the same inputs and needs no attributes. It ignores the attributes named.
func direct(o graph.Op, ignored ...string) mapping {
	return func(n *node) []graph.Port {
		n.ignore(ignored...)
		return n.as(o)
	}
}

// node is a TensorFlow node being mapped.
type node struct {
	*importer.Builder
	file *file
	def  *tfpb.NodeDef
	read []string // the attributes that the mapping has dealt with
}

// as maps onto an op that takes the same inputs.
func (n *node) as(o graph.Op) []graph.Port { return n.Emit(o, n.Inputs()...) }

func (s *scope) mapNode(stub *graph.Node, def *tfpb.NodeDef) {
	m := mappings[def.GetOp()]
	if custom, ok := importer.FindCustom(s.custom, def.GetOp()); ok {
		m = customMapping(custom)
	}
	if m == nil && s.library[def.GetOp()] != nil {
		m = callByName
	}
	if m == nil {
		return
	}
	n := &node{Builder: importer.NewBuilder(s.graph, stub), file: s.file, def: def}
	var outputs []graph.Port
	if n.Check(s.broken[stub]) {
		outputs = m(n)
		n.checkAllRead()
	}
	n.Finish(outputs)
	if string(def.GetAttr()["data_format"].GetS()) == string(graph.NCHW) {
		stub.Format = graph.NCHW
	}
}
