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
}

// site is a task in its place.
type site struct {
	*plan.Task
	stream int
	// guards are the slots that decide whether the branches around it are taken.
	guards []plan.Slot
}

func layoutOf(p *plan.Plan) layout {
	l := layout{tasks: map[*streams.Node]site{}, signals: make([]site, len(p.Events)), waits: make([]site, len(p.Events))}
	for index, stream := range p.Streams {
		for at, guards := range stream.Guards() {
			task := &stream.Tasks[at]
			s := site{task, index, slices.Clone(guards)}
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

// deviceOf is the device that a stream is on.
func deviceOf(*streams.Plan, int) int { return 0 }

// joinsDevices reports whether a stream is the MemcpyAsync actor of a link between devices, and not an iterator's.
func joinsDevices(p *streams.Plan, stream int) bool {
	return p.Streams[stream].Kind == streams.CopyStream && !slices.ContainsFunc(p.Events, func(e streams.Event) bool {
		return e.To == stream && p.Streams[e.From].Kind == streams.FetchStream
	})
}

// Overlaps reports whether a step of the plan may begin before the last has ended, which it may not if it changes what the next reads.
func Overlaps(p *streams.Plan) bool { return !plan.Of(p.Executable).Changes }
