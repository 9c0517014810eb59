package lower

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// Prune removes what the sink does not need. Only then must the graph be sound: real files carry much else.
func Prune(g *graph.Graph, _ *rewrite.Env) error {
	g.Prune(g.Sink())
	return g.Verify()
}

// CheckSupport refuses a graph that needs unsupported nodes, and lists them all.
func CheckSupport(g *graph.Graph, _ *rewrite.Env) error { return g.CheckSupport() }
