package actors

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// timeSlice is how long a loop keeps its core while other streams wait for one.
const timeSlice = time.Millisecond

// stream is the Stream actor. It runs as many tasks as are ready, and then returns: it never blocks a core.
type stream struct {
	lane
	runner          runner.Runner
	inputs, outputs []*tensor.Tensor // room for one task's
	merging         activation       // lent to the other actors while away is set
	away            bool             // a reply is due, so the run cannot end yet
	stopped         uint64           // the latest run that it was told to stop
	contendedSince  time.Time
}

func newStream(l lane) *stream {
	s := &stream{lane: l, runner: runner.New(l.memory)}
	for i := range l.plan.Tasks {
		task := &l.plan.Tasks[i]
		s.inputs, s.outputs = slices.Grow(s.inputs, len(task.Inputs)), slices.Grow(s.outputs, len(task.Outputs))
	}
	return s
}

func (s *stream) Receive(ctx actor.Context) {
	defer s.supervise()
	if s.handle(ctx.Message()); !s.active {
		// Or an idle program would keep its last caller's tensors and session alive.
		s.runner.Forget()
		clear(s.inputs[:cap(s.inputs)])
	}
}

func (s *stream) handle(message any) {
	switch m := message.(type) {
	case *activation:
		s.cast.observeArrival(m, s.index)
		s.away = false
		if err := s.merged(m); err != nil {
			s.abort(err)
			return
		}
	case *resume:
		s.away = false
	case *stop:
		if s.stopped = m.Run; s.away {
			return
		}
	default:
		if !s.accept(m) || s.away {
			return
		}
	}
	if s.stopped == s.run {
		s.abort(nil)
	} else if s.active {
		s.advance()
	}
}

func (s *stream) advance() {
	tasks, env := s.plan.Tasks, s.cast.env
	for s.next < len(tasks) {
		if env.Stop.Load() {
			s.abort(nil)
			return
		}
		task := &tasks[s.next]
		s.next++
		switch task.Kind {
		case plan.Skip, plan.BeginLoop:
			if !s.allLive(task.Inputs) {
				s.release(task.Abandon)
				s.next = task.Target
			}
		case plan.EndLoop:
			if s.turnsAgain(task) {
				if s.next = task.Target; s.yield() {
					return
				}
				continue
			}
		case plan.Wait:
			if s.arrived[task.Index] != s.run {
				s.next--
				return
			}
			s.cast.observeEvent(s.cast.observer.Waited, task.Index, nil)
		case plan.Signal:
			s.signal(task)
		case plan.Activate, plan.Select:
			if s.activate(task); s.away {
				return
			}
			continue
		default:
			if err := s.perform(task); err != nil {
				s.fail(task, err)
				return
			}
		}
		s.release(task.Release)
	}
	s.finish(nil)
}

// perform runs the task of a node, unless that is dead.
func (s *stream) perform(task *plan.Task) error {
	if task.Kind == plan.Deliver {
		return s.deliver(task)
	}
	if !s.allLive(task.Inputs) || !s.allLive(task.Needs) {
		return nil
	}
	began := s.cast.now()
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
		fresh, err := duplicate(s.memory, s.slots[task.Inputs[0]])
		if err != nil {
			return err
		}
		s.slots[task.Outputs[0]] = fresh
	case plan.Feed:
		if s.slots[task.Outputs[0]] = s.feeds[task.Index]; s.feeds[task.Index] == nil {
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
	err := s.runner.Run(s.cast.env, task.Kernel, task.Widen, inputs, outputs, task.Spent)
	for i, slot := range task.Outputs {
		s.slots[slot], outputs[i] = outputs[i], nil
	}
	return err
}

func (s *stream) forward(task *plan.Task) {
	for i, slot := range task.Outputs {
		s.drop(s.slots[slot]) // the Exit of a hand-built loop may be live in more than one turn
		s.slots[slot] = s.take(task, i)
	}
}

func (s *stream) deliver(task *plan.Task) error {
	s.results = make([]*tensor.Tensor, len(task.Inputs))
	for i := range task.Inputs {
		if s.results[i] = s.take(task, i); s.results[i] == nil {
			return fmt.Errorf("%q %w", s.cast.plan.Outputs[i].Name, analysis.ErrDeadOutput)
		}
	}
	return nil
}

func (s *stream) fail(task *plan.Task, err error) {
	switch ended := errors.Is(err, op.ErrEndOfSequence); {
	case ended && s.plan.Kind == plan.FetchStream:
		s.balance++
		s.cast.send(s.cast.endOf(s.index), &endOfData{Run: s.run})
		s.abort(nil)
	case ended:
		s.abort(op.ErrEndOfSequence)
	case task.Kind == plan.Deliver:
		s.abort(err)
	default:
		s.abort(s.blame(task, err))
	}
}

func (s *stream) turnsAgain(end *plan.Task) bool {
	for _, slot := range end.Needs {
		if s.slots[slot] != nil {
			return true
		}
	}
	return false
}

// yield goes to the back of the device's queue if others have waited there for a while.
func (s *stream) yield() bool {
	switch {
	case !s.cast.cores.Contended():
		s.contendedSince = time.Time{}
	case s.contendedSince.IsZero():
		s.contendedSince = time.Now()
	case time.Since(s.contendedSince) > timeSlice:
		s.away, s.contendedSince = true, time.Time{}
		self, message := s.cast.lanes[s.index], &resume{Run: s.run}
		s.cast.jobs.Submit(func() { s.cast.send(self, message) })
	}
	return s.away
}

// activate sends a group of merges on its way. A Merge that stayed a Merge is settled here and now.
func (s *stream) activate(task *plan.Task) {
	m := &s.merging
	m.Run, m.Stream, m.Task, m.Inputs, m.Err = s.run, s.index, s.next-1, m.Inputs[:0], nil
	for i := range task.Inputs {
		m.Inputs = append(m.Inputs, s.take(task, i))
	}
	switch {
	case task.Kind == plan.Select:
		began := s.cast.now()
		choose(task, m)
		s.cast.observeChoice(s.index, m, began)
		_ = s.merged(m) // only a copy can fail
	case slices.ContainsFunc(task.Merges, func(merge plan.Merge) bool { return merge.Copied }):
		s.away = true
		s.cast.pass(m, s.index, s.cast.copierLane())
	default:
		s.away = true
		s.cast.pass(m, s.index, s.cast.mergerLane())
	}
}

// merged stores the results of a group of merges.
func (s *stream) merged(m *activation) error {
	task := &s.plan.Tasks[m.Task]
	inputs := m.Inputs
	for i := range task.Merges {
		merge := &task.Merges[i]
		if chosen := m.Chosen[i]; chosen >= 0 {
			s.slots[merge.Value], inputs[chosen] = inputs[chosen], nil
			if merge.Index != plan.NoSlot {
				s.slots[merge.Index] = indexTensor(chosen)
			}
			s.leaveToken(merge.Token)
		}
		inputs = inputs[merge.Width:]
	}
	s.drop(m.Inputs...)
	clear(m.Inputs)
	s.release(task.Release)
	return m.Err
}

var smallIndexes = [...]*tensor.Tensor{tensor.Scalar(int32(0)), tensor.Scalar(int32(1))}

func indexTensor(index int) *tensor.Tensor {
	if index < len(smallIndexes) {
		return smallIndexes[index]
	}
	return tensor.Scalar(int32(index))
}

func duplicate(cache *memory.Cache, t *tensor.Tensor) (*tensor.Tensor, error) {
	duplicate, err := cache.Alloc(t.DType(), t.Shape())
	if err != nil {
		return nil, err
	}
	return duplicate, tensor.Copy(duplicate, t)
}
