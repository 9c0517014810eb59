package classic

import (
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// together is how many walks end before their votes are counted, and how many rows go through a tree while it is in the cache.
const together = 512

func (k *forestKernel) walk(c *op.Call, scores []float64, x featureRows, rows int) {
	columns, targets, run := len(k.keys.features), k.votes.targets, kit.NewPoller(c)
	keys := op.Values[int32](c.Alloc(tensor.Int32, rows, columns))
	c.Parallel(rows, k.walkCost+columns, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			k.keys.fillRow(keys[row*columns:], x, row)
		}
		for p := run; lo < hi; lo += together {
			end := min(lo+together, hi)
			k.walkRows(&p, scores[lo*targets:end*targets], keys[lo*columns:], end-lo)
		}
	})
}

// walkRows scores up to together rows, whose keys are [rows][columns].
func (k *forestKernel) walkRows(p *kit.Poller, scores []float64, keys []int32, rows int) {
	var room [together]int32
	k.votes.begin(scores)
	for first, trees := 0, together/rows; first < k.votes.trees; first += trees {
		leaves := room[:min(trees, k.votes.trees-first)*rows]
		k.trees.Walk(leaves, first, keys, rows, p.Poll)
		p.Spend(treeWalkCost*len(leaves) + k.votes.count(scores, leaves))
	}
	k.votes.end(scores)
}
