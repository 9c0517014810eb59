package plan

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/op"
)

// Iterating returns a plan in which some of p's inputs, by their indexes, are the components of an element of the
// session's iterator of that name. It adds the fetch, copy and end streams that the IteratorOp pass would, and shares
// p's kernels, so no weight is packed again and no graph is needed.
func (p *Plan) Iterating(iterator string, inputs []int) *Plan {
	derived := *p
	derived.Streams, derived.Events, derived.Ends = slices.Clone(p.Streams), slices.Clone(p.Events), true
	fetch, memcpy := derived.addFetch(iterator, inputs)
	end := derived.addStream("end/"+iterator, EndStream, 0)
	derived.connect(fetch, end, iterator, NoSlot, NoSlot)
	derived.addTask(end, Task{Kind: Gate, Node: added(iterator, graph.EndOfSequence{})})

	count := len(inputs)
	for i, original := range p.Streams {
		if original.Kind != ComputeStream && original.Kind != FetchStream {
			continue
		}
		s := *original
		s.Tasks, derived.Streams[i] = nil, &s
		derived.connect(end, i, iterator, NoSlot, NoSlot)
		tasks, received := slices.Clone(original.Tasks), []Slot{}
		for j := range tasks {
			task := &tasks[j]
			if component := slices.Index(inputs, task.Index); task.Kind == Feed && component >= 0 {
				slot := Slot(s.Slots)
				s.Slots, received = s.Slots+1, append(received, slot)
				derived.connect(memcpy, i, task.Node.Name, Slot(count+component), slot)
				task.Kind, task.Inputs, task.Spent = Forward, []Slot{slot}, 0
			}
		}
		s.continueWith(tasks, received)
	}
	derived.releaseLast(fetch)
	derived.releaseLast(memcpy)
	return &derived
}

// addFetch adds the streams that get an element and copy it. Of n components, the copy of number i is in slot n+i.
func (p *Plan) addFetch(iterator string, inputs []int) (fetch, memcpy int) {
	count := len(inputs)
	getNext := dataset.IteratorGetNext{Staged: true}
	var components, copies []Slot
	for i, input := range inputs {
		getNext.Descs = append(getNext.Descs, p.Inputs[input].Desc)
		components, copies = append(components, Slot(i)), append(copies, Slot(count+i))
	}
	fetch = p.addStream("fetch/"+iterator, FetchStream, count+1)
	compute := func(o op.Op, inputs, outputs []Slot) {
		node := added(iterator, o)
		node.Computes = o
		p.addTask(fetch, Task{Kind: Compute, Kernel: o, Node: node, Inputs: inputs, Outputs: outputs})
	}
	handle := []Slot{Slot(count)}
	compute(dataset.Iterator{Name: iterator}, nil, handle)
	compute(getNext, handle, components)

	memcpy = p.addStream("copy/"+iterator, CopyStream, 2*count)
	for i, slot := range components {
		p.connect(fetch, memcpy, p.Inputs[inputs[i]].Name, slot, slot)
	}
	p.addTask(memcpy, Task{Kind: Copy, Node: added(iterator, graph.MemcpyAsync{N: count}), Inputs: components, Outputs: copies})
	return fetch, memcpy
}

func (p *Plan) addStream(name string, kind StreamKind, slots int) int {
	p.Streams = append(p.Streams, &Stream{Name: name, Kind: kind, Slots: slots})
	return len(p.Streams) - 1
}

func (p *Plan) addTask(stream int, task Task) {
	task.Token = NoSlot
	p.Streams[stream].Tasks = append(p.Streams[stream].Tasks, task)
}

// connect appends a signal to one stream and its wait to another. The event carries a tensor unless the slots are NoSlot.
func (p *Plan) connect(from, to int, name string, source, destination Slot) {
	signal := Task{Kind: Signal, Index: len(p.Events)}
	if source != NoSlot {
		signal.Inputs = []Slot{source}
	}
	p.Events = append(p.Events, Event{From: from, To: to, Name: name, Slot: destination})
	p.addTask(from, signal)
	p.addTask(to, Task{Kind: Wait, Index: signal.Index})
}

// releaseLast has a stream's last task empty all its slots.
func (p *Plan) releaseLast(stream int) {
	s := p.Streams[stream]
	last := &s.Tasks[len(s.Tasks)-1]
	for slot := range Slot(s.Slots) {
		last.Release = append(last.Release, slot)
	}
}

// continueWith appends tasks to a stream that has only waits so far, and then empties the slots that those filled.
func (s *Stream) continueWith(tasks []Task, received []Slot) {
	for i := range tasks {
		if kind := tasks[i].Kind; kind == Skip || kind == BeginLoop || kind == EndLoop {
			tasks[i].Target += len(s.Tasks)
		}
	}
	// A jump may pass over the tasks that read the slots, but none passes this wait, whose event has long come.
	again := s.Tasks[0]
	again.Release = received
	s.Tasks = append(append(s.Tasks, tasks...), again)
}

func added(iterator string, o graph.Op) *Node {
	kind := o.Spec().Name
	return NodeFor(iterator+"/"+kind, kind)
}
