// Package rewrite is the toolkit of the passes: small edits, shape inference, and a rewriter that applies rules.
package rewrite

import (
	"context"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/base/limit"
)

// Pass rewrites a graph in place.
type Pass func(g *graph.Graph, env *Env) error

// Env is what the passes of one compilation share.
type Env struct {
	Context context.Context
	Limits  limit.Limits
	budget  *analysis.GrowthBudget
}

// constantCopies is how many times over the passes may remake a graph's constants. A quantised weight is widened
// fourfold, and then shifted, scaled, transposed and given a batch norm.
const constantCopies = 32

// Growth returns the budget for new constants, which is set by the graph's size when it is first asked for.
func (e *Env) Growth(g *graph.Graph) *analysis.GrowthBudget {
	if e.budget == nil {
		e.budget = analysis.NewGrowthBudget(g, constantCopies)
	}
	return e.budget
}
