package classic

import (
	"math"

	"github.com/gerun/gerun/internal/kernels"
)

// rangesOf returns a branch for each of a forest's nodes, and then more for the tests that take several. A branch is true for one range
// of keys, which may wrap around. Seen as a circle, the keys that are less than, equal to and greater than a value, and that of NaN,
// are four arcs in a row. So nearly every test is one range.
func rangesOf(f Forest, keys *keying) []kernels.TreeBranch {
	r := ranger{keys: keys, nodes: make([]kernels.TreeBranch, len(f.Nodes))}
	for i, n := range f.Nodes {
		var converted kernels.TreeBranch
		if n.Test&TreeInSet != 0 {
			converted = r.search(n, f.Sets[int(n.Value)])
		} else {
			converted = r.compare(n)
		}
		r.nodes[i] = converted
	}
	return r.nodes
}

// ranger converts a forest's nodes.
type ranger struct {
	keys  *keying
	nodes []kernels.TreeBranch
}

func (r *ranger) add(n kernels.TreeBranch) TreeLink {
	r.nodes = append(r.nodes, n)
	return TreeLink(len(r.nodes) - 1)
}

// between is true for the keys from first up to end.
func (r *ranger) between(feature, first, end int32, next [2]TreeLink) kernels.TreeBranch {
	shift := first - kernels.LeastKey
	return kernels.TreeBranch{Column: r.keys.columnOf(feature), Shift: shift, Limit: end - shift, Next: [2]int32{int32(next[0]), int32(next[1])}}
}

func (r *ranger) compare(n TreeNode) kernels.TreeBranch {
	const outcomes = 4
	key, ofKey := r.keys.split(n)
	test, missing := n.Test&^(TreeInSet|TreeEqual), n.Next[min(n.Test&TreeMissing, 1)]
	if n.Test&ofKey != 0 {
		test |= TreeEqual
	}
	if math.IsNaN(n.Value) || test == 0 || test == 1<<outcomes-1 { // it always goes one way
		return r.between(n.Feature, kernels.LeastKey, kernels.LeastKey, [2]TreeLink{missing, missing})
	}
	if test == TreeLess|TreeGreater || test == TreeEqual|TreeMissing {
		n.Test ^= TreeMissing
		return r.between(n.Feature, kernels.MissingKey, kernels.LeastKey, [2]TreeLink{r.add(r.compare(n)), missing})
	}
	isTrue := func(outcome int) bool { return test>>(outcome%outcomes)&1 != 0 }
	var first, end int32
	for outcome, start := range [outcomes]int32{kernels.LeastKey, key, key + 1, kernels.MissingKey} {
		if before := isTrue(outcome + outcomes - 1); isTrue(outcome) && !before {
			first = start
		} else if !isTrue(outcome) && before {
			end = start
		}
	}
	return r.between(n.Feature, first, end, n.Next)
}

// search looks for the feature in a sorted set by halves.
func (r *ranger) search(n TreeNode, set []float64) kernels.TreeBranch {
	if len(set) == 1 {
		n.Value = set[0]
		return r.compare(n)
	}
	middle := len(set) / 2
	lower, upper := r.add(r.search(n, set[:middle])), r.add(r.search(n, set[middle:]))
	return r.compare(TreeNode{Value: set[middle-1], Feature: n.Feature, Test: TreeLess | TreeEqual, Next: [2]TreeLink{upper, lower}})
}
