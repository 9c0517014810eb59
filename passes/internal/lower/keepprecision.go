package lower

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/tensor"
)

// KeepPrecision has a Cast to float32 of a Narrow read what the Narrow does, so that a chain of float16 ops rounds only at its end.
// The importer cannot do so itself, since the user may feed a value in between.
func KeepPrecision(g *graph.Graph, env *rewrite.Env) error {
	for _, n := range graph.NodesOf[elementwise.Cast](g) {
		if n.Op != (elementwise.Cast{To: tensor.Float32}) || len(n.Inputs()) != 1 {
			continue
		}
		source := n.In(0).Node
		if isBare(source) && source.Op == (graph.Identity{}) {
			source = source.In(0).Node
		}
		if graph.Is[elementwise.Narrow](source) && isBare(source) {
			n.SetInput(0, source.In(0))
		}
	}
	return Prune(g, env)
}

// isBare reports whether a node has one input, and waits for nothing else.
func isBare(n *graph.Node) bool { return len(n.Inputs()) == 1 && len(n.Sources()) == 1 }
