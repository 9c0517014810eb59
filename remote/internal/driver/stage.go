package driver

import (
	"context"
	"fmt"
	"sync"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/remote/internal/parts"
	"github.com/gerun/gerun/remote/internal/wire"
	"github.com/gerun/gerun/streams"
)

// planner is the backend of a device on the fleet.
type planner struct {
	*Fleet
	described *streams.Device
}

// stage runs one plan. The driver is its host, and a team of workers its devices. Workers hear of it at its first run.
type stage struct {
	fleet   *Fleet
	source  *backend.Source
	program wire.Program // without its files
	files   func() ([]wire.File, error)

	outline *streams.Plan
	plan    *plan.Plan
	host    *actors.Executor
	devices []needs
	watch   observation

	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.RWMutex
	roster
}

// needs is what one device is sent for a run.
type needs struct {
	inputs []string
	state  parts.State
}

func (p planner) Stage(ctx context.Context, job backend.Job) (*streams.Plan, backend.Runner, error) {
	if job.Source.Obstacle != nil {
		return nil, nil, job.Source.Obstacle
	}
	g, err := backend.Adapt(job.Graph, job.Usage)
	if err != nil {
		return nil, nil, err
	}
	s := &stage{
		fleet: p.Fleet, source: job.Source, program: wire.Program{Recipe: job.Source.Recipe, Usage: job.Usage, Device: p.described.Spec()},
		files:  sync.OnceValues(func() ([]wire.File, error) { return describeFiles(job.Source) }),
		roster: roster{turn: make(chan struct{}, 1), refusals: map[*member]error{}},
	}
	if s.outline, err = parts.Outline(ctx, g, p.described); err != nil {
		return nil, nil, err
	}
	s.plan = plan.Of(s.outline.Executable)
	if err := s.findNeeds(); err != nil {
		return nil, nil, fmt.Errorf("cannot run on workers: %w", err)
	}
	// The host's streams do little, and must never wait for a turn: the fleet's room bounds the runs.
	here, err := streams.NewDevice(streams.DeviceSpec{NoSpin: true, ConcurrentRuns: 1 << 20})
	if err != nil {
		return nil, nil, err
	}
	if s.host, err = actors.New(parts.Runnable(s.plan.Only(plan.HostPart)), here, func(setup *plan.Setup) { *setup = job.Setup }); err != nil {
		return nil, nil, err
	}
	s.ctx, s.cancel = context.WithCancelCause(p.ctx)
	return s.outline, s, nil
}

func (s *stage) findNeeds() (err error) {
	s.devices = make([]needs, s.program.Device.Devices)
	for device := range s.devices {
		n := &s.devices[device]
		for i, read := range s.plan.Only(device).ReadInputs() {
			if read {
				n.inputs = append(n.inputs, s.plan.Inputs[i].Name)
			}
		}
		if n.state, err = parts.StateOf(s.plan, device); err != nil {
			return err
		}
	}
	return nil
}

// Close cancels the runs under way, waits for them, and has the workers let go of the plan.
func (s *stage) Close() {
	s.cancel(device.ErrClosed)
	s.running.Lock()
	defer s.running.Unlock()
	s.host.Close()
	s.fleet.mu.Lock()
	defer s.fleet.mu.Unlock()
	for _, t := range s.teams {
		t.disband()
	}
	s.teams = nil
}
