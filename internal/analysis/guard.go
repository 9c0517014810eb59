package analysis

import (
	"cmp"
	"slices"

	"github.com/gerun/gerun/graph"
)

// Guard is a set of StreamSwitch nodes of one frame. A unit is dead unless all of its guard's are live.
// Equal sets are one pointer, and they form a tree: Parent is the set without its latest member, Switch.
type Guard struct {
	Parent *Guard // nil for the empty set
	Switch *Unit
	Depth  int

	children map[*Unit]*Guard
}

// Switches returns the set's members, outermost first.
func (g *Guard) Switches() []*Unit {
	switches := make([]*Unit, g.Depth)
	for ; g.Parent != nil; g = g.Parent {
		switches[g.Depth-1] = g.Switch
	}
	return switches
}

// Within reports whether g is outer, or below it in the tree.
func (g *Guard) Within(outer *Guard) bool {
	for g.Depth > outer.Depth {
		g = g.Parent
	}
	return g == outer
}

func (g *Guard) with(switches ...*Unit) *Guard {
	for _, s := range switches {
		if g.children == nil {
			g.children = map[*Unit]*Guard{}
		}
		if g.children[s] == nil {
			g.children[s] = &Guard{Parent: g, Switch: s, Depth: g.Depth + 1}
		}
		g = g.children[s]
	}
	return g
}

func (f *Frame) union(a, b *Guard) *Guard {
	switch {
	case a.Within(b):
		return a
	case b.Within(a):
		return b
	}
	all := append(a.Switches(), b.Switches()...)
	slices.SortFunc(all, func(x, y *Unit) int { return cmp.Compare(x.ID, y.ID) })
	return f.free.with(slices.Compact(all)...)
}

func (f *Frame) intersection(a, b *Guard) *Guard {
	switch {
	case a.Within(b):
		return b
	case b.Within(a):
		return a
	}
	others := b.Switches()
	return f.free.with(slices.DeleteFunc(a.Switches(), func(s *Unit) bool { return !slices.Contains(others, s) })...)
}

// guardOf needs the guards of the units before u.
func (s *Structure) guardOf(u *Unit) *Guard {
	frame := u.Frame
	var sources []*graph.Node
	switch {
	case u.Loop != nil:
		sources = u.Loop.Enters
	case IsLoopMerge(u.Node) || graph.Is[graph.NetOutput](u.Node):
	case graph.IsMerge(u.Node):
		guard := s.passedOn(u.Node.In(0).Node, frame)
		for _, p := range u.Node.Inputs()[1:] {
			guard = frame.intersection(guard, s.passedOn(p.Node, frame))
		}
		return guard
	default:
		sources = Feeders(u.Node)
	}
	guard := &frame.free
	for _, source := range sources {
		guard = frame.union(guard, s.passedOn(source, frame))
	}
	return guard
}

// passedOn is the guard that a user in frame inherits from source.
func (s *Structure) passedOn(source *graph.Node, frame *Frame) *Guard {
	switch u := s.units[source].In(frame); {
	case u == nil:
		return &frame.free
	case graph.Is[graph.StreamSwitch](source):
		return u.Guard.with(u)
	default:
		return u.Guard
	}
}
