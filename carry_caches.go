package gerun

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/nn"
)

// growingCaches finds the inputs that may be fed tensors with room, and so grow in place, and gives the index of the
// output that each becomes. They are the key-value caches that only ops which know of room ever read.
func growingCaches(g *graph.Graph) map[string]int {
	caches, outputs := map[string]int{}, g.Sink().Inputs()
	for i, output := range outputs {
		appending := output.Node
		if !graph.Is[nn.AppendCache](appending) || slices.Index(outputs, output) != i {
			continue
		}
		cache := appending.In(0)
		input, isInput := cache.Node.Op.(graph.Input)
		if isInput && !slices.Contains(outputs[i+1:], output) && allowsRoom(cache, appending) && allowsRoom(output, g.Sink()) {
			caches[input.Name] = i
		}
	}
	return caches
}

// allowsRoom reports whether p may have room. Next is the node that it grows in or leaves by.
func allowsRoom(p graph.Port, next *graph.Node) bool {
	for _, user := range p.Users() {
		for i, input := range user.Inputs() {
			if input == p && !readsRoom(user, i, next) {
				return false
			}
		}
	}
	return true
}

func readsRoom(n *graph.Node, input int, next *graph.Node) bool {
	switch n.Op.(type) {
	case array.Shape:
		return true
	case nn.Attention:
		return input == 1 || input == 2
	case nn.GroupHeads:
		return input == 0 && allowsRoom(n.Out(0), nil)
	case nn.AppendCache:
		return n == next && input == 0
	default:
		return n == next
	}
}
