package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/remote/internal/node"
	"github.com/gerun/gerun/remote/internal/parts"
	"github.com/gerun/gerun/remote/internal/wire"
	"github.com/gerun/gerun/streams"
)

// seat is the worker as one device of one plan. It is sent the model's files, then opened, and then given runs.
type seat struct {
	visit  *visit
	id     wire.Seat
	log    *slog.Logger
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	offered folder // nil once it is being opened
	filling *file
	*opened // nil until it is open
	runs    map[uint64]*run
	begun   uint64 // the latest run
}

// opened is what a seat runs with.
type opened struct {
	*part
	key      programKey
	executor *actors.Executor
	team     []*node.Sender // by device
}

var errOutOfTurn = errors.New("a message has come out of turn")

// offer reports whether the worker has a file already.
func (s *seat) offer(offered wire.File) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.offered == nil || s.filling != nil || s.offered[offered.Name] != nil || len(s.offered) >= mostFiles {
		return false, errOutOfTurn
	}
	f, whole, err := s.visit.files.take(offered)
	if whole {
		s.offered[offered.Name] = f
	} else {
		s.filling = f
	}
	return whole, err
}

func (s *seat) fill(piece []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.filling
	if f == nil {
		return errOutOfTurn
	}
	whole, err := s.visit.files.fill(f, piece)
	if whole {
		s.log.Info("received a file", "name", f.Name, "bytes", f.Size, "sha256", f.Hash)
		s.offered[f.Name], s.filling = f, nil
	}
	return err
}

// open compiles on a goroutine of its own, which replies.
func (s *seat) open(m *wire.Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	files := s.offered
	// The cache of programs goes by these hashes, so they must be those of the files that are read.
	listed := map[string]string{}
	for _, f := range m.Open.Program.Files {
		listed[f.Name] = f.Hash
	}
	if files == nil || s.filling != nil || !maps.EqualFunc(listed, files, func(hash string, f *file) bool { return hash == f.Hash }) {
		return errOutOfTurn
	}
	s.offered = nil
	s.visit.start(func() {
		answer := new(wire.Message)
		o, err := s.prepare(m, files)
		s.visit.files.release(slices.Collect(maps.Values(files))...)
		if err == nil {
			answer.Fingerprint = o.fingerprint
			s.settle(o)
		} else if s.ctx.Err() == nil {
			s.log.Warn("refused a model", "error", err.Error())
		}
		s.visit.reply(m.ID, answer, err)
	})
	return nil
}

func (s *seat) prepare(m *wire.Message, files folder) (_ *opened, err error) {
	w, program, o := s.visit.Worker, m.Open.Program, new(opened)
	described, err := streams.NewDevice(program.Device)
	if err != nil {
		return nil, err
	}
	if len(m.Open.Team) != described.Spec().Devices {
		return nil, fmt.Errorf("%d workers cannot be %d devices", len(m.Open.Team), described.Spec().Devices)
	}
	o.team = make([]*node.Sender, len(m.Open.Team))
	for device, address := range m.Open.Team {
		if device == s.id.Device {
			continue
		}
		if o.team[device], err = s.visit.port.Dial(address); err != nil {
			return nil, err
		}
	}
	if o.key, err = keyOf(m); err != nil {
		return nil, err
	}
	o.part, err = w.programs.take(o.key, func() (*part, error) {
		began := time.Now()
		compiled, err := w.compile(s.ctx, program, m.Named, files, s.id.Device)
		if err == nil {
			s.log.Info("compiled a model", "file", program.Recipe.File, "device", s.id.Device, "seconds", time.Since(began).Seconds())
		}
		return compiled, err
	})
	if err != nil {
		return nil, err
	}
	setup := plan.Setup{Limits: o.limits, Files: runenv.Files{Model: runenv.Sealed{FS: folder{}}}, Link: (*device.Device)(described).Link()}
	if o.executor, err = actors.New(parts.Runnable(o.plan), w.Device, func(s *plan.Setup) { *s = setup }); err != nil {
		w.programs.release(o.key)
	}
	return o, err
}

// settle opens the seat, unless it has been closed meanwhile.
func (s *seat) settle(o *opened) {
	s.mu.Lock()
	s.opened = o
	s.mu.Unlock()
	if s.ctx.Err() != nil {
		s.close()
	}
}

func (s *seat) close() {
	s.cancel()
	s.mu.Lock()
	o, files := s.opened, slices.Collect(maps.Values(s.offered))
	if s.filling != nil {
		files = append(files, s.filling)
	}
	s.opened, s.offered, s.filling = nil, nil, nil
	s.mu.Unlock()
	s.visit.files.release(files...)
	if o != nil {
		o.executor.Close()
		s.visit.programs.release(o.key)
	}
}
