package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gerun/gerun/internal/base/limit"
)

// Origin names a node of the model's file.
type Origin struct{ Name, Op string }

// Node is one op with its edges. Edges change only through methods, which keep both ends in step.
//
// There are three kinds of edge. A data edge carries a tensor. A control edge carries none, but like a data
// edge it makes its user dead when its source is. An order edge only makes its user wait.
type Node struct {
	Op Op
	// Origins are the model's nodes that this one came from. Errors name the first.
	Origins []Origin
	// ValueNames are the model's names for the node's outputs, in a format that names them apart from the node.
	ValueNames []string
	// Stream is the node's stream label. Nodes with one label share a stream.
	Stream string
	// Device is the device that the node runs on, counted from zero. If every node has zero, the planner chooses.
	Device int
	// Expected describes the outputs of a typical run, where the graph leaves their shapes free. It guides only the planner.
	Expected []Desc
	// Format is the layout of the node's first output, where the model states one.
	Format Format

	graph    *Graph
	id       int
	name     string
	inputs   []Port
	controls []*Node
	after    []*Node
	users    map[*Node]edgeCount
	descs    []Desc
}

// edgeCount counts the edges from one node to another, by kind.
type edgeCount [3]int32

const (
	dataEdge = iota
	controlEdge
	orderEdge
)

// Port is one output of a node.
type Port struct {
	Node  *Node
	Index int
}

func (p Port) String() string {
	if p.Index == 0 {
		return p.Node.name
	}
	return fmt.Sprintf("%s:%d", p.Node.name, p.Index)
}

// Desc is what is known about the port's tensor before the graph runs.
func (p Port) Desc() Desc {
	if c, ok := p.Node.Op.(Const); ok {
		return c.desc()
	}
	if p.Index < len(p.Node.descs) {
		return p.Node.descs[p.Index]
	}
	return Desc{}
}

// Users returns the nodes that read p, oldest first.
func (p Port) Users() []*Node {
	return slices.DeleteFunc(p.Node.usersBy(dataEdge), func(user *Node) bool {
		return p.Node.NumOutputs() > 1 && !slices.Contains(user.inputs, p)
	})
}

// Name is unique in the node's graph.
func (n *Node) Name() string { return n.name }

// Out returns output i.
func (n *Node) Out(i int) Port { return Port{n, i} }

// NumOutputs is the number of outputs that n's op has.
func (n *Node) NumOutputs() int { return n.Op.Spec().Outputs }

// Outs returns all outputs.
func (n *Node) Outs() []Port {
	ports := make([]Port, n.NumOutputs())
	for i := range ports {
		ports[i] = n.Out(i)
	}
	return ports
}

// In returns data input i.
func (n *Node) In(i int) Port { return n.inputs[i] }

// Inputs returns the data inputs. Like Controls and After, it returns the node's own slice: do not change it.
func (n *Node) Inputs() []Port { return slices.Clip(n.inputs) }

// Controls returns the sources of n's control edges.
func (n *Node) Controls() []*Node { return slices.Clip(n.controls) }

// After returns the sources of n's order edges.
func (n *Node) After() []*Node { return slices.Clip(n.after) }

// Sources returns the source of each edge into n. A node may appear more than once.
func (n *Node) Sources() []*Node {
	sources := make([]*Node, 0, len(n.inputs)+len(n.controls)+len(n.after))
	for _, p := range n.inputs {
		sources = append(sources, p.Node)
	}
	return append(append(sources, n.controls...), n.after...)
}

// Users returns the nodes that have an edge of any kind from n, oldest first.
func (n *Node) Users() []*Node {
	return slices.SortedFunc(maps.Keys(n.users), func(a, b *Node) int { return cmp.Compare(a.id, b.id) })
}

// NumUsers is len(n.Users()), without the cost.
func (n *Node) NumUsers() int { return len(n.users) }

// ControlUsers returns the nodes that have a control edge from n, oldest first.
func (n *Node) ControlUsers() []*Node { return n.usersBy(controlEdge) }

func (n *Node) usersBy(kind int) []*Node {
	return slices.DeleteFunc(n.Users(), func(user *Node) bool { return n.users[user][kind] == 0 })
}

// InputDescs returns the description of each data input.
func (n *Node) InputDescs() []Desc {
	descs := make([]Desc, len(n.inputs))
	for i, p := range n.inputs {
		descs[i] = p.Desc()
	}
	return descs
}

// SetDescs records what is known about n's outputs. It forgets a shape that is too long for any tensor.
func (n *Node) SetDescs(descs ...Desc) {
	for i, d := range descs {
		if len(d.Shape) > limit.MostDimensions {
			descs[i] = Desc{DType: d.DType}
		}
	}
	n.descs = descs
}

// Removed reports whether n has left its graph.
func (n *Node) Removed() bool { return n.graph == nil }

// Origin is the model's node that errors should name, or n itself if it has none.
func (n *Node) Origin() Origin {
	if len(n.Origins) > 0 {
		return n.Origins[0]
	}
	return Origin{n.name, n.Op.Spec().Name}
}

// From adds the origins of other nodes to n's, and returns n.
func (n *Node) From(others ...*Node) *Node {
	const searched = 16 // bounds the work when very many nodes merge into one
	for _, other := range others {
		for _, origin := range other.Origins {
			if !slices.Contains(n.Origins[:min(len(n.Origins), searched)], origin) {
				n.Origins = append(n.Origins, origin)
			}
		}
	}
	return n
}

// SetInput makes p data input i.
func (n *Node) SetInput(i int, p Port) {
	n.inputs[i].Node.count(n, dataEdge, -1)
	n.inputs[i] = p
	p.Node.count(n, dataEdge, 1)
}

// SetInputs replaces all data inputs.
func (n *Node) SetInputs(ports ...Port) {
	for _, p := range n.inputs {
		p.Node.count(n, dataEdge, -1)
	}
	n.inputs = slices.Clone(ports)
	for _, p := range n.inputs {
		p.Node.count(n, dataEdge, 1)
	}
}

// AddControl adds a control edge from each source, unless there is one, and returns n.
func (n *Node) AddControl(sources ...*Node) *Node {
	n.controls = n.link(n.controls, controlEdge, sources)
	return n
}

// AddAfter adds an order edge from each source, unless there is one, and returns n.
func (n *Node) AddAfter(sources ...*Node) *Node {
	n.after = n.link(n.after, orderEdge, sources)
	return n
}

// RemoveControl removes the control edge from source, if there is one.
func (n *Node) RemoveControl(source *Node) { n.controls = n.unlink(n.controls, controlEdge, source) }

// ClearControls removes all control edges into n.
func (n *Node) ClearControls() {
	for _, source := range n.controls {
		source.count(n, controlEdge, -1)
	}
	n.controls = nil
}

func (n *Node) link(list []*Node, kind int, sources []*Node) []*Node {
	for _, source := range sources {
		if source.users[n][kind] == 0 {
			source.count(n, kind, 1)
			list = append(list, source)
		}
	}
	return list
}

func (n *Node) unlink(list []*Node, kind int, source *Node) []*Node {
	if source.users[n][kind] == 0 {
		return list
	}
	source.count(n, kind, -1)
	// A new slice, because callers range over the old one as they remove edges.
	i := slices.Index(list, source)
	return slices.Concat(list[:i], list[i+1:])
}

func (n *Node) relink(list []*Node, kind int, old, replacement *Node) []*Node {
	if old.users[n][kind] == 0 || replacement.users[n][kind] > 0 {
		return n.unlink(list, kind, old)
	}
	old.count(n, kind, -1)
	replacement.count(n, kind, 1)
	list[slices.Index(list, old)] = replacement
	return list
}

func (n *Node) count(user *Node, kind int, change int32) {
	counts := n.users[user]
	counts[kind] += change
	switch {
	case counts == edgeCount{}:
		delete(n.users, user)
	case n.users == nil:
		n.users = map[*Node]edgeCount{user: counts}
	default:
		n.users[user] = counts
	}
}
