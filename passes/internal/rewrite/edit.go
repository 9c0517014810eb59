package rewrite

import (
	"github.com/gerun/gerun/graph"
)

// Derive adds a node that a pass makes on behalf of another.
func Derive(g *graph.Graph, from *graph.Node, suffix string, o graph.Op, inputs ...graph.Port) *graph.Node {
	return g.Add(from.Name()+"/"+suffix, o, inputs...).From(from)
}

// Redirect makes the readers of each of n's outputs read the result of the same index, in one sweep however many those are.
func Redirect(n *graph.Node, results []graph.Port) {
	for _, user := range n.Users() {
		for i, p := range user.Inputs() {
			if p.Node == n {
				user.SetInput(i, results[p.Index])
			}
		}
	}
}
