package models

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/serve/internal/batch"
	"github.com/gerun/gerun/serve/internal/status"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
	"github.com/gerun/gerun/text"
)

// Model is one version of a model, ready to run. It takes tensors, or embeds texts, or generates them.
type Model struct {
	Name, Platform string
	// Program is nil for a model that takes text.
	Program *gerun.Program

	version   int
	loaded    time.Time
	users     atomic.Int64
	close     func()
	tensors   *batch.Queue[gerun.Feeds, []*tensor.Tensor]
	texts     *batch.Queue[[]string, []text.Embedding]
	generator *text.Generator
	// generating holds a value for each text that is being generated.
	generating chan struct{}
}

// Version is the model's, in decimal.
func (m *Model) Version() string { return strconv.Itoa(m.version) }

// Release ends a use of the model. It closes after its last.
func (m *Model) Release() {
	if m.users.Add(-1) == 0 {
		m.close()
	}
}

func load(ctx context.Context, s source, config Config) (*Model, error) {
	m := &Model{Name: s.name, version: s.version, loaded: time.Now()}
	m.users.Store(1) // the repository's
	loadOptions, options := config.Options(s.name)
	options = append(slices.Clip(options), gerun.Metrics(config.Registerer, strings.ToValidUTF8(s.name, "\uFFFD")))
	queue := batch.Config{
		Workers: config.Workers, MostRows: config.MostRows, Log: config.Log.With("model", s.name),
		Ran: func(requests int) { config.Ran(s.name, requests) },
	}
	if s.text {
		return m, m.loadText(ctx, s.path, queue, text.LoadOptions(loadOptions...), text.CompileOptions(options...))
	}
	model, err := gerun.Load(s.path, loadOptions...)
	if err != nil {
		return nil, err
	}
	program, err := model.Compile(ctx, options...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	if node := fileReaderIn(program.Plan()); node != nil {
		program.Close()
		return nil, fmt.Errorf("%s: node %q (%s) could be made to read a file by a request's text, so the model is not served", s.path, node.Name, node.Op)
	}
	m.Program, m.close, m.Platform = program, program.Close, platformOf(s.path)
	m.tensors = batch.NewQueue(newTensorWork(program), queue)
	return m, nil
}

func (m *Model) loadText(ctx context.Context, dir string, queue batch.Config, options ...text.Option) error {
	m.Platform = "onnx_onnxv1"
	if exists(filepath.Join(dir, "modules.json")) {
		embedder, err := text.LoadEmbedder(ctx, dir, options...)
		if err != nil {
			return err
		}
		m.texts, m.close = batch.NewQueue(textWork{embedder}, queue), embedder.Close
		return nil
	}
	generator, err := text.LoadGenerator(ctx, dir, options...)
	if err != nil {
		return err
	}
	// Each has a cache of its own, so this bounds their memory.
	const textsPerWorker = 4
	m.generator, m.generating, m.close = generator, make(chan struct{}, textsPerWorker*queue.Workers), generator.Close
	return nil
}

// platformOf names a format as the protocol does.
func platformOf(path string) string {
	switch {
	case isDir(path):
		return "tensorflow_savedmodel"
	case strings.EqualFold(filepath.Ext(path), ".onnx"):
		return "onnx_onnxv1"
	default:
		return "tensorflow_graphdef"
	}
}

// fileReaderIn returns a node of a step that opens files by name, or nil. A request could choose that name, if only through numbers.
func fileReaderIn(p *streams.Plan) *streams.Node {
	if len(p.Inputs) == 0 {
		return nil
	}
	for _, stream := range p.Streams {
		for _, task := range stream.Tasks {
			// A dataset may read files, and so may its functions.
			if task.Node != nil && slices.Contains([]string{"ReadFile", "MatchingFiles", "TableFromFile", "Dataset", "Restore"}, task.Node.Op) {
				return task.Node
			}
		}
	}
	return nil
}

// Outputs are those of the program that a run returns, without the state that it carries.
func (m *Model) Outputs() []graph.Output { return m.Program.Outputs() }

// Infer runs the model on tensors, and returns its outputs in the order of Outputs.
func (m *Model) Infer(ctx context.Context, feeds gerun.Feeds) ([]*tensor.Tensor, error) {
	return m.tensors.Do(ctx, feeds)
}

// Embed returns an embedding for each text.
func (m *Model) Embed(ctx context.Context, texts []string) ([]text.Embedding, error) {
	if m.texts == nil {
		return nil, status.Invalid("model %q does not make embeddings", m.Name)
	}
	return m.texts.Do(ctx, texts)
}

// Generate calls yield with each part of a continuation, until that returns an error.
func (m *Model) Generate(ctx context.Context, request text.Request, yield func(text.Completion) error) error {
	if m.generator == nil {
		return status.Invalid("model %q does not generate text", m.Name)
	}
	select {
	case m.generating <- struct{}{}:
		defer func() { <-m.generating }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for part, err := range m.generator.Stream(ctx, request) {
		if err != nil {
			return err
		}
		if err := yield(part); err != nil {
			return err
		}
	}
	return nil
}
