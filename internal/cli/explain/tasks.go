package explain

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/tensor"
)

// Task is one node's task in a plan, or that of a group of merges. Signals, waits and jumps show only as dependencies.
type Task struct {
	// ID is its index in the list, in which each stream's tasks are together and in order.
	ID     int    `json:"id"`
	Stream string `json:"stream"`
	Kind   string `json:"kind"`
	// Name and Op are the model's own, and Kernel is the op that gerun runs.
	Name   string `json:"name"`
	Op     string `json:"op"`
	Kernel string `json:"kernel"`
	// DependsOn has the tasks that it reads or waits for, but not those of a loop's turn before.
	DependsOn []int `json:"depends_on"`
	// FLOPs, Bytes of memory traffic and OutputBytes are for one execution. Unless it is Sized, they count free dimensions as one.
	FLOPs       float64 `json:"flops"`
	Bytes       float64 `json:"bytes"`
	OutputBytes float64 `json:"output_bytes"`
	Sized       bool    `json:"sized"`
}

// place is a slot of one stream.
type place struct {
	stream int
	slot   plan.Slot
}

// flow says where the contents of each slot come from.
type flow struct {
	writers map[place]writer
	// carried leads from the slot that an event fills to the one that it was sent from.
	carried map[place]place
	// announced has, for each event that only orders, the task after which it is sent.
	announced map[int]int
	// contributed has, by join, the inputs that other streams send.
	contributed map[int][]place
}

// writer is a task, and the tensor that it puts in some slot.
type writer struct {
	id   int
	desc graph.Desc
}

func listed(task *plan.Task) bool { return task.FirstNode() != nil && task.Kind != plan.Contribute }

func (l *Log) describeTasks(p *plan.Plan) []Task {
	tasks := []Task{}
	f := flow{map[place]writer{}, map[place]place{}, map[int]int{}, map[int][]place{}}
	for index, stream := range p.Streams {
		first := len(tasks)
		for i := range stream.Tasks {
			switch task := &stream.Tasks[i]; {
			case listed(task):
				descs := l.outputs[task.FirstNode().Name]
				for j, written := range places(index, task.Outputs, []plan.Slot{task.Token}) {
					w := writer{id: len(tasks)}
					if j < len(descs) {
						w.desc = descs[j]
					}
					f.writers[written] = w
				}
				tasks = append(tasks, l.describeTask(len(tasks), stream, task))
			case task.Kind == plan.Contribute:
				f.contributed[task.Index] = append(f.contributed[task.Index], places(index, task.Inputs)...)
			case task.Kind == plan.Signal && len(task.Inputs) > 0:
				e := p.Events[task.Index]
				f.carried[place{e.To, e.Slot}] = place{index, task.Inputs[0]}
			case task.Kind == plan.Signal && len(tasks) > first:
				f.announced[task.Index] = len(tasks) - 1
			}
		}
	}
	f.link(p, tasks)
	return tasks
}

func (l *Log) describeTask(id int, stream *plan.Stream, task *plan.Task) Task {
	node := task.FirstNode()
	inputs, outputs := []graph.Desc{}, l.outputs[node.Name]
	for _, p := range l.inputs[node.Name] {
		inputs = append(inputs, l.outputs[p.Node.Name()][p.Index])
	}
	t := Task{
		ID: id, Stream: stream.Name, Kind: task.Kind.String(), Name: node.Origins[0].Name, Op: node.Origins[0].Op, Kernel: node.Op,
		OutputBytes: analysis.Bytes(outputs...),
		Sized:       !slices.ContainsFunc(slices.Concat(inputs, outputs), func(d graph.Desc) bool { return d.DType != tensor.Opaque && !d.Static() }),
	}
	switch task.Kind {
	case plan.Compute:
		t.FLOPs, t.Bytes = analysis.Work(node.Computes, inputs, outputs)
	case plan.Copy:
		t.Bytes = t.OutputBytes
	}
	return t
}

// link fills in the dependencies.
func (f *flow) link(p *plan.Plan, tasks []Task) {
	id, nextTurn := 0, graph.NextIteration{}.Spec().Name
	for index, stream := range p.Streams {
		sources := []int{}
		for at, guards := range stream.Guards() {
			task := &stream.Tasks[at]
			if before, orders := f.announced[task.Index]; orders && task.Kind == plan.Wait {
				sources = append(sources, before)
			}
			if !listed(task) {
				continue
			}
			read := places(index, task.Inputs, task.Needs, guards)
			if task.Kind == plan.Activate {
				read = append(read, f.contributed[task.Index]...)
			}
			for _, from := range read {
				w, written := f.writerOf(from)
				if written && tasks[w.id].Kernel != nextTurn {
					sources = append(sources, w.id)
				}
				if stream.Peer { // the graph has no node for a transfer
					tasks[id].Bytes, tasks[id].OutputBytes, tasks[id].Sized = analysis.Bytes(w.desc), analysis.Bytes(w.desc), w.desc.Static()
				}
			}
			slices.Sort(sources)
			tasks[id].DependsOn, sources = slices.Compact(sources), []int{}
			id++
		}
	}
}

func (f *flow) writerOf(at place) (w writer, written bool) {
	if from, sent := f.carried[at]; sent {
		return f.writerOf(from)
	}
	w, written = f.writers[at]
	return w, written
}

func places(stream int, lists ...[]plan.Slot) (found []place) {
	for _, slot := range slices.Concat(lists...) {
		if slot != plan.NoSlot {
			found = append(found, place{stream, slot})
		}
	}
	return found
}
