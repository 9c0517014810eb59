package actors

import (
	"context"
	"math"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/device/metrics"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner/runenv"
)

// actorSet is one of each actor that a plan needs. It serves one run at a time.
//
// An actor's address is its lane: the index of its stream, and after the streams the copier, the merger and the host.
// Actors only read the set, to find each other and the services of this process.
type actorSet struct {
	*Executor
	pids   []*actor.PID    // by lane
	meters []*metrics.Lane // by lane, if the program keeps metrics
	host   *host
	jobs   *device.Client

	// What this process lends to the current run. It is set before the first message, and not changed until the last has come.
	env       *runenv.Env
	cancel    context.CancelCauseFunc // of env
	observer  Observer
	transfers transfers
	exchange  plan.Exchange // for a plan that is one part of another
}

func (s *actorSet) copierLane() int { return len(s.plan.Streams) }
func (s *actorSet) mergerLane() int { return len(s.plan.Streams) + 1 }
func (s *actorSet) hostLane() int   { return len(s.plan.Streams) + 2 }

func (e *Executor) newActorSet() *actorSet {
	s := &actorSet{Executor: e, jobs: e.cores.NewClient()}
	s.host = newHost(s)
	// The light actors run on the goroutine of whoever sends to them, which saves a trip through the cores' queue.
	onCores, inline := actor.WithDispatcher(dispatcher{s.jobs}), actor.WithDispatcher(dispatcher{})
	direct := actor.WithMailbox(newDirectMailbox)
	for i, stream := range e.plan.Streams {
		switch {
		case stream.Far:
			s.spawn(&farStream{member: s.newMember(i)}, direct)
		case stream.Kind == plan.CopyStream:
			s.spawn(&memcpyAsync{lane: s.newLane(i)}, inline)
		case stream.Kind == plan.EndStream:
			s.spawn(&endOfSequence{lane: s.newLane(i)}, inline)
		default:
			s.spawn(newStream(s.newLane(i)), onCores)
		}
	}
	// These answer a stream that is still in its own Receive, so the answer is queued and cannot come back to them.
	s.spawn(&branchCopier{member: s.newMember(s.copierLane())}, direct)
	s.spawn(&streamMerge{member: s.newMember(s.mergerLane()), open: make([]openJoin, len(e.plan.Joins))}, direct)
	s.pids = append(s.pids, e.system.Root.Spawn(actor.PropsFromFunc(s.host.collect, direct)))
	return s
}

func (s *actorSet) spawn(b behaviour, option actor.PropsOption) {
	a := &supervised{behaviour: b}
	if s.settings.Meter != nil {
		a.meter = s.settings.Meter.Lane(s.laneNames[len(s.pids)])
		s.meters = append(s.meters, a.meter)
	}
	s.pids = append(s.pids, s.system.Root.Spawn(actor.PropsFromProducer(func() actor.Actor { return a }, option)))
}

func (s *actorSet) send(from, to int, message any) {
	if to < len(s.meters) {
		s.meters[to].Depth.Add(1)
	}
	if s.transport != nil {
		s.transport(from, to, message, func(arrived any) { s.system.Root.Send(s.pids[to], arrived) })
	} else {
		s.system.Root.Send(s.pids[to], message)
	}
}

// stopActors ends a set that is not in use.
func (s *actorSet) stopActors() {
	s.jobs.Withdraw()
	for _, pid := range s.pids {
		s.system.Root.Stop(pid)
	}
}

// dispatcher runs a mailbox on the device's cores, or with none on the sender's goroutine.
type dispatcher struct{ cores *device.Client }

func (d dispatcher) Schedule(mailbox func()) {
	if d.cores == nil {
		emptyMailbox(mailbox)
	} else {
		d.cores.Submit(func() { emptyMailbox(mailbox) })
	}
}

// Throughput keeps Proto.Actor from yielding the thread between messages. Streams yield their core themselves.
func (dispatcher) Throughput() int { return math.MaxInt }

// emptyMailbox goes on even if an actor ends the goroutine. Proto.Actor would think the mailbox busy for good.
func emptyMailbox(mailbox func()) {
	returned := false
	defer func() {
		if !returned {
			emptyMailbox(mailbox)
		}
	}()
	mailbox()
	returned = true
}
