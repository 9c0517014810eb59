package passes

import "github.com/gerun/gerun/graph"

// prune removes what the sink does not need. Only then must the graph be sound: real files carry much else.
func prune(g *graph.Graph, _ *Config) error {
	g.Prune(g.Sink())
	return g.Verify()
}

// checkSupport refuses a graph that needs unsupported nodes, and lists them all.
func checkSupport(g *graph.Graph, _ *Config) error { return g.CheckSupport() }
