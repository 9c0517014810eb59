package gerun

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/onnx"
	"github.com/gerun/gerun/internal/tensorflow"
	"github.com/gerun/gerun/passes"
)

// Model is a model's graph, as read. It never changes, and may be compiled any number of times.
type Model struct {
	imported *importer.Model
	limits   Limits
}

// Limits bound what a model may ask for. A zero field stands for its default.
type Limits = passes.Limits

// LoadOption is a setting for reading a model.
type LoadOption func(*loadSettings)

type loadSettings struct {
	limits Limits
}

// WithLimits sets the limits for reading the model, and for compiling and running it.
func WithLimits(limits Limits) LoadOption { return func(s *loadSettings) { s.limits = limits } }

// Load reads an ONNX model (.onnx), or a TensorFlow GraphDef in text (.pbtxt) or binary form.
func Load(file string, options ...LoadOption) (*Model, error) {
	model, err := load(os.DirFS(filepath.Dir(file)), filepath.Base(file), options)
	return model, inFile(file, err)
}

// LoadFS is Load from a file system, such as an embed.FS.
func LoadFS(fsys fs.FS, file string, options ...LoadOption) (*Model, error) {
	folder, err := fs.Sub(fsys, path.Dir(file))
	if err != nil {
		return nil, inFile(file, err)
	}
	model, err := load(folder, path.Base(file), options)
	return model, inFile(file, err)
}

// FromGraph returns the model of a graph built by hand. Later changes to g do not affect it.
func FromGraph(g *graph.Graph, options ...LoadOption) *Model {
	return &Model{imported: &importer.Model{Graph: g.Clone(), Format: graph.NHWC}, limits: applyLoad(options).limits}
}

func applyLoad(options []LoadOption) loadSettings {
	var s loadSettings
	for _, option := range options {
		option(&s)
	}
	s.limits = s.limits.OrDefault()
	return s
}

func load(folder fs.FS, name string, options []LoadOption) (*Model, error) {
	s := applyLoad(options)
	data, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, errors.New("the file is empty")
	}
	model := &Model{limits: s.limits}
	switch strings.ToLower(path.Ext(name)) {
	case ".onnx":
		model.imported, err = onnx.Read(data, folder, s.limits)
	case ".pbtxt":
		model.imported, err = tensorflow.ReadText(data, s.limits)
	default:
		model.imported, err = tensorflow.Read(data, s.limits)
	}
	if err != nil {
		return nil, err
	}
	return model, nil
}

// inFile names the model's file in an error, once.
func inFile(file string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == filepath.Base(file) {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", file, err)
}
