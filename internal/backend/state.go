package backend

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/random"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/streams"
)

// Stateless reports whether a step of the plan leaves its session as it was. Such steps may run side by side, or twice.
func Stateless(p *streams.Plan, g *graph.Graph) bool {
	return !plan.Of(p.Executable).Changes && !p.Ends && len(graph.NodesOf[random.RandomKey](g)) == 0
}
