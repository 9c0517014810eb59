package analysis

import "github.com/gerun/gerun/graph"

// FindInput is Graph.Port for a tensor to feed. It prefers the Input that is fed under the name,
// since a signature may use one key for an input and for an output.
func FindInput(g *graph.Graph, name string) (graph.Port, error) {
	fedAs := func(n *graph.Node) bool {
		input, ok := n.Op.(graph.Input)
		return ok && input.Name == name
	}
	p, err := g.Port(name)
	if err == nil && !fedAs(p.Node) {
		for _, n := range graph.NodesOf[graph.Input](g) {
			if fedAs(n) {
				return n.Out(0), nil
			}
		}
	}
	return p, err
}

// InModel reports whether n is the one node that stands for a node of the model, and has that one's outputs.
// It is meant for a graph that no pass has rewritten.
func InModel(n *graph.Node) bool {
	return n.ValueNames != nil || len(n.Origins) > 0 && n.Origins[0].Name == n.Name()
}
