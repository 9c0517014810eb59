// Package effects holds the passes that decide when variables, iterators and tables are read and written.
package effects

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/ops/queue"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/passes/internal/rewrite"
)

// OrderState orders the accesses to one variable, iterator or table that the graph leaves unordered, so that
// results do not depend on scheduling: reads first, then writes by name. Its edges carry no deadness.
func OrderState(g *graph.Graph, _ *rewrite.Env) error {
	if !slices.ContainsFunc(g.Nodes(), func(n *graph.Node) bool { return n.Op.Spec().Handles > 0 }) {
		return nil
	}
	structure, err := analysis.Analyze(g)
	if err != nil {
		return err
	}
	orderFrame(structure.Root)
	return nil
}

// access is one node's use of a piece of state.
type access struct {
	node  *graph.Node
	State string
	write bool
}

// orderFrame orders a frame's units, each loop as a whole, and returns all accesses in it.
func orderFrame(frame *analysis.Frame) []access {
	picker := &readsFirst{accesses: map[*analysis.Unit][]access{}, unread: map[string]int{}}
	for _, u := range frame.Units {
		if u.Loop != nil {
			picker.accesses[u] = orderFrame(u.Loop)
		} else {
			picker.accesses[u] = AccessesOf(u.Node)
		}
		picker.countReads(u, 1)
	}
	// The edges follow one valid order of the whole frame, so they cannot close a cycle.
	type history struct {
		write *analysis.Unit
		reads []*analysis.Unit
	}
	var all []access
	histories := map[string]history{}
	for _, u := range frame.Sort(picker) {
		for _, a := range picker.accesses[u] {
			h := histories[a.State]
			earlier := []*analysis.Unit{h.write}
			h.reads = append(h.reads, u)
			if a.write {
				earlier, h = append(earlier, h.reads...), history{write: u}
			}
			for _, source := range earlier {
				if source != nil && source != u {
					a.node.AddAfter(picker.accesses[source][0].node)
				}
			}
			histories[a.State] = h
		}
		all = append(all, picker.accesses[u]...)
	}
	return all
}

func AccessesOf(n *graph.Node) []access {
	var accesses []access
	for _, p := range n.Inputs()[:min(n.Op.Spec().Handles, len(n.Inputs()))] {
		for _, state := range StatesBehind(p) {
			accesses = append(accesses, access{n, state, rewrite.ChangesState(n)})
		}
	}
	return accesses
}

// StatesBehind names each piece of state that a handle may refer to.
func StatesBehind(handle graph.Port) []string {
	names, seen := map[string]bool{}, map[*graph.Node]bool{}
	for pending := []graph.Port{handle}; len(pending) > 0; pending = pending[1:] {
		n := pending[0].Node
		resource, named := n.Op.(variable.Resource)
		switch {
		case seen[n]:
		case named:
			names[resource.ResourceName()] = true
		case passesOn(n):
			pending = append(pending, n.Inputs()...)
		default:
			names[n.Name()] = true
		}
		seen[n] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// readsFirst is the analysis.Picker that puts off each write for as long as it can.
type readsFirst struct {
	accesses map[*analysis.Unit][]access
	unread   map[string]int // reads not yet taken
	others   analysis.Queue
	writes   []*analysis.Unit // by name
}

func (r *readsFirst) Add(u *analysis.Unit) {
	if !slices.ContainsFunc(r.accesses[u], func(a access) bool { return a.write }) {
		r.others.Add(u)
		return
	}
	at, _ := slices.BinarySearchFunc(r.writes, u, func(a, b *analysis.Unit) int { return cmp.Compare(r.name(a), r.name(b)) })
	r.writes = slices.Insert(r.writes, at, u)
}

func (r *readsFirst) Take() *analysis.Unit {
	u := r.others.Take()
	if u == nil && len(r.writes) > 0 {
		// A read may be waiting for a write to other state, so prefer a write that no read is left for.
		at := max(slices.IndexFunc(r.writes, func(w *analysis.Unit) bool {
			return !slices.ContainsFunc(r.accesses[w], func(a access) bool { return a.write && r.unread[a.State] > 0 })
		}), 0)
		u = r.writes[at]
		r.writes = slices.Delete(r.writes, at, at+1)
	}
	r.countReads(u, -1)
	return u
}

func (r *readsFirst) countReads(u *analysis.Unit, change int) {
	for _, a := range r.accesses[u] {
		if !a.write {
			r.unread[a.State] += change
		}
	}
}

// name is the model's name for the unit's first access, made unique. Filling a queue sorts first, since taking from it cannot wait.
func (r *readsFirst) name(u *analysis.Unit) string {
	n := r.accesses[u][0].node
	if graph.Is[queue.Enqueue](n) {
		return "\x00" + n.Origin().Name + "\x00" + n.Name()
	}
	return n.Origin().Name + "\x00" + n.Name()
}
