package simulate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// MostActions bounds the kernels, transfers and messages of all the steps that one Recorder keeps.
const MostActions = 2_000_000

// Recorder watches real runs, one after another.
type Recorder struct {
	Device device.Spec
	// Plan is the program's. It stands for that of a run in which no task reports, since all its outputs are constants.
	Plan  *streams.Plan
	Steps []*Step

	actions int
}

// Record keeps the step that run performs. The run must take the context and the observer that it is given.
func (r *Recorder) Record(ctx context.Context, run func(context.Context, actors.Observer) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	tooLong := fmt.Errorf("%w: a simulation holds at most %d kernels, transfers and messages", limit.ErrExceeded, MostActions)
	w := &watcher{costs: r.Device.Costs(), room: MostActions - r.actions, full: func() { cancel(tooLong) }}
	err := run(ctx, actors.Observer{Task: w.task, Sent: w.sent, Waited: w.waited})
	if w.room < 0 {
		return tooLong
	}
	if err != nil {
		return err
	}
	if w.Plan == nil {
		w.begin(r.Plan, nil)
	}
	r.Steps, r.actions = append(r.Steps, w.finish()), MostActions-w.room
	return nil
}

// watcher follows one run. It shadows each stream's slots, to know which task made what another reads.
type watcher struct {
	costs device.Costs
	room  int
	full  func()

	mu sync.Mutex
	Step
	layout
	slots [][]value // by stream
	// underWay has, by event, the messages that have been sent and not yet waited for.
	underWay map[int][]delivery
	// early holds the events of lanes that began before any task had named the plan.
	early []func()
	// joins are the groups of merges that are on their trip.
	joins map[int]*join
	// feeds, ahead and results are the host's transfers.
	feeds, ahead, results []action
}

// value is what a slot holds.
type value struct {
	// ready is the critical path up to it.
	ready float64
	// buffers is empty for what the device's pool does not hold, such as a feed.
	buffers []int
	// sources are the kernels that made it.
	sources []int
}

func (w *watcher) begin(p *streams.Plan, laneNames []string) {
	executable := plan.Of(p.Executable)
	w.Plan, w.laneNames, w.layout = p, laneNames, layoutOf(executable)
	w.scripts, w.underWay = make([][]action, len(p.Streams)+hostScripts), map[int][]delivery{}
	w.joins = map[int]*join{}
	for _, stream := range executable.Streams {
		w.slots = append(w.slots, make([]value, stream.Slots))
	}
	for _, note := range w.early {
		note()
	}
}

func (w *watcher) add(script int, a action) {
	w.room--
	if w.room < 0 {
		w.full()
		return
	}
	w.scripts[script] = append(w.scripts[script], a)
}

// read returns when all of a task's slots are ready, and their buffers.
func (w *watcher) read(at site, inputs []plan.Slot) (all value) {
	for _, slot := range slices.Concat(inputs, at.Needs, at.guards) {
		all.ready = max(all.ready, w.slots[at.stream][slot].ready)
	}
	for _, slot := range inputs {
		v := &w.slots[at.stream][slot]
		all.buffers, all.sources = append(all.buffers, v.buffers...), append(all.sources, v.sources...)
	}
	return all
}

func (w *watcher) write(at site, slot plan.Slot, v value) {
	w.CriticalPath = max(w.CriticalPath, v.ready)
	if slot != plan.NoSlot {
		w.slots[at.stream][slot] = v
	}
}

func (w *watcher) allocate(stream int, bytes int64) []int {
	w.buffers = append(w.buffers, buffer{w.deviceOf(stream), bytes})
	return []int{len(w.buffers) - 1}
}

func (w *watcher) task(r actors.TaskRecord) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Plan == nil {
		w.begin(r.Plan, r.Lanes)
	}
	a := action{lane: r.Lane, task: r.Kind, node: r.Node}
	switch at, planned := w.tasks[r.Node]; {
	case !planned:
		w.crossHostLink(a, r)
	case len(at.Merges) > 0:
		w.noteMerges(at, a, r)
	case at.Kind == plan.Compute:
		a.kind, a.flops, a.bytes = kernel, r.FLOPs, r.Traffic
		w.FLOPs, w.Traffic = w.FLOPs+r.FLOPs, w.Traffic+r.Traffic
		w.produce(at, a, r.Outputs, w.costs.Kernel(r.FLOPs, r.Traffic))
	case at.Kind == plan.Copy && w.Plan.Streams[at.stream].Peer:
		a.kind, a.bytes, a.uses = peerTransfer, float64(sizeOf(r.Outputs...)), w.read(at, at.Inputs).buffers
		w.add(at.stream, a)
		w.forward(at)
	case at.Kind == plan.Copy || at.Kind == plan.Fresh:
		a.kind, a.bytes = localCopy, 2*float64(sizeOf(r.Outputs...))
		w.produce(at, a, r.Outputs, w.costs.Traffic(a.bytes))
	default:
		w.forward(at)
	}
}

// produce notes a task that gives its outputs new buffers. One that moves no bytes gives a view of its first input.
func (w *watcher) produce(at site, a action, outputs []*tensor.Tensor, seconds float64) {
	in := w.read(at, at.Inputs)
	a.uses = in.buffers
	sources := in.sources
	if a.kind == kernel {
		w.kernels, sources = append(w.kernels, work{a.flops, a.bytes, in.sources}), []int{len(w.kernels)}
	}
	viewed := w.read(at, at.Inputs[:min(len(at.Inputs), 1)]).buffers
	for i, slot := range at.Outputs {
		out := value{ready: in.ready + seconds, buffers: viewed, sources: sources}
		if a.bytes > 0 {
			out.buffers = w.allocate(at.stream, sizeOf(outputs[i]))
			a.uses = append(a.uses, out.buffers...)
		}
		w.write(at, slot, out)
	}
	w.write(at, at.Token, value{ready: in.ready + seconds})
	w.add(at.stream, a)
}

// forward notes a task that passes each input on.
func (w *watcher) forward(at site) {
	ready := w.read(at, at.Inputs).ready
	for i, slot := range at.Outputs {
		var out value
		if i < len(at.Inputs) {
			out = w.slots[at.stream][at.Inputs[i]]
		}
		out.ready = ready
		w.write(at, slot, out)
	}
	w.write(at, at.Token, value{ready: ready})
}

func sizeOf(tensors ...*tensor.Tensor) (bytes int64) {
	for _, t := range tensors {
		if t != nil && t.DType().IsPlain() {
			bytes += memory.Size(t)
		}
	}
	return bytes
}
