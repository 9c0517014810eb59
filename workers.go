package gerun

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"slices"

	"github.com/gerun/gerun/actors"
	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/internal/base/ahead"
	"github.com/gerun/gerun/tensor"
)

// This file is what a program does differently on a device from package remote.

// origin is where a model was read from, and how.
type origin struct {
	folder  fs.FS // nil if it came from no file
	file    string
	choices loadSettings
}

// modelFiles opens the model's own file, which may be a link to anywhere, and those that it may read.
type modelFiles struct {
	origin
	others fs.FS
}

func (f modelFiles) Open(name string) (fs.File, error) {
	if name == f.file {
		return f.folder.Open(name)
	}
	return f.others.Open(name)
}

// source says how a worker can make the graph that these settings give. It must follow the reading of the model's variables.
func (m *Model) source(s *settings) *backend.Source {
	config, loaded := &s.passes, &m.origin.choices
	source := &backend.Source{
		Recipe: backend.Recipe{
			File: m.origin.file, Signature: loaded.choice.Signature, Tags: loaded.choice.Tags, Limits: m.limits,
			Outputs: config.Outputs, Targets: config.Targets, Inputs: config.Inputs, Init: s.init, Settable: slices.Sorted(slices.Values(s.settable)),
			Shapes: config.Shapes, OutputTypes: config.OutputTypes, OutputFormats: config.OutputFormats,
			Pins: config.Pins, Cuts: config.Cuts, Disabled: config.Disabled,
		},
		Bound: config.Bound, Files: modelFiles{m.origin, m.files.FS()}, Names: m.files.Opened.Names(),
	}
	if m.origin.file != "." && !slices.Contains(source.Names, m.origin.file) {
		source.Names = append(source.Names, m.origin.file)
	}
	switch {
	case m.origin.folder == nil:
		source.Obstacle = errors.New("workers are sent a model's files, so it must come from Load or LoadFS")
	case len(loaded.custom) > 0 || len(config.Custom) > 0:
		source.Obstacle = errors.New("workers cannot run custom ops or passes")
	case config.KeepValues:
		source.Obstacle = errors.New("workers do not send back the values of single nodes")
	}
	return source
}

// mostLosses keeps a batch that ends every worker which it is given, as by using up its memory, from ending them all.
const mostLosses = 5

// runAgain repeats a step for as long as its workers are lost, if that cannot be noticed.
func (s *Session) runAgain(ctx context.Context, request actors.Request, batch Feeds, lost error) ([]*tensor.Tensor, error) {
	if !s.program.stateless {
		return nil, fmt.Errorf("the step is not run again, since it changes variables, reads a dataset or draws random numbers: %w", lost)
	}
	for range mostLosses - 1 {
		main, err := s.stageFor(ctx, request.Feeds, batch)
		if err != nil {
			return nil, err
		}
		outputs, err := main.executor.Run(ctx, request)
		if lost = err; !errors.Is(err, backend.ErrLost) {
			return outputs, err
		}
	}
	return nil, fmt.Errorf("gave up on the step after %d tries: %w", mostLosses, lost)
}

// width is how many of Map's batches run at once.
func (p *Program) width(settings *runSettings) int {
	if !p.stateless || len(p.carries) > 0 || settings.into != nil {
		return 1
	}
	return backend.WidthOf(p.device)
}

// mapSideBySide is Map for steps that do not depend on each other. Each runs in a clone of the session.
func (s *Session) mapSideBySide(ctx context.Context, whole Feeds, batches iter.Seq2[Feeds, error], width int, options []RunOption) iter.Seq2[Results, error] {
	initialised := func(yield func(Feeds, error) bool) {
		for batch, err := range copied(batches) {
			if err == nil && len(s.program.init) > 0 {
				feeds := maps.Clone(batch)
				maps.Copy(feeds, whole)
				err = s.Initialise(ctx, feeds)
			}
			if !yield(batch, err) {
				return
			}
		}
	}
	return ahead.Map(ctx, initialised, width, func(ctx context.Context, batch Feeds) (Results, error) {
		clone, err := s.Clone()
		if err != nil {
			return Results{}, err
		}
		return clone.runBatch(ctx, whole, batch, options)
	})
}
