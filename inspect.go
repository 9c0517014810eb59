package gerun

import (
	"context"
	"slices"

	"github.com/gerun/gerun/internal/inspect"
)

// Summary says what a model holds and what it takes to run it. Its JSON form is that of gerun inspect --json.
type Summary = inspect.Summary

// Inspect describes the model, even if it cannot be compiled. It heeds the options Outputs, Targets and Init.
// Where those name nothing and the model declares nothing, it guesses from the graph.
func (m *Model) Inspect(ctx context.Context, options ...Option) (_ *Summary, err error) {
	defer contain("inspecting", &err)
	s := newSettings(options)
	return inspect.Describe(ctx, inspect.Request{
		Model: m.imported, Inputs: m.Inputs(), Limits: Limits(m.limits),
		Outputs: slices.Clone(s.passes.Outputs), Targets: s.passes.Targets, Init: s.init,
	})
}
