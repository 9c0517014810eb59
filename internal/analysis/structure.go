// Package analysis answers questions about a graph without changing it: which loop each node runs in and under which
// conditions, what a node costs, and how far compiling may grow the constants.
package analysis

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
)

// Frame is the root graph or one loop.
type Frame struct {
	Name   string
	Parent *Frame
	Depth  int
	// Unit is what stands for this loop in its parent.
	Unit *Unit
	// Enters run in the parent frame, just before the loop.
	Enters []*graph.Node
	// Units are in an order in which they can run.
	Units []*Unit

	loops map[string]*Frame
	free  Guard // the empty guard, from which all others of this frame descend
}

// Unit is a node, or a whole loop, seen from the frame that holds it.
type Unit struct {
	Node  *graph.Node // nil for a loop
	Loop  *Frame
	Frame *Frame
	// ID is unique in the graph, and grows along its edges wherever loops allow.
	ID int
	// Sources and Users are units of the same frame, over edges of any kind at any depth.
	Sources, Users []*Unit
	Guard          *Guard
}

// Structure is the result of Analyze. It is out of date once the graph changes.
type Structure struct {
	Root *Frame
	// Size is one more than the highest Unit.ID.
	Size   int
	units  map[*graph.Node]*Unit
	limits limit.Limits
}

// Analyze finds the frames and guards of a graph. A node runs in the innermost loop that one of its inputs comes
// from, and may read values of the frames around that directly.
func Analyze(g *graph.Graph) (*Structure, error) {
	return analyze(g, limit.Limits{Nesting: math.MaxInt})
}

func analyze(g *graph.Graph, limits limit.Limits) (*Structure, error) {
	nodes, err := g.Sorted()
	if err != nil {
		return nil, err
	}
	s := &Structure{Root: &Frame{}, units: make(map[*graph.Node]*Unit, len(nodes)), limits: limits}
	for _, n := range nodes {
		if err := s.place(n); err != nil {
			return nil, err
		}
	}
	edges := map[[2]*Unit]bool{}
	for _, n := range nodes {
		if err := s.link(n, edges); err != nil {
			return nil, err
		}
	}
	return s, s.finish(s.Root)
}

// Unit returns n's own unit.
func (s *Structure) Unit(n *graph.Node) *Unit { return s.units[n] }

// OutputFrame is the frame that n's outputs belong to. It differs from n's own for Enter and Exit.
func (s *Structure) OutputFrame(n *graph.Node) *Frame {
	frame := s.units[n].Frame
	switch o := n.Op.(type) {
	case graph.Enter:
		return frame.loops[o.Frame]
	case graph.Exit:
		return frame.Parent
	default:
		return frame
	}
}

// In returns the unit of frame that is or contains u, or nil if u is outside frame.
func (u *Unit) In(frame *Frame) *Unit {
	for u != nil && u.Frame != frame {
		u = u.Frame.Unit
	}
	return u
}

// Nodes returns the unit's node, or all nodes of its loop.
func (u *Unit) Nodes() []*graph.Node {
	if u.Loop == nil {
		return []*graph.Node{u.Node}
	}
	var nodes []*graph.Node
	for _, inner := range u.Loop.Units {
		nodes = append(nodes, inner.Nodes()...)
	}
	return nodes
}

func (f *Frame) contains(inner *Frame) bool {
	for inner != nil && inner != f {
		inner = inner.Parent
	}
	return inner == f
}

func (s *Structure) add(frame *Frame, u *Unit) *Unit {
	u.Frame, u.ID = frame, s.Size
	s.Size++
	frame.Units = append(frame.Units, u)
	return u
}

func (s *Structure) place(n *graph.Node) error {
	frame := s.Root
	for _, source := range Feeders(n) {
		switch from := s.OutputFrame(source); {
		case from != s.Root && graph.Is[graph.NetOutput](n):
			return source.Errorf("is inside the loop %q, so it cannot be an output or a target", from.Name)
		case frame.contains(from):
			frame = from
		case !from.contains(frame):
			return n.Errorf("mixes values of the loops %q and %q", frame.Name, from.Name)
		}
	}
	s.units[n] = s.add(frame, &Unit{Node: n})
	switch o := n.Op.(type) {
	case graph.Enter:
		loop := s.loop(frame, o.Frame)
		loop.Enters = append(loop.Enters, n)
	case graph.Exit, graph.NextIteration:
		if frame == s.Root {
			return n.Errorf("is outside every loop")
		}
	}
	return nil
}

func (s *Structure) loop(parent *Frame, name string) *Frame {
	if parent.loops == nil {
		parent.loops = map[string]*Frame{}
	}
	if parent.loops[name] == nil {
		loop := &Frame{Name: name, Parent: parent, Depth: parent.Depth + 1}
		loop.Unit = s.add(parent, &Unit{Loop: loop})
		parent.loops[name] = loop
	}
	return parent.loops[name]
}

// link records n's edges, each in the innermost frame that holds both its ends.
func (s *Structure) link(n *graph.Node, seen map[[2]*Unit]bool) error {
	connect := func(from, to *Unit) {
		for from.Frame != to.Frame {
			if from.Frame.Depth > to.Frame.Depth {
				from = from.Frame.Unit
			} else {
				to = to.Frame.Unit
			}
		}
		if edge := [2]*Unit{from, to}; from != to && !seen[edge] {
			seen[edge] = true
			from.Users, to.Sources = append(from.Users, to), append(to.Sources, from)
		}
	}
	unit := s.units[n]
	for _, source := range n.Sources() {
		switch from := s.units[source]; {
		case !isBackEdge(source, n):
			if graph.Is[graph.Exit](source) && from.Frame.contains(unit.Frame) {
				return n.Errorf("uses a result of the loop %q inside that loop", from.Frame.Name)
			}
			connect(from, unit)
		case from.Frame != unit.Frame:
			return n.Errorf("is not in the loop of its NextIteration %q", source.Name())
		default:
			connect(unit, from) // the last turn's value is read before this turn's is written
		}
	}
	if graph.Is[graph.Enter](n) {
		connect(unit, s.OutputFrame(n).Unit)
	}
	return nil
}

// finish orders a frame's units and gives them their guards, and then does so for its loops.
func (s *Structure) finish(frame *Frame) error {
	sorted := frame.Sort(&Queue{})
	if len(sorted) < len(frame.Units) {
		return frame.cycleError(sorted)
	}
	frame.Units = sorted
	for _, u := range sorted {
		u.Guard = s.guardOf(u)
		if err := s.limits.CheckNesting(u.Guard.Depth); err != nil {
			return u.Nodes()[0].Wrap(err)
		}
		if u.Loop != nil {
			if err := s.finish(u.Loop); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Frame) cycleError(sorted []*Unit) error {
	done := map[*Unit]bool{}
	for _, u := range sorted {
		done[u] = true
	}
	for _, u := range f.Units {
		if !done[u] && u.Node != nil {
			return u.Node.Errorf("is in or after a cycle: a loop depends on its own result")
		}
	}
	return f.Units[0].Nodes()[0].Errorf("is in a graph whose loops depend on each other")
}

func isBackEdge(source, user *graph.Node) bool {
	return graph.Is[graph.NextIteration](source) && graph.IsMerge(user)
}

// Feeders returns the sources of n's data and control edges, the back edges of loops aside.
func Feeders(n *graph.Node) []*graph.Node {
	var feeders []*graph.Node
	for _, source := range n.Sources()[:len(n.Inputs())+len(n.Controls())] {
		if !isBackEdge(source, n) {
			feeders = append(feeders, source)
		}
	}
	return feeders
}

// IsLoopMerge reports whether n is the Merge of a loop variable.
func IsLoopMerge(n *graph.Node) bool {
	for _, p := range n.Inputs() {
		if isBackEdge(p.Node, n) {
			return true
		}
	}
	return false
}

// DataLike reports whether n needs no stream: it is an input, a constant, or the name of a variable or the like.
func DataLike(n *graph.Node) bool {
	switch o := n.Op.(type) {
	case graph.Const:
		return !o.Fresh
	case graph.Input, interface{ ResourceName() string }:
		return len(n.Inputs()) == 0
	default:
		return false
	}
}
