package streams

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
)

// step is a unit in the order that all streams follow.
type step struct {
	*analysis.Unit
	// merges, if the unit is a merge, are it and the others that go in one message with it. None depends on another.
	merges []*analysis.Unit
}

func (s step) units() []*analysis.Unit {
	if s.merges != nil {
		return s.merges
	}
	return []*analysis.Unit{s.Unit}
}

// inputs returns the data inputs of a step that is no loop.
func (s step) inputs() []graph.Port {
	var inputs []graph.Port
	for _, u := range s.units() {
		inputs = append(inputs, u.Node.Inputs()...)
	}
	return inputs
}

// order sorts a frame so that the nodes of a branch stay together, where one jump can pass them all.
// Otherwise units go by their rank, or if that is nil as the model has them.
func order(frame *analysis.Frame, rank []int) []step {
	type group struct {
		batch int
		label string
	}
	picker := &byGuard{rank: rank, levels: map[*analysis.Guard]*level{}, batches: map[*analysis.Unit]int{}}
	var steps []step
	groups := map[group]int{}
	for _, u := range frame.Sort(picker) {
		switch {
		case !hasTask(u):
		case u.Loop != nil || !graph.IsMerge(u.Node):
			steps = append(steps, step{Unit: u})
		case graph.Is[graph.Merge](u.Node):
			steps = append(steps, step{u, []*analysis.Unit{u}})
		default:
			key := group{picker.batches[u], u.Node.Stream}
			if _, open := groups[key]; !open {
				groups[key], steps = len(steps), append(steps, step{Unit: u})
			}
			steps[groups[key]].merges = append(steps[groups[key]].merges, u)
		}
	}
	return steps
}

// byGuard is an analysis.Picker that finishes all it can under one guard, then enters the branches
// below that guard one by one, and only then merges.
type byGuard struct {
	rank    []int
	levels  map[*analysis.Guard]*level
	current *level
	heads   []*analysis.Unit       // the merges of the frame's loop variables
	batch   []*analysis.Unit       // the merges being handed out
	batches map[*analysis.Unit]int // a number that the merges handed out together share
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
		l := &level{ready: analysis.Queue{Rank: b.rank}}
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
