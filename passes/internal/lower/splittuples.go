package lower

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// SplitTuples turns each Tuple into one Identity for each output, so that the unused ones can be pruned.
func SplitTuples(g *graph.Graph, env *rewrite.Env) error {
	for _, tuple := range graph.NodesOf[graph.Tuple](g) {
		var parts []*graph.Node
		for _, p := range tuple.Inputs() {
			parts = append(parts, rewrite.Derive(g, tuple, "part", graph.Identity{}, p).AddControl(tuple.Controls()...))
		}
		rewrite.Redirect(tuple, rewrite.Map(parts, func(part *graph.Node) graph.Port { return part.Out(0) }))
		tuple.Op = graph.NoOp{}
		tuple.SetInputs()
		tuple.AddControl(parts...)
	}
	return Prune(g, env)
}
