package driver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/remote/internal/node"
	"github.com/gerun/gerun/remote/internal/wire"
)

// member is a worker, for as long as one connection to it lasts. A worker that comes back is a new member.
type member struct {
	address string
	port    *node.Port
	wire.Welcome
	// epoch is when, by this process's clock, the worker's read zero.
	epoch time.Time

	mu     sync.Mutex
	lastID uint64
	asked  map[uint64]chan *wire.Message
}

func (f *Fleet) join(address string) (*member, error) {
	m := &member{address: address, asked: map[uint64]chan *wire.Message{}, Welcome: wire.Welcome{MessageBytes: wire.HeaderBytes}}
	var err error
	m.port, err = f.node.Connect(f.ctx, address, f.Patience, func(message *wire.Message) {
		if message.Event != nil {
			f.arrive(message)
		} else {
			m.answered(message)
		}
	})
	if err != nil {
		return nil, err
	}
	if err := m.greet(f.ctx, f.Patience); err != nil {
		m.port.Close(err)
		return nil, m.port.Err()
	}
	return m, nil
}

func (m *member) greet(ctx context.Context, patience time.Duration) error {
	answer, err := m.ask(ctx, &wire.Message{Hello: &wire.Hello{Version: wire.Version, Driver: m.port.Address(), Patience: patience}})
	if err != nil {
		return err
	}
	if answer.Welcome == nil {
		return errors.New("it is not a worker")
	}
	m.Welcome = *answer.Welcome
	// The worker reads its clock about halfway through a round trip, so the shortest of a few tells best.
	const trips = 5
	shortest := time.Duration(math.MaxInt64)
	for range trips {
		began := time.Now()
		answer, err := m.ask(ctx, &wire.Message{Clock: true})
		if err != nil {
			return err
		}
		if took := time.Since(began); took < shortest {
			shortest, m.epoch = took, began.Add(took/2-answer.Now)
		}
	}
	return nil
}

// question is a request that is ready to be sent.
type question struct {
	to      *member
	id      uint64
	encoded wire.Encoded
	answer  chan *wire.Message
}

// prepare fails for a request that the worker could not take.
func (m *member) prepare(request *wire.Message) (_ *question, err error) {
	m.mu.Lock()
	m.lastID++
	request.ID = m.lastID
	m.mu.Unlock()
	q := &question{to: m, id: request.ID, answer: make(chan *wire.Message, 1)}
	q.encoded, err = wire.Encode(request)
	if err == nil {
		err = m.checkSize(q.encoded)
	}
	return q, err
}

func (m *member) checkSize(encoded wire.Encoded) error {
	if encoded.Size() <= m.MessageBytes {
		return nil
	}
	return fmt.Errorf("worker %s: %d bytes are %w", m.address, encoded.Size(),
		&limit.Error{What: "bytes in one message", Limit: m.MessageBytes, Flag: "the worker's --max-tensor-bytes"})
}

// send must be followed by await.
func (q *question) send() {
	q.to.mu.Lock()
	q.to.asked[q.id] = q.answer
	q.to.mu.Unlock()
	q.to.port.Partner().SendEncoded(q.encoded)
	q.encoded = nil
}

// await returns the answer, even with the error that it brings.
func (q *question) await(ctx context.Context) (*wire.Message, error) {
	m := q.to
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.asked, q.id)
	}()
	select {
	case answer := <-q.answer:
		return answer, answer.Failure.Err()
	case <-m.port.Context().Done():
		// The cause is not wrapped: it may be a cancellation, and this request was not cancelled.
		return nil, fmt.Errorf("%w: %s: %s", backend.ErrLost, m.address, m.port.Err().Error())
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (m *member) ask(ctx context.Context, request *wire.Message) (*wire.Message, error) {
	q, err := m.prepare(request)
	if err != nil {
		return nil, err
	}
	q.send()
	return q.await(ctx)
}

func (m *member) answered(answer *wire.Message) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if waiting := m.asked[answer.ID]; waiting != nil {
		waiting <- answer
		delete(m.asked, answer.ID)
	}
}

// tell sends a message that has no tensor and needs no answer.
func (m *member) tell(message *wire.Message) {
	if m.alive() {
		_ = m.port.Partner().Send(message)
	}
}

func (m *member) alive() bool { return m.port.Err() == nil }
