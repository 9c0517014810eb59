package gerun

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/internal/importer/startup"
	"github.com/gerun/gerun/internal/importer/tensorflow"
	"github.com/gerun/gerun/internal/ops/dataset"
	"github.com/gerun/gerun/internal/ops/variable"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/passes"
	"github.com/gerun/gerun/streams"
)

var defaultDevice = sync.OnceValues(func() (*streams.Device, error) { return streams.NewDevice(streams.DeviceSpec{}) })

// Compile runs the passes on a copy of the model's graph, and plans it for a device. The program must be closed.
func (m *Model) Compile(ctx context.Context, options ...Option) (*Program, error) {
	s := newSettings(options)
	if err := m.complete(s); err != nil {
		return nil, err
	}
	p := &Program{device: s.device, inputNames: m.inputNames(s), variables: m.variables(), limits: m.limits}
	p.iterators, p.checkpoint = m.iterators(), m.imported.Checkpoint
	p.files, p.classes = m.files, m.imported.Classes
	err := p.build(ctx, m, s)
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// complete fills in what the options leave to the model.
func (m *Model) complete(s *settings) (err error) {
	config := &s.passes
	config.Format, config.Limits = m.imported.Format, Limits(m.limits)
	if len(config.Outputs) == 0 {
		config.Outputs = m.imported.Outputs
	}
	if err := s.addStates(m.imported.Outputs); err != nil {
		return err
	}
	if len(config.Outputs)+len(config.Targets) == 0 && m.imported.NoOutputs != nil {
		return m.imported.NoOutputs
	}
	named := map[graph.Port]bool{}
	for _, name := range slices.AppendSeq(slices.Clone(config.Inputs), maps.Keys(config.Bound)) {
		if port, err := analysis.FindInput(m.imported.Graph, name); err == nil {
			named[port] = true
		}
	}
	for _, name := range m.imported.Inputs {
		if port, err := analysis.FindInput(m.imported.Graph, name); err == nil && !named[port] {
			config.Inputs, named[port] = append(config.Inputs, name), true
		}
	}
	if s.device == nil {
		s.device, err = defaultDevice()
	}
	return err
}

// inputNames maps each way to spell an input to the name that the plans know it by.
func (m *Model) inputNames(s *settings) map[string]string {
	g := m.imported.Graph
	byPort := map[graph.Port]string{}
	for _, n := range graph.NodesOf[graph.Input](g) {
		if len(n.Inputs()) == 0 || len(s.passes.Inputs) == 0 {
			byPort[n.Out(0)] = n.Op.(graph.Input).Name
		}
	}
	for _, name := range s.passes.Inputs {
		if port, err := analysis.FindInput(g, name); err == nil {
			byPort[port] = name
		}
	}
	for name := range s.passes.Bound {
		if port, err := analysis.FindInput(g, name); err == nil {
			delete(byPort, port)
		}
	}
	names := map[string]string{}
	for port, name := range byPort {
		names[port.String()], names[fmt.Sprintf("%s:%d", port.Node.Name(), port.Index)] = name, name
	}
	for _, name := range byPort {
		names[name] = name
	}
	return names
}

func (m *Model) variables() map[string]graph.Desc {
	variables := map[string]graph.Desc{}
	for _, g := range m.imported.Graph.WithFunctions() {
		for _, n := range graph.NodesOf[variable.Variable](g) {
			variable := n.Op.(variable.Variable)
			variables[variable.Name] = variable.Desc
		}
	}
	return variables
}

func (m *Model) iterators() map[string]bool {
	names := map[string]bool{}
	for _, g := range m.imported.Graph.WithFunctions() {
		for _, n := range graph.NodesOf[dataset.Iterator](g) {
			names[n.Op.(dataset.Iterator).Name] = true
		}
	}
	return names
}

func (p *Program) build(ctx context.Context, m *Model, s *settings) (err error) {
	defer contain("compiling", &err)
	if len(p.variables) > 0 {
		p.savedKeys = tensorflow.SavedKeys(m.imported.Graph, m.limits)
	}
	p.start, err = m.startState(ctx, s)
	if err != nil {
		return err
	}
	p.meter, err = s.newMeter()
	if err != nil {
		return err
	}
	for _, node := range s.init {
		config := passes.Config{
			Targets: []string{node}, Inputs: s.passes.Inputs, Bound: s.passes.Bound,
			Limits: s.passes.Limits, Disabled: s.passes.Disabled, Custom: s.passes.Custom,
		}
		stage, err := m.compileHere(ctx, config, s.device, p.start)
		if err != nil {
			return fmt.Errorf("init: %w", err)
		}
		p.init = append(p.init, stage)
	}
	if backend.Of(s.device) != nil {
		p.source = m.source(s)
	}
	setup := plan.Setup{Limits: m.limits, Files: m.files, Meter: p.meter}
	// This is the last use of m. If the caller has no other, each weight is freed as soon as it is packed.
	g, err := m.lower(ctx, s.passes, p.start)
	if err != nil {
		return err
	}
	caches := growingCaches(g)
	p.main, err = p.planStep(ctx, g, nil, setup)
	if err != nil {
		return err
	}
	if p.source != nil {
		p.stateless = backend.Stateless(p.main.plan, g)
	} else {
		p.main.caches = caches
	}
	p.keepGraph(g)
	for _, output := range p.main.plan.Outputs {
		p.outputNames = append(p.outputNames, output.Name)
	}
	return p.planCarries(s)
}

// stage is one plan, ready to run.
type stage struct {
	plan     *streams.Plan
	executor backend.Runner
	setup    plan.Setup
	caches   map[string]int // see growingCaches
}

// lower returns a copy of the model's graph that has been through the passes.
func (m *Model) lower(ctx context.Context, config passes.Config, start *startup.State) (*graph.Graph, error) {
	g := m.imported.Graph.Clone()
	start.Freeze(g)
	if config.Observe != nil {
		if err := config.Observe(importPass, g, 0); err != nil {
			return nil, err
		}
	}
	return g, passes.Run(ctx, g, config)
}

// compileHere returns the stage of an init node, which runs in this process whatever the device.
func (m *Model) compileHere(ctx context.Context, config passes.Config, device *streams.Device, start *startup.State) (*stage, error) {
	g, err := m.lower(ctx, config, start)
	if err != nil {
		return nil, err
	}
	return newStage(ctx, g, device, plan.Setup{Limits: m.limits, Files: m.files})
}

// planStep returns a stage for the program's step. With a usage, it plans a copy of g that is fitted to that.
func (p *Program) planStep(ctx context.Context, g *graph.Graph, usage *passes.Usage, setup plan.Setup) (*stage, error) {
	if p.source != nil {
		built, runner, err := backend.Of(p.device).Stage(ctx, backend.Job{Graph: g, Usage: usage, Setup: setup, Source: p.source})
		if err != nil {
			return nil, err
		}
		return &stage{plan: built, executor: runner, setup: setup}, nil
	}
	if usage != nil {
		var err error
		if g, err = backend.Adapt(g, usage); err != nil {
			return nil, err
		}
	}
	return newStage(ctx, g, p.device, setup)
}

func newStage(ctx context.Context, g *graph.Graph, device *streams.Device, setup plan.Setup) (*stage, error) {
	built, err := streams.Build(ctx, g, device)
	if err != nil {
		return nil, err
	}
	executor, err := actors.New(built, device, func(s *plan.Setup) { *s = setup })
	if err != nil {
		return nil, err
	}
	return &stage{plan: built, executor: executor, setup: setup}, nil
}
