package simulate

import (
	"slices"

	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/streams"
)

// layout finds the tasks of a plan from what an observer is told of them.
type layout struct {
	tasks map[*streams.Node]site
	// signals and waits go by event.
	signals, waits []site
	deliver        site
	// parts are the tasks that send the inputs of merges to the StreamMerge actor.
	parts map[part]site
}

// part names a stream's share in a group of merges, as a leg of the group's trip does.
type part struct {
	stream int
	merge  string
}

// site is a task in its place.
type site struct {
	*plan.Task
	stream int
	// guards are the slots that decide whether the branches around it are taken.
	guards []plan.Slot
}

func layoutOf(p *plan.Plan) layout {
	l := layout{tasks: map[*streams.Node]site{}, parts: map[part]site{}, signals: make([]site, len(p.Events)), waits: make([]site, len(p.Events))}
	for index, stream := range p.Streams {
		for at, guards := range stream.Guards() {
			task := &stream.Tasks[at]
			s := site{task, index, slices.Clone(guards)}
			if task.Kind == plan.Activate || task.Kind == plan.Contribute {
				l.parts[part{index, p.TaskOf(task.Index).FirstNode().Name}] = s
			}
			switch node := task.FirstNode(); {
			case task.Kind == plan.Signal:
				l.signals[task.Index] = s
			case task.Kind == plan.Wait:
				l.waits[task.Index] = s
			case task.Kind == plan.Deliver:
				l.deliver = s
			case node != nil:
				l.tasks[(*streams.Node)(&node.Label)] = s
			}
		}
	}
	return l
}

// Overlaps reports whether a step of the plan may begin before the last has ended, which it may not if it changes what the next reads.
func Overlaps(p *streams.Plan) bool { return !plan.Of(p.Executable).Changes }
