package analysis

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// growthAllowance is what any graph may grow by, however small its constants.
const growthAllowance = 256 << 20

// GrowthBudget is the bytes of constants that compiling may still make. It keeps a small file from becoming a large program:
// folding, fusing and packing make new constants of old ones, and a model could have one weight copied for each of a million
// nodes. All three are optional, so what is past the budget is left for the run, whose memory the device bounds.
type GrowthBudget struct{ left int64 }

// NewGrowthBudget returns a budget of the allowance plus so many times the graph's constants.
func NewGrowthBudget(g *graph.Graph, times int64) *GrowthBudget {
	return &GrowthBudget{growthAllowance + times*ConstantBytes(g)}
}

// Left is what may still be spent. It is never negative.
func (b *GrowthBudget) Left() int64 { return max(b.left, 0) }

// Spend counts a constant that was made.
func (b *GrowthBudget) Spend(t *tensor.Tensor) { b.left -= memory.Size(t) }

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
