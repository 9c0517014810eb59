package graph

import (
	"slices"
	"strings"
)

// Sorted returns the nodes with each after those that it depends on, the back edges of loops aside.
// A node comes shortly before its first user, which keeps few values alive. Any other cycle is an error.
func (g *Graph) Sorted() ([]*Node, error) {
	const visiting, done = 1, 2
	type visit struct {
		node    *Node
		pending []*Node
	}
	order := make([]*Node, 0, g.Len())
	marks := make([]uint8, g.nextID)
	var path []visit
	enter := func(n *Node) {
		marks[n.id] = visiting
		sources := n.Sources()
		if IsMerge(n) {
			sources = slices.DeleteFunc(sources, Is[NextIteration])
		}
		path = append(path, visit{n, sources})
	}
	leaves := slices.DeleteFunc(slices.Clone(g.nodes), func(n *Node) bool { return n.NumUsers() > 0 })
	for _, root := range append(leaves, g.nodes...) {
		if !root.Removed() && marks[root.id] == 0 {
			enter(root)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			if len(top.pending) == 0 {
				marks[top.node.id] = done
				order = append(order, top.node)
				path = path[:len(path)-1]
				continue
			}
			source := top.pending[0]
			top.pending = top.pending[1:]
			switch marks[source.id] {
			case 0:
				enter(source)
			case visiting:
				var names []string
				for _, v := range path[slices.IndexFunc(path, func(v visit) bool { return v.node == source }):] {
					names = append(names, v.node.name)
				}
				return nil, source.Errorf("is in a cycle that is not a loop: %s", strings.Join(names[:min(len(names), 8)], " needs "))
			}
		}
	}
	return order, nil
}
