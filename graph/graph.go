// Package graph is the dataflow graph that importers build and passes rewrite.
package graph

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Graph is a set of nodes with unique names. The zero value is not ready: use New.
type Graph struct {
	nodes   []*Node // in order of creation; may still hold removed ones
	byName  map[string]*Node
	aliases map[string]Port
	nextID  int
}

// New returns an empty graph.
func New() *Graph {
	return &Graph{byName: map[string]*Node{}, aliases: map[string]Port{}}
}

// Add makes a node. If the name is taken, the node gets it with a suffix.
func (g *Graph) Add(name string, op Op, inputs ...Port) *Node {
	n := &Node{Op: op, graph: g, id: g.nextID}
	g.nextID++
	g.nodes = append(g.nodes, n)
	g.claim(n, name)
	n.SetInputs(inputs...)
	return n
}

// Rename gives n another name, with a suffix if it is taken.
func (g *Graph) Rename(n *Node, name string) {
	delete(g.byName, n.name)
	g.claim(n, name)
}

func (g *Graph) claim(n *Node, name string) {
	for name = shortened(name); g.byName[name] != nil; {
		name = shortened(fmt.Sprintf("%s#%d", name, n.id))
	}
	n.name = name
	g.byName[name] = n
}

// shortened puts a digest in place of the middle of a very long name, since each node that is derived from it holds a copy.
func shortened(name string) string {
	const longest, kept = 512, 160
	if len(name) <= longest {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	return strings.ToValidUTF8(fmt.Sprintf("%s...%x...%s", name[:kept], digest[:12], name[len(name)-kept:]), "")
}

// Len is the number of nodes.
func (g *Graph) Len() int { return len(g.byName) }

// Node returns the node of that name, or nil.
func (g *Graph) Node(name string) *Node { return g.byName[shortened(name)] }

// Nodes returns the nodes, oldest first. The graph may be changed while ranging over them.
func (g *Graph) Nodes() []*Node {
	return slices.DeleteFunc(slices.Clone(g.nodes), (*Node).Removed)
}

// NodesOf returns the nodes whose op is a T, oldest first.
func NodesOf[T Op](g *Graph) []*Node {
	var found []*Node
	for _, n := range g.nodes {
		if !n.Removed() && Is[T](n) {
			found = append(found, n)
		}
	}
	return found
}

// Is reports whether n's op is a T.
func Is[T Op](n *Node) bool {
	_, ok := n.Op.(T)
	return ok
}

// Sink returns the graph's NetOutput node, or nil before the pass of that name has run.
func (g *Graph) Sink() *Node {
	if sinks := NodesOf[NetOutput](g); len(sinks) > 0 {
		return sinks[0]
	}
	return nil
}

// Remove takes nodes out of the graph, with the edges into them. Their users must go too, or have been moved.
func (g *Graph) Remove(nodes ...*Node) {
	for _, n := range nodes {
		if n.Removed() {
			continue
		}
		n.SetInputs()
		n.ClearControls()
		for _, source := range n.after {
			source.count(n, orderEdge, -1)
		}
		n.after, n.graph = nil, nil
		delete(g.byName, n.name)
	}
}

// MoveUses makes every reader of old read replacement, except the node that makes the replacement.
func (g *Graph) MoveUses(old, replacement Port) {
	for user, counts := range old.Node.users {
		if user == replacement.Node || counts[dataEdge] == 0 {
			continue
		}
		for i, p := range user.inputs {
			if p == old {
				user.SetInput(i, replacement)
			}
		}
	}
}

// MoveControls makes whatever waits for old, by a control or an order edge, wait for replacement.
func (g *Graph) MoveControls(old, replacement *Node) {
	for _, user := range old.Users() {
		if user != replacement && old != replacement {
			user.controls = user.relink(user.controls, controlEdge, old, replacement)
			user.after = user.relink(user.after, orderEdge, old, replacement)
		}
	}
}

// Replace moves all of old's users to replacement, output for output, and removes old.
// The replacement inherits old's origins, but not the edges into it.
func (g *Graph) Replace(old, replacement *Node) {
	for _, p := range old.Outs() {
		g.MoveUses(p, replacement.Out(p.Index))
	}
	g.MoveControls(old, replacement)
	replacement.From(old)
	g.Remove(old)
}

// Ancestors returns the given nodes and all that they depend on.
func Ancestors(nodes ...*Node) map[*Node]bool {
	found := map[*Node]bool{}
	pending := slices.Clone(nodes)
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if !found[n] {
			found[n] = true
			pending = append(pending, n.Sources()...)
		}
	}
	return found
}

// Prune removes every node that none of the roots depends on.
func (g *Graph) Prune(roots ...*Node) {
	needed := Ancestors(roots...)
	g.Remove(slices.DeleteFunc(g.Nodes(), func(n *Node) bool { return needed[n] })...)
	g.nodes = slices.DeleteFunc(g.nodes, (*Node).Removed)
	for name, p := range g.aliases {
		if p.Node.Removed() {
			delete(g.aliases, name)
		}
	}
}

// Clone returns a copy that shares only ops and tensors, which are never changed. It does not write to g.
func (g *Graph) Clone() *Graph {
	clone := New()
	copies := clone.Include(g, "")
	for name, p := range g.aliases {
		if !p.Node.Removed() {
			clone.aliases[name] = copies[p.Node].Out(p.Index)
		}
	}
	return clone
}

// Include adds a copy of each node of other, with the prefix before its name, and maps each node to its copy.
func (g *Graph) Include(other *Graph, prefix string) map[*Node]*Node {
	originals := other.Nodes()
	copies := make(map[*Node]*Node, len(originals))
	for _, n := range originals {
		c := g.Add(prefix+n.name, n.Op)
		c.Origins, c.Stream, c.Format, c.descs = slices.Clip(n.Origins), n.Stream, n.Format, n.descs
		c.ValueNames, c.Device, c.Expected, copies[n] = n.ValueNames, n.Device, n.Expected, c
	}
	for _, n := range originals {
		inputs := make([]Port, len(n.inputs))
		for i, p := range n.inputs {
			inputs[i] = copies[p.Node].Out(p.Index)
		}
		c := copies[n]
		c.SetInputs(inputs...)
		for _, source := range n.controls {
			c.AddControl(copies[source])
		}
		for _, source := range n.after {
			c.AddAfter(copies[source])
		}
	}
	return copies
}
