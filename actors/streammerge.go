package actors

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/tensor"
)

// streamMerge is the StreamMerge actor. It collects the inputs of a group of merges from the streams that run their
// branches. Once it has them all, it forwards the live input of each merge with its index, and so resumes the merges' stream.
type streamMerge struct {
	member
	open []openJoin // by join
	run  uint64     // of the latest activation
}

// openJoin is a group of merges of which some parts have come.
type openJoin struct {
	*activation // the first part, with the inputs of the others added
	parts       int
}

func (j *openJoin) add(part *activation) {
	j.parts++
	if j.activation == nil {
		j.activation = part
		return
	}
	for i, t := range part.Inputs {
		if t != nil {
			j.Inputs[i] = t
		}
	}
}

func (a *streamMerge) receive(message any) {
	switch m := message.(type) {
	case *activation:
		a.balance--
		if m.Run == a.drainedRun {
			a.drop(m.Inputs)
		} else {
			a.collect(m)
		}
	case *drain:
		for i, join := range a.open {
			if join.activation != nil {
				a.drop(join.Inputs)
			}
			a.open[i] = openJoin{}
		}
		a.answer(m)
	}
}

func (a *streamMerge) collect(part *activation) {
	set, join := a.set, &a.open[part.Join]
	a.run = part.Run
	join.add(part)
	set.observeLeg(set.observer.Received, part.Join, part.From, a.index)
	planned := &set.plan.Joins[part.Join]
	if join.parts < planned.Parts {
		return
	}
	whole, began := join.activation, set.now()
	choose(set.plan.TaskOf(whole.Join), whole)
	set.observeChoice(a.index, whole, began)
	set.observeLeg(set.observer.Sent, whole.Join, a.index, planned.Stream)
	*join = openJoin{}
	a.pass(whole, planned.Stream)
}

func (a *streamMerge) crashed(cause error) { a.fail(a.run, fmt.Errorf("StreamMerge: %w", cause)) }

func choose(task *plan.Task, m *activation) {
	m.Chosen = m.Chosen[:0]
	for i := range task.Merges {
		merge := &task.Merges[i]
		m.Chosen = append(m.Chosen, slices.IndexFunc(m.Inputs[merge.From:merge.To], isLive))
	}
}

func isLive(t *tensor.Tensor) bool { return t != nil }
