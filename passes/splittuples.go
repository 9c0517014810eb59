package passes

import "github.com/gerun/gerun/graph"

// splitTuples turns each Tuple into one Identity for each output, so that the unused ones can be pruned.
func splitTuples(g *graph.Graph, c *Config) error {
	for _, tuple := range graph.NodesOf[graph.Tuple](g) {
		var parts []*graph.Node
		for _, p := range tuple.Inputs() {
			parts = append(parts, derive(g, tuple, "part", graph.Identity{}, p).AddControl(tuple.Controls()...))
		}
		redirect(tuple, mapped(parts, func(part *graph.Node) graph.Port { return part.Out(0) }))
		tuple.Op = graph.NoOp{}
		tuple.SetInputs()
		tuple.AddControl(parts...)
	}
	return prune(g, c)
}
