package passes

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/tensor"
)

// parallelConcatStart folds each _ParallelConcatStart into a constant of the type and shape in its attributes.
// The updates write that constant in place, so it is fresh: never folded or merged, and new in each execution.
func parallelConcatStart(g *graph.Graph, c *Config) error {
	var total int64
	for _, n := range graph.NodesOf[array.ParallelConcatStart](g) {
		start := n.Op.(array.ParallelConcatStart)
		switch {
		case start.Outputs != 1:
			return n.Errorf("must have one output, but has %d", start.Outputs)
		case start.Result.DType == tensor.Unknown:
			return n.Errorf("attribute \"dtype\" is missing")
		case !start.Result.Static():
			return n.Errorf("attribute \"shape\" is missing or not fully known")
		}
		zeros, err := memory.NewCache(nil, c.limits()).Alloc(start.Result.DType, start.Result.Shape)
		if err == nil {
			total += memory.Size(zeros)
			err = c.limits().CheckTotal(total, "the starts of all parallel concatenations")
		}
		if err != nil {
			return n.Wrap(err)
		}
		n.Op = graph.Const{Value: zeros, Fresh: true}
	}
	for _, update := range graph.NodesOf[array.ParallelConcatUpdate](g) {
		if !isConcatBuffer(update.In(0).Node) {
			return update.Errorf("does not write to a _ParallelConcatStart")
		}
	}
	return nil
}

// isConcatBuffer keeps a model from having an update overwrite a weight or an input.
func isConcatBuffer(n *graph.Node) bool {
	for {
		switch o := n.Op.(type) {
		case graph.Const:
			return o.Fresh
		case graph.Identity, graph.Switch, graph.Enter, array.ParallelConcatUpdate:
			n = n.In(0).Node
		default:
			return false
		}
	}
}
