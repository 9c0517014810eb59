// Package graphtest is a tiny language for the graphs of tests.
package graphtest

import (
	"strconv"
	"strings"
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/tensor"
)

// Def is one node of a graph to build.
type Def struct {
	Name  string
	Op    graph.Op
	Edges []string
}

// N defines a node. An edge is "x", "x:1", "^control" or "~order", and may name a node defined later.
func N(name string, op graph.Op, edges ...string) Def { return Def{name, op, edges} }

// Input defines an input of the given type, of any shape.
func Input(name string, dtype tensor.DType) Def {
	return N(name, graph.Input{Name: name, Desc: graph.Desc{DType: dtype}})
}

// Const defines a scalar constant.
func Const[T tensor.Element](name string, value T, edges ...string) Def {
	return N(name, graph.Const{Value: tensor.Scalar(value)}, edges...)
}

// Build makes the graph.
func Build(t testing.TB, defs ...Def) *graph.Graph {
	t.Helper()
	g := graph.New()
	for _, def := range defs {
		g.Add(def.Name, def.Op).Origins = []graph.Origin{{Name: def.Name, Op: def.Op.Spec().Name}}
	}
	for _, def := range defs {
		n := g.Node(def.Name)
		for _, edge := range def.Edges {
			name, index, _ := strings.Cut(strings.TrimLeft(edge, "^~"), ":")
			output, _ := strconv.Atoi(index)
			switch source := g.Node(name); {
			case source == nil:
				t.Fatalf("%s has an edge from %s, which is not defined", def.Name, name)
			case edge[0] == '^':
				n.AddControl(source)
			case edge[0] == '~':
				n.AddAfter(source)
			default:
				n.SetInputs(append(n.Inputs(), source.Out(output))...)
			}
		}
	}
	return g
}

// Describe writes a node's op and edges, as in "Identity(x, ^y)".
func Describe(n *graph.Node) string {
	if n == nil {
		return "none"
	}
	var edges []string
	for _, p := range n.Inputs() {
		edges = append(edges, p.String())
	}
	for _, source := range n.Controls() {
		edges = append(edges, "^"+source.Name())
	}
	for _, source := range n.After() {
		edges = append(edges, "~"+source.Name())
	}
	return n.Op.Spec().Name + "(" + strings.Join(edges, ", ") + ")"
}

// Expect verifies g, and checks lines of the form "y = Identity(x, ^z)", or "y = none" for a node that must be gone.
func Expect(t testing.TB, g *graph.Graph, lines ...string) {
	t.Helper()
	if err := g.Verify(); err != nil {
		t.Fatalf("%v in\n%s", err, g)
	}
	for _, line := range lines {
		name, want, _ := strings.Cut(line, " = ")
		if got := Describe(g.Node(name)); got != want {
			t.Errorf("%s = %s, want %s, in\n%s", name, got, want, g)
		}
	}
}

// ExpectError fails the test unless err mentions each of the words.
func ExpectError(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}
