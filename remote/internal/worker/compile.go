package worker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/plan"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/remote/internal/parts"
	"github.com/gerun/gerun/remote/internal/wire"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// part is one device's share of a plan, with no weights but its own.
type part struct {
	plan        *plan.Plan
	fingerprint string
	state       parts.State
	limits      limit.Limits
}

// compile takes the model through the same steps as the driver did.
func (w *Worker) compile(ctx context.Context, program wire.Program, bound map[string]*tensor.Tensor, files fs.FS, device int) (*part, error) {
	recipe, asked := program.Recipe, program.Recipe.Limits.OrDefault()
	p := &planner{program: program, device: device}
	p.limits = limit.Limits{
		TensorBytes: min(asked.TensorBytes, w.Limits.TensorBytes), Nodes: min(asked.Nodes, w.Limits.Nodes), Nesting: min(asked.Nesting, w.Limits.Nesting),
	}
	model, err := gerun.LoadFS(runenv.Sealed{FS: files}, recipe.File, gerun.WithLimits(gerun.Limits(p.limits)), gerun.Signature(recipe.Signature), gerun.Tags(recipe.Tags...))
	if err != nil {
		return nil, err
	}
	// A SavedModel's init op runs on this device, so it has the worker's bounds.
	on, err := streams.NewDevice(w.Device.Spec())
	if err != nil {
		return nil, err
	}
	backend.Attach(on, p)
	compiled, err := model.Compile(ctx, append(optionsOf(recipe, bound), gerun.On(on))...)
	if err != nil {
		return nil, err
	}
	compiled.Close()
	return new(p.part), nil
}

func optionsOf(r backend.Recipe, bound map[string]*tensor.Tensor) []gerun.Option {
	options := []gerun.Option{
		gerun.Outputs(r.Outputs...), gerun.Targets(r.Targets...), gerun.Inputs(r.Inputs...), gerun.Init(r.Init...),
		gerun.Settable(r.Settable...), gerun.CutAt(r.Cuts...), gerun.DisablePasses(r.Disabled...),
	}
	for name, shape := range r.Shapes {
		options = append(options, gerun.InputShape(name, shape...))
	}
	for name, dtype := range r.OutputTypes {
		options = append(options, gerun.OutputType(name, dtype))
	}
	for name, format := range r.OutputFormats {
		options = append(options, gerun.OutputFormat(name, format))
	}
	for name, value := range bound {
		options = append(options, gerun.Bind(name, value))
	}
	for _, pin := range r.Pins {
		options = append(options, gerun.Pin(pin.Pattern, pin.Stream))
	}
	return options
}

// planner is the backend that takes the graph from Compile. It makes a part, and leaves the program with nothing to run.
type planner struct {
	program wire.Program
	device  int
	part
}

func (p *planner) Stage(ctx context.Context, job backend.Job) (*streams.Plan, backend.Runner, error) {
	on, err := streams.NewDevice(p.program.Device)
	if err != nil {
		return nil, nil, err
	}
	g, err := backend.Adapt(job.Graph, p.program.Usage)
	if err != nil {
		return nil, nil, err
	}
	devices := on.Spec().Devices
	if p.device < 0 || p.device >= devices {
		return nil, nil, fmt.Errorf("there is no device %d", p.device)
	}
	if devices > 1 {
		outline, err := parts.Outline(ctx, g, on)
		if err != nil {
			return nil, nil, err
		}
		own := nodesOf(plan.Of(outline.Executable), p.device)
		ctx = plan.PackingOnly(ctx, func(node string) bool { return own[node] })
	}
	built, err := streams.Build(ctx, g, on)
	if err != nil {
		return nil, nil, err
	}
	p.plan = plan.Of(built.Executable).Only(p.device)
	p.fingerprint = parts.Fingerprint(p.plan)
	p.state, err = parts.StateOf(p.plan, p.device)
	return built, idle{}, err
}

func (*planner) Width() int { return 1 }

func nodesOf(p *plan.Plan, device int) map[string]bool {
	names := map[string]bool{}
	for _, s := range p.Streams {
		for _, task := range s.Tasks {
			if s.Part() == device && task.Kind == plan.Compute {
				names[task.Node.Name] = true
			}
		}
	}
	return names
}

type idle struct{}

func (idle) Run(context.Context, actors.Request) ([]*tensor.Tensor, error) {
	return nil, errors.ErrUnsupported
}

func (idle) Close() {}
