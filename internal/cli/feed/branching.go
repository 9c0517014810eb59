package feed

import (
	"slices"

	"github.com/gerun/gerun/internal/plan"
)

// shapeOnly are the ops whose results do not depend on the values of their inputs.
var shapeOnly = []string{"Shape", "Size", "Rank", "FillLike"}

// place is a slot of one stream.
type place struct {
	stream int
	slot   plan.Slot
}

// branchDecidedBy returns a node that chooses a branch, or ends a loop, by the values of one of the plan's inputs. It may be nil.
func branchDecidedBy(p *plan.Plan, input int) *plan.Node {
	flows, decides := map[place][]place{}, map[place]*plan.Node{}
	var pending []place
	for s, stream := range p.Streams {
		link := func(from []plan.Slot, to place) {
			for _, slot := range from {
				flows[place{s, slot}] = append(flows[place{s, slot}], to)
			}
		}
		for i := range stream.Tasks {
			switch task := &stream.Tasks[i]; {
			case task.Kind == plan.Feed && task.Index == input:
				pending = append(pending, place{s, task.Outputs[0]})
			case task.Kind == plan.Switch:
				decides[place{s, task.Inputs[0]}] = task.Node
			case task.Kind == plan.Signal:
				event := p.Events[task.Index]
				link(task.Inputs, place{event.To, event.Slot})
			case task.Kind == plan.Activate || task.Kind == plan.Contribute || task.Kind == plan.Select:
				for _, merge := range p.TaskOf(task.Index).Merges {
					link(task.Inputs[merge.From:merge.To], place{p.Joins[task.Index].Stream, merge.Value})
				}
			case task.Kind != plan.Compute || !slices.Contains(shapeOnly, task.Node.Op):
				for _, slot := range task.Outputs {
					link(task.Inputs, place{s, slot})
				}
			}
		}
	}
	for i := 0; i < len(pending); i++ {
		if node := decides[pending[i]]; node != nil {
			return node
		}
		pending = append(pending, flows[pending[i]]...)
		delete(flows, pending[i])
	}
	return nil
}
