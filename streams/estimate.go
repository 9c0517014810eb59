package streams

import (
	"cmp"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/op"
)

const (
	// assumedTurns stands for the length of a loop, which is not known.
	assumedTurns = 32
	// splitEfficiency is how well one kernel uses the units that it is split over.
	splitEfficiency = 0.85
)

// estimate is what a unit is expected to take, in seconds.
type estimate struct {
	// total is its time on a device that does nothing else.
	total float64
	// slack is the part of that which other streams can use: its launch, and the units that it leaves idle. The rest of
	// the total is the same however the graph is planned, so the scheduler counts only this.
	slack float64
	// toEnd is the slack along the longest path from the unit to the end of its frame.
	toEnd float64
	// ahead is the slack of the unit and of all that follows only from it, which goes wherever it goes.
	ahead float64
}

// estimateFrame fills in the estimates of a frame's units, and returns their sum.
func (s *scheduler) estimateFrame(frame *analysis.Frame) (sum estimate) {
	for _, u := range slices.Backward(frame.Units) {
		var e estimate
		if u.Loop != nil {
			turn := s.estimateFrame(u.Loop)
			e.total, e.slack = assumedTurns*turn.total, assumedTurns*turn.slack
		} else {
			e = estimateNode(u.Node, s.costs)
		}
		for _, user := range u.Users {
			e.toEnd = max(e.toEnd, s.estimates[user.ID].toEnd)
			if s.soleSources[user.ID] == u {
				e.ahead += s.estimates[user.ID].ahead
			}
		}
		e.toEnd, e.ahead = e.toEnd+e.slack, e.ahead+e.slack
		s.estimates[u.ID], s.soleSources[u.ID] = e, soleSource(u)
		sum.total, sum.slack = sum.total+e.total, sum.slack+e.slack
	}
	return sum
}

func estimateNode(n *graph.Node, costs device.Costs) estimate {
	if _, computes := n.Op.(op.Op); !computes {
		return estimate{}
	}
	flops, bytes := analysis.Work(n.Op, expected(n.Inputs()), expected(n.Outs()))
	total := costs.Kernel(flops, bytes)
	return estimate{total: total, slack: total - splitEfficiency*costs.Busy(flops, bytes, costs.Units)}
}

// expected describes tensors as a typical run has them.
func expected(ports []graph.Port) []graph.Desc {
	descs := make([]graph.Desc, len(ports))
	for i, p := range ports {
		descs[i] = p.Desc()
		if p.Index < len(p.Node.Expected) {
			descs[i] = p.Node.Expected[p.Index]
		}
	}
	return descs
}

// soleSource returns the one unit whose work u continues, or nil if there are more or none.
func soleSource(u *analysis.Unit) (sole *analysis.Unit) {
	for _, source := range u.Sources {
		if source.Loop == nil && (everywhere(source.Node) || graph.Is[graph.StreamSwitch](source.Node)) {
			continue
		}
		if sole != nil {
			return nil
		}
		sole = source
	}
	return sole
}

// rankByCriticalPath ranks a frame's units for list scheduling: those with the longest way to the end come first.
// A chain keeps the priority of its head, so that it runs in one piece while its tensors are in the cache.
func (s *scheduler) rankByCriticalPath(frame *analysis.Frame) {
	heads := make(map[*analysis.Unit]*analysis.Unit, len(frame.Units))
	var ranked []*analysis.Unit
	for _, u := range frame.Units {
		heads[u] = u
		if source := s.soleSources[u.ID]; source != nil && len(source.Users) == 1 {
			heads[u] = heads[source]
		}
		if hasTask(u) {
			ranked = append(ranked, u)
		} else {
			s.rank[u.ID] = -1 // at once, so that it holds back no other
		}
	}
	slices.SortStableFunc(ranked, func(a, b *analysis.Unit) int {
		first, second := heads[a].ID, heads[b].ID
		return cmp.Or(cmp.Compare(s.estimates[second].toEnd, s.estimates[first].toEnd), cmp.Compare(first, second))
	})
	for i, u := range ranked {
		s.rank[u.ID] = i
	}
}
