package gerun

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer/guess"
	"github.com/gerun/gerun/passes"
)

// Inspect describes the model, even if it cannot be compiled. It heeds the options Outputs, Targets and Init.
// Where those name nothing and the model declares nothing, it guesses from the graph.
// It fails only for a name that the model lacks, or when ctx ends.
func (m *Model) Inspect(ctx context.Context, options ...Option) (_ *Summary, err error) {
	defer contain("inspecting", &err)
	chosen, file := newSettings(options), m.imported
	outputs, targets := chosen.passes.Outputs, chosen.passes.Targets
	s := &Summary{
		Tags: slices.Clone(file.Tags), Signatures: slices.Clone(file.Signatures), Signature: file.Signature,
		Inputs: []InputSummary{}, Outputs: []TensorSummary{}, Init: append([]string{}, chosen.init...), Ops: map[string]int{},
	}
	if len(outputs) == 0 {
		outputs = file.Outputs
	}
	s.Guessed = len(outputs)+len(targets) == 0 && file.NoOutputs == nil
	if s.Guessed {
		outputs = guess.Outputs(file.Graph)
	}
	var roots []*graph.Node
	for _, name := range slices.Concat(outputs, targets, s.Init) {
		n, err := file.Graph.Find(name)
		if err != nil {
			return nil, err
		}
		roots = append(roots, n)
	}
	if len(s.Init) == 0 && file.Tags == nil { // a SavedModel restores itself
		s.Init = append(s.Init, guess.Init(file.Graph, roots, slices.Collect(maps.Keys(file.Restores))...)...)
	}
	if file.Tags == nil && len(m.variables()) > 0 {
		s.TrainingTarget = guess.Train(file.Graph)
	}
	var needed []*graph.Node
	descs := make([]graph.Desc, len(outputs))
	if flat, problem := m.flatten(ctx, outputs, slices.Concat(targets, s.Init)); problem != nil {
		s.Problem, needed = problem.Error(), slices.Collect(maps.Keys(graph.Ancestors(roots...)))
	} else {
		descs, needed = flat.Sink().InputDescs(), allNodes(flat)
	}
	for i, name := range outputs {
		s.Outputs = append(s.Outputs, summarise(name, descs[i]))
	}
	s.addInputs(m.Inputs(), needed)
	s.count(file.Graph)
	s.addUnsupported(file.Graph, needed)
	return s, ctx.Err()
}

var errFarEnough = errors.New("the graph is flat and simplified")

// flatten returns what is left of the graph once functions are expanded and dead branches are gone.
func (m *Model) flatten(ctx context.Context, outputs, targets []string) (*graph.Graph, error) {
	if len(outputs)+len(targets) == 0 {
		return nil, cmp.Or(m.imported.NoOutputs, errors.New("no node looks like an output, so name outputs or targets"))
	}
	g := m.imported.Graph.Clone()
	err := passes.Run(ctx, g, passes.Config{
		Outputs: outputs, Targets: targets, Format: m.imported.Format, Limits: Limits(m.limits),
		Custom: []passes.Pass{{Name: "Stop", Run: func(*graph.Graph, *passes.Config) error { return errFarEnough }}},
	})
	if !errors.Is(err, errFarEnough) {
		return nil, err
	}
	return g, nil
}
