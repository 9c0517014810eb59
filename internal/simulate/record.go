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
	early  []func()
	writes int
	// feeds, ahead and results are the host's transfers.
	feeds, ahead, results []action
}

// value is what a slot holds.
type value struct {
	// ready is the critical path up to it.
	ready float64
	// buffers is empty for what the device's pool does not hold, such as a feed.
	buffers []int
	// written orders the values of one stream.
	written int
}

type delivery struct {
	value
	message int
	live    bool
}

func (w *watcher) begin(p *streams.Plan, laneNames []string) {
	executable := plan.Of(p.Executable)
	w.Plan, w.laneNames, w.layout = p, laneNames, layoutOf(executable)
	w.scripts, w.underWay = make([][]action, len(p.Streams)+hostScripts), map[int][]delivery{}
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
		all.buffers = append(all.buffers, w.slots[at.stream][slot].buffers...)
	}
	return all
}

func (w *watcher) write(at site, slot plan.Slot, v value) {
	w.CriticalPath = max(w.CriticalPath, v.ready)
	if slot != plan.NoSlot {
		w.writes++
		v.written = w.writes
		w.slots[at.stream][slot] = v
	}
}

func (w *watcher) allocate(stream int, bytes int64) []int {
	w.buffers = append(w.buffers, buffer{deviceOf(w.Plan, stream), bytes})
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
		w.merge(at, a, r)
	case at.Kind == plan.Compute:
		a.kind, a.flops, a.bytes = kernel, r.FLOPs, r.Traffic
		w.FLOPs, w.Traffic = w.FLOPs+r.FLOPs, w.Traffic+r.Traffic
		w.produce(at, a, r.Outputs, w.costs.Kernel(r.FLOPs, r.Traffic))
	case at.Kind == plan.Copy && joinsDevices(w.Plan, at.stream):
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
	viewed := w.read(at, at.Inputs[:min(len(at.Inputs), 1)]).buffers
	for i, slot := range at.Outputs {
		out := value{ready: in.ready + seconds, buffers: viewed}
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
		out := value{ready: ready}
		if i < len(at.Inputs) {
			out.buffers = w.slots[at.stream][at.Inputs[i]].buffers
		}
		w.write(at, slot, out)
	}
	w.write(at, at.Token, value{ready: ready})
}

// merge notes a leg of the trip of a group of merges. The stream waits for it, so it goes in the stream's script.
func (w *watcher) merge(at site, a action, r actors.TaskRecord) {
	if len(r.Outputs) == 0 { // the copy engine's part
		if r.Copied > 0 {
			a.kind, a.bytes = localCopy, 2*float64(r.Copied)
			w.add(at.stream, a)
		}
		return
	}
	for i, m := range at.Merges {
		if r.Outputs[i] != nil {
			// The live input is the one written last: the others are from an earlier turn, or were never written.
			live := slices.MaxFunc(at.Inputs[m.From:m.To], func(a, b plan.Slot) int {
				return w.slots[at.stream][a].written - w.slots[at.stream][b].written
			})
			out := w.read(at, []plan.Slot{live})
			out.ready += w.costs.Launch
			a.uses = append(a.uses, out.buffers...)
			w.write(at, m.Value, out)
			w.write(at, m.Index, value{ready: out.ready})
			w.write(at, m.Token, value{ready: out.ready})
		}
	}
	a.kind = merge
	w.add(at.stream, a)
}

func (w *watcher) sent(e actors.EventRecord) {
	live := e.Tensor != nil
	w.whenBegun(e, func() {
		at := w.signals[e.Event]
		delay := w.costs.Event
		if deviceOf(w.Plan, e.From) != deviceOf(w.Plan, e.To) && !joinsDevices(w.Plan, e.From) {
			delay += w.costs.Peer.LatencySeconds
		}
		d := delivery{message: w.newMessage(e.Event, delay), live: live}
		if live {
			d.value = w.read(at, at.Inputs)
		}
		w.underWay[e.Event] = append(w.underWay[e.Event], d)
		w.add(e.From, action{kind: send, message: d.message, uses: d.buffers})
	})
}

func (w *watcher) waited(e actors.EventRecord) {
	w.whenBegun(e, func() {
		d, at := w.underWay[e.Event][0], w.waits[e.Event]
		w.underWay[e.Event] = w.underWay[e.Event][1:]
		d.buffers = slices.Clone(d.buffers)
		for i, index := range d.buffers {
			if b := w.buffers[index]; b.device != deviceOf(w.Plan, e.To) {
				d.buffers[i] = w.allocate(e.To, b.bytes)[0]
			}
		}
		if d.live {
			for _, slot := range at.Outputs {
				w.write(at, slot, d.value)
			}
		}
		w.add(e.To, action{kind: wait, message: d.message, uses: d.buffers})
	})
}

// whenBegun notes one of the plan's events, as soon as the plan is known.
func (w *watcher) whenBegun(e actors.EventRecord, note func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case e.Event < 0:
	case w.Plan == nil:
		w.early = append(w.early, note)
	default:
		note()
	}
}

func (w *watcher) newMessage(event int, delay float64) int {
	w.messages = append(w.messages, message{event, delay})
	return len(w.messages) - 1
}

func sizeOf(tensors ...*tensor.Tensor) (bytes int64) {
	for _, t := range tensors {
		if t != nil && t.DType().IsPlain() {
			bytes += memory.Size(t)
		}
	}
	return bytes
}
