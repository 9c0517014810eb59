package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/queue"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

func init() {
	// Each has a second version, whose handle is a resource and not a reference. That makes no difference here.
	for name, m := range (table{
		"FIFOQueue":        func(n *node) []graph.Port { return n.queue(state.QueueKind{}) },
		"PaddingFIFOQueue": func(n *node) []graph.Port { return n.queue(state.QueueKind{Padded: true}) },
		"PriorityQueue": func(n *node) []graph.Port {
			return n.queue(state.QueueKind{Order: state.LowestFirst, Components: []graph.Desc{graph.Describe(tensor.Int64)}})
		},
		"RandomShuffleQueue": func(n *node) []graph.Port {
			seed := state.Seed{uint64(n.Int64("seed", 0)), uint64(n.Int64("seed2", 0))}
			return n.queue(state.QueueKind{Order: state.AtRandom, Reserve: max(n.Integer("min_after_dequeue", 0), 0), Seed: seed})
		},
		"QueueEnqueue":     direct(queue.Enqueue{}, "Tcomponents", "timeout_ms"),
		"QueueEnqueueMany": direct(queue.Enqueue{Rows: true}, "Tcomponents", "timeout_ms"),
		"QueueDequeue":     dequeue(false),
		"QueueDequeueMany": dequeue(false),
		"QueueDequeueUpTo": dequeue(true),
		"QueueClose":       direct(queue.Close{}, "cancel_pending_enqueues"),
		"QueueSize":        func(n *node) []graph.Port { return n.As(queue.Status{})[:1] },
		"QueueIsClosed":    func(n *node) []graph.Port { return n.As(queue.Status{})[1:] },
	}) {
		register(table{name: m, name + "V2": m})
	}
}

// queue adds the node's own components to those that its kind has.
func (n *node) queue(kind state.QueueKind) []graph.Port {
	kind.Capacity, kind.Components = n.Integer("capacity", -1), append(kind.Components, n.descs("component_types", "shapes")...)
	return n.As(queue.Queue{Name: n.stateName(), Kind: kind})
}

func dequeue(orFewer bool) mapping {
	return func(n *node) []graph.Port {
		n.Ignore("timeout_ms")
		return n.As(queue.Dequeue{Types: n.dtypes("component_types"), OrFewer: orFewer})
	}
}
