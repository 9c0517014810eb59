package actors

import (
	"fmt"

	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/tensor"
)

// perform runs the task of a node, unless that is dead.
func (s *stream) perform(task *plan.Task) error {
	if task.Kind == plan.Deliver {
		return s.deliver(task)
	}
	if !s.allLive(task.Inputs) || !s.allLive(task.Needs) {
		return nil
	}
	began := s.set.now()
	switch task.Kind {
	case plan.Compute:
		if err := s.compute(task); err != nil {
			return err
		}
	case plan.Switch:
		if side, err := analysis.Truth(s.slots[task.Inputs[0]]); err != nil || side != task.Side {
			return err
		}
	case plan.Fresh:
		fresh, err := s.duplicate(s.slots[task.Inputs[0]])
		if err != nil {
			return err
		}
		s.slots[task.Outputs[0]] = fresh
	case plan.Feed:
		s.slots[task.Outputs[0]] = s.feeds[task.Index]
		if s.feeds[task.Index] == nil {
			s.forward(task)
		}
	default:
		s.forward(task)
	}
	s.leaveToken(task.Token)
	s.observe(task, began)
	return nil
}

func (s *stream) compute(task *plan.Task) error {
	inputs, outputs := s.inputs[:len(task.Inputs)], s.outputs[:len(task.Outputs)]
	for i, slot := range task.Inputs {
		inputs[i] = s.slots[slot]
	}
	err := s.runner.Run(s.set.env, task.Kernel, task.Widen, inputs, outputs, task.Spent)
	for i, slot := range task.Outputs {
		s.slots[slot], outputs[i] = outputs[i], nil
	}
	return err
}

func (s *stream) forward(task *plan.Task) {
	for i, slot := range task.Outputs {
		s.drop(s.slots[slot : slot+1]) // the Exit of a hand-built loop may be live in more than one turn
		s.slots[slot] = s.take(task, i)
	}
}

func (s *stream) deliver(task *plan.Task) error {
	s.results = make([]*tensor.Tensor, len(task.Inputs))
	for i := range task.Inputs {
		s.results[i] = s.take(task, i)
		if s.results[i] == nil {
			return fmt.Errorf("%q %w", s.set.plan.Outputs[i].Name, analysis.ErrDeadOutput)
		}
	}
	return nil
}

// activate sends the stream's inputs for a group of merges on their way. A Merge that stayed a Merge is settled here and now.
func (s *stream) activate(task *plan.Task) {
	to := s.set.mergerLane()
	if s.set.plan.Joins[task.Index].Copied {
		to = s.set.copierLane()
	}
	if task.Kind != plan.Select {
		s.set.observeLeg(s.set.observer.Sent, task.Index, s.index, to)
	}
	if s.merging == nil {
		s.merging = new(activation)
	}
	m := s.merging
	m.Run, m.Join, m.Inputs = s.run, task.Index, m.Inputs[:0]
	for i := range task.Inputs {
		m.Inputs = append(m.Inputs, s.take(task, i))
	}
	if task.Kind == plan.Select {
		began := s.set.now()
		choose(task, m)
		s.set.observeChoice(s.index, m, began)
		s.storeMerged()
		return
	}
	s.merging, s.suspended = nil, task.Kind == plan.Activate
	s.pass(m, to)
}

// storeMerged stores the results of the group of merges at hand.
func (s *stream) storeMerged() {
	m := s.merging
	task := s.set.plan.TaskOf(m.Join)
	for i, chosen := range m.Chosen {
		if chosen < 0 {
			continue
		}
		merge := &task.Merges[i]
		s.slots[merge.Value], m.Inputs[merge.From+chosen] = m.Inputs[merge.From+chosen], nil
		if merge.Index != plan.NoSlot {
			s.slots[merge.Index] = indexTensor(chosen)
		}
		s.leaveToken(merge.Token)
	}
	s.drop(m.Inputs)
	s.release(task.Release)
}

var smallIndexes = [...]*tensor.Tensor{tensor.Scalar(int32(0)), tensor.Scalar(int32(1))}

func indexTensor(index int) *tensor.Tensor {
	if index < len(smallIndexes) {
		return smallIndexes[index]
	}
	return tensor.Scalar(int32(index))
}
