package classic

import "math"

// keyOf maps numbers to integers in the same order, with NaN last. Seen as a circle, the keys that are less than,
// equal to and greater than a value, and that of NaN, are four arcs in a row. So nearly every test is one range.
func keyOf(x float64) uint64 {
	if math.IsNaN(x) {
		return missingKey
	}
	bits := math.Float64bits(x + 0) // which makes -0 a 0
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

const missingKey = math.MaxUint64

// rangeNode is a branch that is true for the keys from first to first+span, which may wrap around.
type rangeNode struct {
	first, span uint64
	feature     int32
	next        [2]TreeLink
}

// rangeNodes has one for each of a forest's nodes, then more for the tests that take several ranges, and last one for each leaf.
type rangeNodes []rangeNode

// rangesOf converts a forest. Its links to leaves become links to nodes that lead to themselves, on which a finished walk can idle.
func rangesOf(f Forest) (nodes rangeNodes, roots []TreeLink, firstLeaf TreeLink) {
	nodes = make(rangeNodes, len(f.Nodes), len(f.Nodes)+len(f.Leaves))
	for i, n := range f.Nodes {
		var converted rangeNode
		if n.Test&TreeInSet != 0 {
			converted = nodes.search(n, f.Sets[int(n.Value)])
		} else {
			converted = nodes.compare(n)
		}
		nodes[i] = converted
	}
	firstLeaf = TreeLink(len(nodes))
	relink := func(link TreeLink) TreeLink {
		if link < 0 {
			return firstLeaf + ^link
		}
		return link
	}
	for i, n := range nodes {
		nodes[i].next = [2]TreeLink{relink(n.next[0]), relink(n.next[1])}
	}
	for range f.Leaves {
		self := TreeLink(len(nodes))
		nodes.add(rangeNode{next: [2]TreeLink{self, self}})
	}
	for _, root := range f.Roots {
		roots = append(roots, relink(root))
	}
	return nodes, roots, firstLeaf
}

func (r *rangeNodes) add(n rangeNode) TreeLink {
	*r = append(*r, n)
	return TreeLink(len(*r) - 1)
}

func (r *rangeNodes) compare(n TreeNode) rangeNode {
	const outcomes = 4
	key, test := keyOf(n.Value), n.Test&^TreeInSet
	isTrue := func(outcome int) bool { return test>>(outcome%outcomes)&1 != 0 }
	if math.IsNaN(n.Value) || test == 0 || test == 1<<outcomes-1 { // it always goes one way
		link := n.Next[min(test&TreeMissing, 1)]
		return rangeNode{feature: n.Feature, next: [2]TreeLink{link, link}}
	}
	if test == TreeLess|TreeGreater || test == TreeEqual|TreeMissing {
		missing := n.Next[min(test&TreeMissing, 1)]
		n.Test = test ^ TreeMissing
		return rangeNode{first: missingKey, feature: n.Feature, next: [2]TreeLink{r.add(r.compare(n)), missing}}
	}
	starts, node := [outcomes]uint64{0, key, key + 1, missingKey}, rangeNode{feature: n.Feature, next: n.Next}
	var end uint64
	for outcome := range outcomes {
		if before := isTrue(outcome + outcomes - 1); isTrue(outcome) && !before {
			node.first = starts[outcome]
		} else if !isTrue(outcome) && before {
			end = starts[outcome]
		}
	}
	node.span = end - node.first - 1
	return node
}

// search looks for the feature in a sorted set by halves.
func (r *rangeNodes) search(n TreeNode, set []float64) rangeNode {
	if len(set) == 1 {
		n.Value = set[0]
		return r.compare(n)
	}
	middle := len(set) / 2
	lower, upper := r.add(r.search(n, set[:middle])), r.add(r.search(n, set[middle:]))
	return rangeNode{span: keyOf(set[middle-1]), feature: n.Feature, next: [2]TreeLink{upper, lower}}
}
