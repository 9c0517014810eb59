package gerun

import (
	"context"
	"fmt"
	"slices"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/importer/startup"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/passes"
)

// Signature chooses the signature of a SavedModel whose keys name the inputs and outputs.
// The default is "serving_default", or the only one.
func Signature(name string) LoadOption { return func(s *loadSettings) { s.choice.Signature = name } }

// Tags chooses the graph of a SavedModel that has exactly these tags. The default is the only graph, or the one tagged "serve".
func Tags(tags ...string) LoadOption {
	return func(s *loadSettings) { s.choice.Tags = append(s.choice.Tags, tags...) }
}

// Settable names variables of a SavedModel that Session.SetVariables will set.
// Any other variable that the program never writes is compiled in as a constant.
func Settable(names ...string) Option {
	return func(s *settings) { s.settable = append(s.settable, names...) }
}

// startState restores the part of a SavedModel's state that the program needs, and runs the model's init op on it.
func (m *Model) startState(ctx context.Context, s *settings) (*startup.State, error) {
	if len(m.imported.Restores) == 0 && m.imported.Init == "" {
		return &startup.State{}, nil
	}
	env := runenv.NewEnv(ctx)
	env.Limits, env.Files = m.limits, m.files
	request := startup.Request{
		Model:    m.imported,
		Settable: func(name string) bool { return slices.Contains(s.settable, name) },
		Run: func(targets []string) error {
			once, err := m.compileHere(ctx, passes.Config{Targets: targets, Limits: Limits(m.limits)}, s.device, &startup.State{})
			if err == nil {
				defer once.executor.Close()
				_, err = once.executor.Run(ctx, actors.Request{State: (*actors.State)(env.Store)})
			}
			if err != nil {
				return fmt.Errorf("the model's init op: %w", err)
			}
			return nil
		},
	}
	for _, name := range slices.Concat(s.passes.Outputs, s.passes.Targets, s.init) {
		if n, err := m.imported.Graph.Find(name); err == nil { // the passes report a wrong name
			request.Roots = append(request.Roots, n)
		}
	}
	return startup.Load(env, request)
}
