package text

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/textfile"
)

// Option is a setting for loading a model's folder.
type Option func(*folder)

// FromFS finds the folder in a file system, such as an embed.FS.
func FromFS(fsys fs.FS) Option { return func(f *folder) { f.fsys = fsys } }

// ModelFile chooses the ONNX file by its path in the folder, such as "onnx/model_q4.onnx".
// The default is model.onnx or onnx/model.onnx, or else the only one.
func ModelFile(name string) Option { return func(f *folder) { f.modelFile = filepath.ToSlash(name) } }

// LoadOptions are passed to gerun.Load. They set limits, for example.
func LoadOptions(options ...gerun.LoadOption) Option {
	return func(f *folder) { f.load = append(f.load, options...) }
}

// CompileOptions are passed to Model.Compile. They choose the device or keep metrics, for example.
func CompileOptions(options ...gerun.Option) Option {
	return func(f *folder) { f.compile = append(f.compile, options...) }
}

// folder is a model's files, with the options for loading them.
type folder struct {
	dir       string
	fsys      fs.FS // nil for the operating system's
	modelFile string
	load      []gerun.LoadOption
	compile   []gerun.Option
}

const mostFileBytes = 256 << 20

func newFolder(dir string, options []Option) *folder {
	f := &folder{dir: dir}
	for _, option := range options {
		option(f)
	}
	return f
}

func (f *folder) path(name string) string {
	if f.fsys != nil {
		return path.Join(f.dir, name)
	}
	return filepath.Join(f.dir, filepath.FromSlash(name))
}

func (f *folder) stat(name string) (fs.FileInfo, error) {
	if f.fsys != nil {
		return fs.Stat(f.fsys, f.path(name))
	}
	return os.Stat(f.path(name))
}

func (f *folder) has(name string) bool {
	_, err := f.stat(name)
	return err == nil
}

// read returns a text file as UTF-8.
func (f *folder) read(name string) ([]byte, error) {
	info, err := f.stat(name)
	if err != nil {
		return nil, err
	}
	if info.Size() > mostFileBytes {
		return nil, f.errorIn(name, fmt.Errorf("%w: it is longer than %d bytes", gerun.ErrLimit, mostFileBytes))
	}
	var content []byte
	if f.fsys != nil {
		content, err = fs.ReadFile(f.fsys, f.path(name))
	} else {
		content, err = os.ReadFile(f.path(name))
	}
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(string(content[:min(len(content), 64)]), "version https://git-lfs") {
		return nil, f.errorIn(name, errors.New("it is a Git LFS pointer: fetch the file with git lfs pull"))
	}
	content, err = textfile.Decode(content)
	return content, f.errorIn(name, err)
}

func (f *folder) errorIn(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.path(name), err)
}

// readConfig reads a JSON file over config, which stays as it is if there is no such file.
func readConfig[T any](f *folder, name string, config *T) error {
	content, err := f.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.errorIn(name, textfile.WithLine(json.Unmarshal(content, config), content))
}

// loadModel reads the ONNX file that the user chose, or else the first of the usual ones, or else the only one.
func (f *folder) loadModel(usual ...string) (*gerun.Model, error) {
	name, err := f.findModel(usual)
	if err != nil {
		return nil, err
	}
	if f.fsys != nil {
		return gerun.LoadFS(f.fsys, f.path(name), f.load...)
	}
	return gerun.Load(f.path(name), f.load...)
}

func (f *folder) findModel(usual []string) (string, error) {
	if f.modelFile != "" {
		return f.modelFile, nil
	}
	for _, name := range append(usual, "model.onnx") {
		for _, candidate := range []string{name, "onnx/" + name} {
			if fs.ValidPath(candidate) && f.has(candidate) {
				return candidate, nil
			}
		}
	}
	found := slices.Concat(f.modelsIn("."), f.modelsIn("onnx"))
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%s has no model.onnx or onnx/model.onnx: export the model to ONNX", f.dir)
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("%s has several models: choose one of %s with --model-file", f.dir, strings.Join(found, ", "))
}

// modelsIn finds none in a folder that it cannot read.
func (f *folder) modelsIn(sub string) []string {
	var entries []fs.DirEntry
	if f.fsys != nil {
		entries, _ = fs.ReadDir(f.fsys, f.path(sub))
	} else {
		entries, _ = os.ReadDir(f.path(sub))
	}
	var names []string
	for _, entry := range entries {
		if path.Ext(entry.Name()) == ".onnx" {
			names = append(names, path.Join(sub, entry.Name()))
		}
	}
	return names
}
