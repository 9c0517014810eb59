package gerun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/metrics"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/startup"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// Program is a compiled model. Any number of goroutines may run it at once.
type Program struct {
	main        *stage
	init        []*stage
	variants    variants
	calls       calls
	savedKeys   map[string]importer.SavedKey // by variable
	checkpoint  string                       // the prefix of the model's own, if it has one
	iterators   map[string]bool
	device      *streams.Device
	inputNames  map[string]string
	outputNames []string
	carries     []carry
	variables   map[string]graph.Desc // all of the model's
	start       *startup.State
	limits      limit.Limits
	files       runenv.Files
	classes     map[string][]string // by output
	meter       *metrics.Meter      // may be nil

	// These are set only for a program that runs on workers.
	source    *backend.Source
	stateless bool
}

// Feeds gives a run's inputs by name. They are never written, and never read once the run has returned.
type Feeds map[string]*tensor.Tensor

// Run runs the program once, in a session of its own.
func (p *Program) Run(ctx context.Context, feeds Feeds, options ...RunOption) (Results, error) {
	session := p.NewSession()
	if p.main.plan.Ends {
		defer state.CloseIterators(session.store())
	}
	return session.Run(ctx, feeds, options...)
}

// Plan returns the streams, tasks and events of a step, and with them its inputs and outputs. Do not change it.
// Where inputs have free dimensions, the first run has the step planned again for its shapes. Plan then returns that one.
func (p *Program) Plan() *streams.Plan { return cmp.Or(p.variants.plain.Load(), p.main).plan }

// Outputs describes what a run returns, in order. The plan's outputs also have the state that [CarryState] keeps.
func (p *Program) Outputs() []graph.Output {
	return slices.Clone(p.main.plan.Outputs[:len(p.outputNames)])
}

// Device returns the device that the program runs on.
func (p *Program) Device() *streams.Device { return p.device }

// Close cancels the runs under way and waits for them to end. It then releases the program's actors, files and metrics.
// Those runs, queued ones and later ones fail with ErrClosed.
func (p *Program) Close() {
	defer p.meter.Close()
	p.variants.close()
	for _, s := range append(slices.Clip(p.init), p.main) {
		if s != nil {
			s.executor.Close()
		}
	}
}

// isResolved reports whether the feeds have the names that the plans use.
func (p *Program) isResolved(feeds Feeds) bool {
	for name := range feeds {
		if input, known := p.inputNames[name]; !known || input != name {
			return false
		}
	}
	return true
}

// resolve returns the feeds under the names that the plans use, in a map of its own.
func (p *Program) resolve(feeds Feeds) (Feeds, error) {
	resolved := make(Feeds, len(feeds))
	for name, t := range feeds {
		input, known := p.inputNames[name]
		switch {
		case !known:
			inputs := slices.Compact(slices.Sorted(maps.Values(p.inputNames)))
			return nil, fmt.Errorf("%w: %q is not one of the inputs %q; to feed another tensor, compile with Inputs", ErrInput, name, inputs)
		case resolved[input] != nil:
			return nil, fmt.Errorf("%w: %q is fed under two names", ErrInput, input)
		}
		resolved[input] = t
	}
	return resolved, nil
}
