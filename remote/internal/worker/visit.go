package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/remote/internal/node"
	"github.com/gerun/gerun/remote/internal/parts"
	"github.com/gerun/gerun/remote/internal/wire"
)

// mostSeats bounds the parts that one driver has open on a worker.
const mostSeats = 1024

// visit is one driver's use of the worker, from when it spawns a port until that closes.
type visit struct {
	*Worker
	port *node.Port

	mu    sync.Mutex
	log   *slog.Logger
	seats map[wire.Seat]*seat // nil once the visit is over
}

func (w *Worker) accept(port *node.Port) func(*wire.Message) {
	v := &visit{Worker: w, port: port, log: w.Log, seats: map[wire.Seat]*seat{}}
	w.start(func() {
		<-port.Context().Done()
		v.end()
	})
	return v.receive
}

func (v *visit) end() {
	v.mu.Lock()
	seats, log := v.seats, v.log
	v.seats = nil
	v.mu.Unlock()
	for _, s := range seats {
		s.close()
	}
	log.Info("a driver has gone", "cause", v.port.Err().Error())
}

// receive must not wait, except for the disk. A message that no driver would send ends the visit.
func (v *visit) receive(m *wire.Message) {
	var err error
	switch {
	case m.Hello != nil:
		err = v.greet(m)
	case v.port.Partner() == nil:
		err = errors.New("the first message must be a greeting")
	case m.Clock:
		v.reply(m.ID, &wire.Message{Now: time.Since(parts.Epoch)}, nil)
	case m.Close:
		v.closeSeat(m.Seat)
	default:
		err = v.passToSeat(m)
	}
	if err != nil {
		v.port.Close(err)
	}
}

func (v *visit) greet(m *wire.Message) error {
	if err := v.port.Pair(m.Hello.Driver, max(m.Hello.Patience, wire.LeastPatience)); err != nil {
		return err
	}
	if m.Hello.Version != wire.Version {
		return fmt.Errorf("the worker speaks version %d of the protocol, and the driver %d: use one release of gerun for both", wire.Version, m.Hello.Version)
	}
	v.mu.Lock()
	v.log = v.Log.With("driver", m.Hello.Driver.Node)
	v.log.Info("a driver has joined")
	v.mu.Unlock()
	spec := v.Device.Spec()
	v.reply(m.ID, &wire.Message{Welcome: &wire.Welcome{Cores: spec.Cores, Streams: spec.Streams, MessageBytes: v.messageBytes()}}, nil)
	return nil
}

// reply answers a request, with the error if there is one. The runs that the end of the visit has cancelled get
// no answer, so that the driver takes them as lost.
func (v *visit) reply(id uint64, answer *wire.Message, err error) {
	if v.port.Err() != nil || id == 0 {
		return
	}
	answer.ID, answer.Failure = id, wire.FailureOf(err)
	if err := v.port.Partner().Send(answer); err != nil {
		v.reply(id, &wire.Message{}, err)
	}
}

func (v *visit) passToSeat(m *wire.Message) error {
	s, err := v.seatFor(m)
	switch {
	case err != nil:
		v.reply(m.ID, &wire.Message{}, err)
	case s == nil && m.ID == 0: // what was on its way when the seat closed
	case s == nil:
		return fmt.Errorf("there is no seat %v", m.Seat)
	case m.Offer != nil:
		has, err := s.offer(*m.Offer)
		v.reply(m.ID, &wire.Message{Has: has}, err)
	case m.Piece:
		v.reply(m.ID, &wire.Message{}, s.fill(m.Data))
	case m.Open != nil:
		return s.open(m)
	case m.Begin != nil:
		return s.begin(m)
	case m.Event != nil:
		return s.arrive(m)
	case m.Cancel != nil:
		s.cancelRun(*m.Cancel)
	default:
		return errors.New("a message asks for nothing")
	}
	return nil
}

// seatFor returns nil if there is no such seat. The offer of a file makes one.
func (v *visit) seatFor(m *wire.Message) (*seat, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if s := v.seats[m.Seat]; s != nil || m.Offer == nil || v.seats == nil {
		return s, nil
	}
	if len(v.seats) >= mostSeats {
		return nil, fmt.Errorf("%w: a driver may have %d plans on a worker", limit.ErrExceeded, mostSeats)
	}
	s := &seat{visit: v, id: m.Seat, log: v.log, offered: folder{}, runs: map[uint64]*run{}}
	s.ctx, s.cancel = context.WithCancel(v.port.Context())
	v.seats[m.Seat] = s
	return s, nil
}

func (v *visit) closeSeat(id wire.Seat) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if s := v.seats[id]; s != nil {
		delete(v.seats, id)
		v.start(s.close)
	}
}
