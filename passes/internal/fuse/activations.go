package fuse

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// Activations finds GELU, swish, hard swish and PReLU where a model spells them out in simpler ops.
// Exporters write each in many ways, so it works out what an expression computes instead of matching its shape.
func Activations(g *graph.Graph, env *rewrite.Env) error {
	nodes, err := g.Sorted()
	if err != nil {
		return err
	}
	slices.Reverse(nodes) // so that the whole of an expression is tried before its parts
	if err := rewrite.Nodes(g, env, nodes, fuseGated, fuseSloped); err != nil {
		return err
	}
	return rewrite.Forward(g, env) // reads past any Identity that is left
}

// mostExpressionNodes bounds the search. The longest usual spelling, GELU by tanh, has nine.
const mostExpressionNodes = 12

// variablesUnder returns the tensors that n may be an element-wise function of, nearest first.
func variablesUnder(n *graph.Node) []graph.Port {
	found := []graph.Port{n.Out(0)}
	for i := 0; i < len(found) && len(found) <= mostExpressionNodes; i++ {
		switch source := found[i].Node; source.Op.(type) {
		case elementwise.Unary, elementwise.Binary, elementwise.Clip, elementwise.Select:
			for _, p := range source.Inputs() {
				if !rewrite.IsPlainConst(p.Node) && !slices.Contains(found, p) {
					found = append(found, p)
				}
			}
		}
	}
	return slices.DeleteFunc(found[1:], func(p graph.Port) bool { return !isFloat32(p) })
}

// expression evaluates the ops between a variable and a result to values of type V, which describe functions of that variable.
type expression[V any] struct {
	variable graph.Port
	known    map[graph.Port]V
	visited  int
	// combine returns the value of a node, given a way to get those of its inputs.
	combine func(e *expression[V], n *graph.Node) (V, bool)
}

func (e *expression[V]) at(p graph.Port) (V, bool) {
	value, ok := e.known[p]
	if !ok && e.visited < 2*mostExpressionNodes {
		e.visited++
		value, ok = e.combine(e, p.Node)
		if ok {
			e.known[p] = value
		}
	}
	return value, ok
}

// operands returns the values of a binary op's inputs.
func (e *expression[V]) operands(n *graph.Node) (a, b V, ok bool) {
	a, ok = e.at(n.In(0))
	if ok {
		b, ok = e.at(n.In(1))
	}
	return a, b, ok
}
