package gerun

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx"
	"github.com/gerun/gerun/internal/importer/tensorflow"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/passes"
)

// Model is a model's graph, as read. It never changes, and may be compiled any number of times.
type Model struct {
	imported *importer.Model
	limits   limit.Limits
	files    runenv.Files
	origin   origin
}

// Limits bound what a model may ask for. A zero field stands for its default.
type Limits = passes.Limits

// LoadOption is a setting for reading a model.
type LoadOption func(*loadSettings)

type loadSettings struct {
	limits   limit.Limits
	choice   tensorflow.Choice
	allowed  []string
	writable []string
	custom   []importer.CustomOp
}

// WithLimits sets the limits for reading the model, and for compiling and running it.
func WithLimits(limits Limits) LoadOption {
	return func(s *loadSettings) { s.limits = limit.Limits(limits) }
}

// AllowRead lets the model's ops read the files in and below these directories, as well as those in its own folder.
// Symbolic links among its weights may lead there too. A model reads no other file.
func AllowRead(dirs ...string) LoadOption {
	return func(s *loadSettings) { s.allowed = appendAbsolute(s.allowed, dirs) }
}

// AllowWrite lets the model's savers write and read checkpoints in and below these directories. A model writes nowhere else.
func AllowWrite(dirs ...string) LoadOption {
	return func(s *loadSettings) { s.writable = appendAbsolute(s.writable, dirs) }
}

// appendAbsolute is needed since the working directory may change before a run.
func appendAbsolute(to, dirs []string) []string {
	for _, dir := range dirs {
		if absolute, err := filepath.Abs(dir); err == nil && dir != "" {
			dir = absolute
		}
		to = append(to, dir)
	}
	return to
}

// Load reads an ONNX model, a SavedModel's folder, a checkpoint's .meta file, or a GraphDef in text (.pbtxt) or binary form.
// A SavedModel's variables and assets are read later, by Compile.
func Load(file string, options ...LoadOption) (*Model, error) {
	folder, name := filepath.Dir(file), filepath.Base(file)
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		folder, name = file, "."
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, inFile(file, err)
	}
	model, err := load(os.DirFS(folder), name, runenv.Files{Folder: folder, Opened: new(runenv.Opened)}, options)
	return model, inFile(file, err)
}

// LoadFS is Load from a file system, such as an embed.FS.
func LoadFS(fsys fs.FS, file string, options ...LoadOption) (*Model, error) {
	dir, name := path.Dir(file), path.Base(file)
	if info, err := fs.Stat(fsys, file); err == nil && info.IsDir() {
		dir, name = file, "."
	}
	folder, err := fs.Sub(fsys, dir)
	if err != nil {
		return nil, inFile(file, err)
	}
	model, err := load(folder, name, runenv.Files{Model: folder, Opened: new(runenv.Opened)}, options)
	return model, inFile(file, err)
}

// LoadBytes is Load for a model that is one file: ONNX without external weights, or a GraphDef. The model keeps no reference to data.
func LoadBytes(data []byte, options ...LoadOption) (_ *Model, err error) {
	defer contain("reading the model", &err)
	s := applyLoad(options)
	if err := s.checkAllowed(); err != nil {
		return nil, err
	}
	imported, err := importData("", importer.FromBytes(data), nil, s)
	if err != nil {
		return nil, err
	}
	return &Model{imported: imported, limits: s.limits, files: runenv.Files{Allowed: s.allowed, Writable: s.writable}}, nil
}

// FromGraph returns the model of a graph built by hand. Later changes to g do not affect it.
func FromGraph(g *graph.Graph, options ...LoadOption) *Model {
	s := applyLoad(options)
	return &Model{imported: &importer.Model{Graph: g.Clone(), Format: graph.NHWC}, limits: s.limits, files: runenv.Files{Allowed: s.allowed, Writable: s.writable}}
}

func applyLoad(options []LoadOption) loadSettings {
	var s loadSettings
	for _, option := range options {
		option(&s)
	}
	s.limits = s.limits.OrDefault()
	return s
}

func (s loadSettings) checkAllowed() error {
	for _, dir := range slices.Concat(s.allowed, s.writable) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("cannot allow the model to use %q: there is no such directory", dir)
		}
	}
	return nil
}

func load(folder fs.FS, name string, files runenv.Files, options []LoadOption) (*Model, error) {
	s := applyLoad(options)
	files.Allowed, files.Writable = s.allowed, s.writable
	if err := s.checkAllowed(); err != nil {
		return nil, err
	}
	imported, err := importFile(folder, name, files.Beside(), s)
	if err != nil {
		return nil, err
	}
	return &Model{imported: imported, limits: s.limits, files: files, origin: origin{folder, name, s}}, nil
}

// importFile reads one file of the folder, or with the name "." the folder itself.
// The user chose that file, so it may be a link to anywhere. The files that the model chooses come from beside.
func importFile(folder fs.FS, name string, beside fs.FS, s loadSettings) (_ *importer.Model, err error) {
	defer contain("reading the model", &err)
	if name == "." || name == tensorflow.SavedModelFile || name == tensorflow.SavedModelTextFile {
		return tensorflow.ReadSavedModel(beside, s.choice, s.limits, s.custom...)
	}
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("a model must be a regular file, not a pipe or a device")
	}
	return importData(name, importer.Source{Reader: file, Size: info.Size()}, beside, s)
}

// importData reads a model that is one file. Its name and beside may be missing.
func importData(name string, data importer.Source, beside fs.FS, s loadSettings) (*importer.Model, error) {
	if data.Size == 0 {
		return nil, errors.New("the file is empty")
	}
	buffered := bufio.NewReader(data.Reader)
	data.Reader = buffered
	start, _ := buffered.Peek(sniffedBytes) // a shorter file is for its reader to refuse
	if err := foreignFormat(name, start); err != nil {
		return nil, err
	}
	if s.choice.Signature != "" || len(s.choice.Tags) > 0 {
		return nil, errors.New("only a SavedModel has signatures and tags, and this is not one")
	}
	switch extension := strings.ToLower(path.Ext(name)); {
	case extension == ".onnx" || isONNX(start):
		return onnx.Read(data, beside, s.limits, s.custom...)
	case extension == ".meta":
		return tensorflow.ReadMetaGraph(data, beside, strings.TrimSuffix(name, path.Ext(name)), s.limits, s.custom...)
	case extension == ".pbtxt" || name == "" && isText(start):
		return tensorflow.ReadText(data, s.limits, s.custom...)
	default:
		return tensorflow.Read(data, s.limits, s.custom...)
	}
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
