package actors

import (
	"errors"
	"slices"
	"time"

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
	// merging is the last activation that came back. It goes out again, so that a loop's turn allocates nothing.
	merging *activation
	// suspended says that the stream waits for the results of its merges, or for its next time slice.
	suspended      bool
	contendedSince time.Time
}

func newStream(l lane) *stream {
	s := &stream{lane: l, runner: runner.New(l.memory)}
	for i := range l.plan.Tasks {
		task := &l.plan.Tasks[i]
		s.inputs, s.outputs = slices.Grow(s.inputs, len(task.Inputs)), slices.Grow(s.outputs, len(task.Outputs))
	}
	return s
}

func (s *stream) receive(message any) {
	switch m := message.(type) {
	case *activation:
		s.balance--
		s.merging, s.suspended = m, false
		if s.active {
			s.set.observeLeg(s.set.observer.Received, m.Join, m.From, s.index)
			s.storeMerged()
		}
	case *resume:
		s.balance--
		s.suspended = false
	default:
		s.accept(m)
	}
	if s.active && !s.suspended {
		s.advance()
	}
	if !s.active {
		s.forget()
	}
}

// forget lets go of a run that is over. Or an idle program would keep its last caller's tensors and session alive.
func (s *stream) forget() {
	if s.merging != nil {
		s.drop(s.merging.Inputs)
	}
	s.suspended = false
	s.runner.Forget()
	clear(s.inputs[:cap(s.inputs)])
}

func (s *stream) advance() {
	tasks, env := s.plan.Tasks, s.set.env
	for s.next < len(tasks) {
		if env.Stop.Load() {
			s.abort(nil)
			return
		}
		task := &tasks[s.next]
		s.next++
		switch task.Kind {
		case plan.Skip, plan.BeginLoop:
			enters := s.allLive(task.Inputs)
			s.activateGuests(task, enters)
			if !enters {
				s.release(task.Abandon)
				s.next = task.Target
			}
		case plan.EndLoop:
			again := s.turnsAgain(task)
			s.activateGuests(task, again)
			if again {
				s.next = task.Target
				if s.hasUsedItsSlice() {
					s.yield()
					return
				}
				continue
			}
		case plan.Wait:
			if !s.arrived[task.Index] {
				s.next--
				return
			}
			s.takeEvent(task)
		case plan.Signal:
			s.signal(task)
		case plan.Activate:
			s.activate(task)
			return
		case plan.Contribute, plan.Select:
			s.activate(task)
		default:
			if err := s.perform(task); err != nil {
				s.failAt(task, err)
				return
			}
		}
		s.release(task.Release)
	}
	s.finish()
}

// activateGuests is a loop's StreamActive. It tells the loop's other streams whether a turn follows.
func (s *stream) activateGuests(task *plan.Task, turns bool) {
	for _, event := range task.Activates {
		if turns {
			s.signalToken(event, ran)
		} else {
			s.signalToken(event, nil)
		}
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

// hasUsedItsSlice reports whether others have waited for a core for a while.
func (s *stream) hasUsedItsSlice() bool {
	if !s.set.cores.Contended() {
		s.contendedSince = time.Time{}
		return false
	}
	if s.contendedSince.IsZero() {
		s.contendedSince = time.Now()
	}
	return time.Since(s.contendedSince) > timeSlice
}

// yield goes to the back of the cores' queue.
func (s *stream) yield() {
	s.suspended, s.contendedSince = true, time.Time{}
	s.balance++
	set, self, message := s.set, s.index, &resume{Run: s.run}
	set.jobs.Submit(func() { set.send(self, self, message) })
}

func (s *stream) failAt(task *plan.Task, err error) {
	switch ended := errors.Is(err, op.ErrEndOfSequence); {
	case ended && s.plan.Kind == plan.FetchStream:
		s.send(s.endStream(), &endOfData{Run: s.run})
		s.abort(nil)
	case ended:
		s.abort(op.ErrEndOfSequence)
	case task.Kind == plan.Deliver:
		s.abort(err)
	default:
		s.abort(s.nodeError(task, err))
	}
}

// endStream returns the lane of a fetch stream's EndOfSequence actor.
func (s *stream) endStream() int {
	p := s.set.plan
	at := slices.IndexFunc(p.Events, func(e plan.Event) bool { return e.From == s.index && p.Streams[e.To].Kind == plan.EndStream })
	return p.Events[at].To
}

func (s *stream) crashed(cause error) {
	if s.active && s.next > 0 && s.plan.Tasks[s.next-1].Kind == plan.Compute {
		s.abort(s.nodeError(&s.plan.Tasks[s.next-1], cause))
	} else {
		s.lane.crashed(cause)
	}
	s.forget()
}
