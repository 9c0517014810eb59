package streams

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
)

// step is a unit in the order that all streams follow.
type step struct {
	*analysis.Unit
	// batch is shared by merges that do not depend on each other, and so can go in one message. It is zero for other units.
	batch int
}

// order sorts a frame so that the nodes of a branch stay together, where one jump can pass them all.
func order(frame *analysis.Frame) []step {
	picker := &byGuard{levels: map[*analysis.Guard]*level{}, batches: map[*analysis.Unit]int{}}
	var steps []step
	for _, u := range frame.Sort(picker) {
		if u.Loop != nil || !everywhere(u.Node) && !servesMerge(u.Node) {
			steps = append(steps, step{u, picker.batches[u]})
		}
	}
	return steps
}

// byGuard is a analysis.Picker that finishes all it can under one guard, then enters the branches
// below that guard one by one, and only then merges.
type byGuard struct {
	levels  map[*analysis.Guard]*level
	current *level
	heads   []*analysis.Unit // the merges of the frame's loop variables
	batch   []*analysis.Unit // the merges being handed out
	batches map[*analysis.Unit]int
	count   int
}

// level holds the units that are ready under one guard.
type level struct {
	parent *level
	ready  analysis.Queue
	merges []*analysis.Unit
	below  []*level // those with units ready in or below them
	listed bool     // in its parent's below
}

func (b *byGuard) level(guard *analysis.Guard) *level {
	if b.levels[guard] == nil {
		l := &level{}
		if guard.Parent != nil {
			l.parent = b.level(guard.Parent)
		} else {
			b.current = l
		}
		b.levels[guard] = l
	}
	return b.levels[guard]
}

func (b *byGuard) Add(u *analysis.Unit) {
	l := b.level(u.Guard)
	switch {
	case u.Loop != nil || !graph.IsMerge(u.Node):
		l.ready.Add(u)
	case analysis.IsLoopMerge(u.Node):
		b.heads = append(b.heads, u)
	default:
		l.merges = append(l.merges, u)
	}
	for ; l.parent != nil && !l.listed; l = l.parent {
		l.listed = true
		l.parent.below = append(l.parent.below, l)
	}
}

func (b *byGuard) Take() *analysis.Unit {
	for b.current != nil {
		l := b.current
		if len(b.batch) > 0 {
			u := b.batch[0]
			b.batch, b.batches[u] = b.batch[1:], b.count
			return u
		}
		if len(b.heads) > 0 {
			b.batch, b.heads, b.count = b.heads, nil, b.count+1
			continue
		}
		if u := l.ready.Take(); u != nil {
			return u
		}
		switch {
		case len(l.below) > 0:
			b.current, l.below = l.below[0], l.below[1:]
		case len(l.merges) > 0:
			b.batch, l.merges, b.count = l.merges, nil, b.count+1
		default:
			b.current, l.listed = l.parent, false
		}
	}
	return nil
}
