// Package growth keeps compiling from turning a small file into a large program. Folding, fusing and packing make new
// constants of old ones, and a model could have one weight copied for each of a million nodes. All three are optional,
// so what is past the budget is left for the run, whose memory the device bounds.
package growth

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/tensor"
)

// allowance is what any graph may grow by, however small its constants.
const allowance = 256 << 20

// Budget is the bytes of constants that may still be made.
type Budget struct{ left int64 }

// For returns a budget of the allowance plus so many times the graph's constants.
func For(g *graph.Graph, times int64) *Budget { return &Budget{allowance + times*ConstantBytes(g)} }

// Left is what may still be spent. It is never negative.
func (b *Budget) Left() int64 { return max(b.left, 0) }

// Spend counts a constant that was made.
func (b *Budget) Spend(t *tensor.Tensor) { b.left -= memory.Size(t) }

// ConstantBytes is the size of a graph's constants. One that several nodes share counts once.
func ConstantBytes(g *graph.Graph) (bytes int64) {
	counted := map[*tensor.Tensor]bool{}
	for _, n := range graph.NodesOf[graph.Const](g) {
		if t := n.Op.(graph.Const).Value; !counted[t] {
			counted[t] = true
			bytes += memory.Size(t)
		}
	}
	return bytes
}
