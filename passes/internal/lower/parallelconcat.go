package lower

import (
	"fmt"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// ParallelConcat turns each ParallelConcat into a start node, one update for each row,
// and an Identity of the start that waits for the updates.
func ParallelConcat(g *graph.Graph, _ *rewrite.Env) error {
	for _, concat := range graph.NodesOf[array.ParallelConcat](g) {
		result := concat.Op.(array.ParallelConcat).Result
		if rows := len(concat.Inputs()); result.Ranked && result.Dim(0) != rows {
			return concat.Errorf("has %d inputs, but the shape %s", rows, result.Shape)
		}
		// The start must run in the rows' loop and branch, so that each turn gets a buffer of its own.
		first := rewrite.Derive(g, concat, "first", graph.Identity{}, concat.In(0))
		start := rewrite.Derive(g, concat, "start", array.ParallelConcatStart{Result: result, Outputs: 1})
		start.AddControl(concat.Controls()...).AddControl(first)
		concat.ClearControls()
		for row, value := range concat.Inputs() {
			concat.AddControl(rewrite.Derive(g, concat, fmt.Sprint("update_", row), array.ParallelConcatUpdate{Row: row}, start.Out(0), value))
		}
		concat.Op = graph.Identity{}
		concat.SetInputs(start.Out(0))
	}
	return nil
}
