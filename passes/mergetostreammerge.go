package passes

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// mergeToStreamMerge hands each Merge to the StreamMerge actor. A value from a branch goes there through a
// MemcpyAsync, and a StreamActive wakes the merge. The Merge of a Case stays, and gets addresses without copies.
func mergeToStreamMerge(g *graph.Graph, _ *Config) error {
	for _, merge := range graph.NodesOf[graph.Merge](g) {
		multiBatch := merge.Op.(graph.Merge).MultiBatch
		if multiBatch {
			merge.Stream = "merge/" + merge.Name()
		} else {
			merge.Op = graph.StreamMerge{}
		}
		for i, p := range merge.Inputs() {
			var leg *graph.Node
			switch {
			case rewrite.IsLoopEdge(p) || graph.Is[graph.MemcpyAddrAsync](p.Node):
				continue
			case multiBatch:
				leg = rewrite.Derive(g, merge, "MemcpyAddrAsync", graph.MemcpyAddrAsync{}, p)
			default:
				leg = rewrite.Derive(g, merge, "MemcpyAsync", graph.MemcpyAsync{N: 1}, p)
				merge.AddControl(rewrite.Derive(g, merge, "StreamActive", graph.StreamActive{}).AddControl(leg))
			}
			rewrite.Infer(leg)
			merge.SetInput(i, leg.Out(0))
		}
	}
	return nil
}
