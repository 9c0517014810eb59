package passes

import "github.com/gerun/gerun/graph"

// derive adds a node that a pass makes on behalf of another.
func derive(g *graph.Graph, from *graph.Node, suffix string, o graph.Op, inputs ...graph.Port) *graph.Node {
	return g.Add(from.Name()+"/"+suffix, o, inputs...).From(from)
}

// redirect makes the readers of each of n's outputs read the result of the same index, in one sweep however many those are.
func redirect(n *graph.Node, results []graph.Port) {
	for _, user := range n.Users() {
		for i, p := range user.Inputs() {
			if p.Node == n {
				user.SetInput(i, results[p.Index])
			}
		}
	}
}
