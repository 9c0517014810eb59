package simulate

import (
	"slices"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/plan"
)

// join is a group of merges on its trip. The MemcpyAsync and StreamMerge actors serve all streams in an order that varies,
// so what they do is collected here, and goes into the script of the merges' own stream when the answer leaves.
type join struct {
	// parts have come from other streams.
	parts  []contribution
	copied int64
	// settled is the StreamMerge actor's work. There is none if all inputs were dead, and then chosen is nil.
	settled action
	chosen  []int
}

type contribution struct {
	stream, message int
	inputs          []value
}

func (w *watcher) joinAt(at site) *join {
	if w.joins[at.Index] == nil {
		w.joins[at.Index] = new(join)
	}
	return w.joins[at.Index]
}

func (w *watcher) noteMerges(at site, a action, r actors.TaskRecord) {
	j := w.joinAt(at)
	j.copied += r.Copied
	if r.Chosen != nil {
		a.kind = merge
		j.settled, j.chosen = a, slices.Clone(r.Chosen)
	}
	if at.Kind == plan.Select {
		w.settle(at)
	}
}

func (w *watcher) noteLeg(e actors.EventRecord) {
	if to, answers := w.parts[part{e.To, e.Name}]; answers {
		w.settle(to)
		return
	}
	from, sends := w.parts[part{e.From, e.Name}]
	if !sends || from.Kind != plan.Contribute {
		return
	}
	owner := plan.Of(w.Plan.Executable).Joins[from.Index].Stream
	e.To = len(w.laneNames) - 1 // it is drawn as going straight to the StreamMerge actor
	c := contribution{stream: e.From, message: w.newMessage(e, w.delay(e.From, owner))}
	for i := range from.Inputs {
		c.inputs = append(c.inputs, w.read(from, from.Inputs[i:i+1]))
	}
	j := w.joinAt(from)
	j.parts = append(j.parts, c)
	w.add(e.From, action{kind: send, message: c.message})
}

func (w *watcher) settle(at site) {
	j := w.joinAt(at)
	delete(w.joins, at.Index)
	slices.SortFunc(j.parts, func(a, b contribution) int { return a.stream - b.stream })
	for _, c := range j.parts {
		w.add(at.stream, action{kind: wait, message: c.message})
	}
	if j.chosen == nil {
		return
	}
	if j.copied > 0 {
		copying := j.settled
		copying.kind, copying.lane, copying.bytes = localCopy, len(w.Plan.Streams), 2*float64(j.copied)
		w.add(at.stream, copying)
	}
	// All are read before any is written, since one's input may be where another's result goes.
	results := make([]value, len(j.chosen))
	for i, chosen := range j.chosen {
		if chosen >= 0 {
			results[i] = w.liveInput(at, j, at.Merges[i].From+chosen)
		}
	}
	for i, m := range at.Merges {
		if j.chosen[i] >= 0 {
			ready := results[i].ready + w.costs.Launch
			w.write(at, m.Value, value{ready, results[i].buffers, results[i].sources})
			w.write(at, m.Index, value{ready: ready})
			w.write(at, m.Token, value{ready: ready})
			j.settled.uses = append(j.settled.uses, results[i].buffers...)
		}
	}
	w.add(at.stream, j.settled)
}

// liveInput returns an input of a group of merges. One stream has it, and the others an empty slot in its place.
func (w *watcher) liveInput(at site, j *join, input int) value {
	v := w.read(at, at.Inputs[input:input+1])
	for _, c := range j.parts {
		sent := c.inputs[input]
		v = value{max(v.ready, sent.ready), append(v.buffers, sent.buffers...), append(v.sources, sent.sources...)}
	}
	return w.bring(v, at.stream)
}
