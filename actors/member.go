package actors

import (
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// member is the part that every actor of a set has: its address, its door to the pool, and its count of messages.
type member struct {
	set     *actorSet
	index   int
	memory  *memory.Cache
	balance int // see drained
	// The latest runs in which it has reported a failure, and has been drained.
	failedRun, drainedRun uint64
	copied                int64 // bytes, for the next record of a watched run
}

func (s *actorSet) newMember(index int) member {
	return member{set: s, index: index, memory: s.newCache()}
}

// send is for messages to other actors. Their receivers count them off again.
func (m *member) send(to int, message any) {
	m.balance++
	m.set.send(m.index, to, message)
}

// pass sends a group of merges on to the next actor of its trip.
func (m *member) pass(merges *activation, to int) {
	merges.From = m.index
	m.send(to, merges)
}

func (m *member) tellHost(message any) { m.set.send(m.index, m.set.hostLane(), message) }

func (m *member) fail(run uint64, err error) {
	if m.failedRun != run {
		m.failedRun = run
		m.tellHost(failure(run, err))
	}
}

func (m *member) answer(request *drain) {
	m.drainedRun = request.Run
	m.memory.Flush()
	m.tellHost(&drained{Run: request.Run, Balance: m.balance})
}

// drop lets go of tensors, and leaves nils in their place.
func (m *member) drop(tensors []*tensor.Tensor) {
	for i, t := range tensors {
		if t != nil {
			m.memory.Release(t)
			tensors[i] = nil
		}
	}
}

// duplicate returns a copy of t in the device's memory.
func (m *member) duplicate(t *tensor.Tensor) (*tensor.Tensor, error) {
	duplicate, err := m.memory.Alloc(t.DType(), t.Shape())
	if err != nil {
		return nil, err
	}
	return duplicate, tensor.Copy(duplicate, t)
}
