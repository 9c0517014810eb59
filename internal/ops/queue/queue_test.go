package queue_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/queue"
	"github.com/gerun/gerun/internal/state"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestWhatWouldWaitFailsAndLosesNothing(t *testing.T) {
	s, take := NewSession(t), queue.Dequeue{Types: []tensor.DType{tensor.Int64}}
	q := s.Do(queue.Queue{Name: "q", Kind: state.QueueKind{Capacity: 3, Components: []graph.Desc{graph.Describe(tensor.Int64)}}})
	s.Fails("fills it first", take, q)
	s.Do(queue.Enqueue{Rows: true}, q, Int64s(1, 2))
	s.Fails("at most 3", queue.Enqueue{Rows: true}, q, Int64s(3, 4))
	s.Fails("the queue holds", queue.Enqueue{}, q, Int64s(3))
	s.Fails("wait for ever", take, q, Index(3))
	s.Do(queue.Close{}, q)
	s.Fails("closed", queue.Enqueue{}, q, Index(3))
	s.Fails(op.ErrEndOfSequence.Error(), take, q, Index(3))
	s.Gives(Int64s(1, 2), take, q, Index(2))
	s.Fails(op.ErrEndOfSequence.Error(), take, q)
}
