package models

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// source is where one version of a model is on disk.
type source struct {
	key
	path string
	// text says that it is a folder with a tokenizer.
	text bool
	// stamp changes when any of its files does.
	stamp uint64
}

type key struct {
	name    string
	version int
}

// modelFiles are the names that a model has within its own folder. The last two are Triton's.
var modelFiles = []string{"model.onnx", "model.pb", "model.pbtxt", "model.graphdef", "model.savedmodel"}

// scan finds the models at a path: a model, or a folder of them.
func scan(path string) ([]source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	name := filepath.Base(path)
	if !info.IsDir() {
		return []source{fileSource(key{stem(name), 1}, path)}, nil
	}
	if isFolderModel(path) {
		return []source{folderSource(key{name, 1}, path)}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var sources []source
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case isDir(inner):
			sources = append(sources, scanFolder(entry.Name(), inner)...)
		case isModelFile(entry.Name()):
			sources = append(sources, fileSource(key{stem(entry.Name()), 1}, inner))
		}
	}
	paths := map[key]string{}
	for _, s := range sources {
		if other, taken := paths[s.key]; taken {
			return nil, fmt.Errorf("%s and %s would both be the model %q", other, s.path, s.name)
		}
		paths[s.key] = s.path
	}
	return sources, nil
}

// scanFolder finds the versions of a model, or else the model itself.
func scanFolder(name, dir string) (sources []source) {
	entries, _ := os.ReadDir(dir) // one that cannot be read holds no model
	for _, entry := range entries {
		if version, err := strconv.Atoi(entry.Name()); err == nil && version >= 0 && strconv.Itoa(version) == entry.Name() {
			sources = append(sources, modelIn(key{name, version}, filepath.Join(dir, entry.Name()))...)
		}
	}
	if len(sources) > 0 {
		return sources
	}
	return modelIn(key{name, 1}, dir)
}

// modelIn returns the model that a folder is or holds, if there is one.
func modelIn(k key, dir string) []source {
	if isFolderModel(dir) {
		return []source{folderSource(k, dir)}
	}
	var others []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if isModelFile(entry.Name()) {
			others = append(others, entry.Name())
		}
	}
	if len(others) > 1 {
		others = nil
	}
	for _, name := range slices.Concat(modelFiles, others) {
		if path := filepath.Join(dir, name); exists(path) {
			return []source{{key: k, path: path, stamp: stampOf(dir)}}
		}
	}
	return nil
}

func isFolderModel(dir string) bool {
	return slices.ContainsFunc([]string{"tokenizer.json", "saved_model.pb", "saved_model.pbtxt"}, func(name string) bool {
		return exists(filepath.Join(dir, name))
	})
}

func isModelFile(name string) bool {
	return name != "config.pbtxt" && !strings.HasPrefix(name, ".") &&
		slices.Contains([]string{".onnx", ".pb", ".pbtxt"}, strings.ToLower(filepath.Ext(name)))
}

func folderSource(k key, dir string) source {
	return source{key: k, path: dir, text: exists(filepath.Join(dir, "tokenizer.json")), stamp: stampOf(dir)}
}

// fileSource also watches the names under which exporters put the weights of a large model beside it.
func fileSource(k key, path string) source {
	return source{key: k, path: path, stamp: stampOf(path, path+".data", path+"_data")}
}

// stampOf hashes the names, sizes and times of files, and of those below folders.
func stampOf(paths ...string) uint64 {
	hash := fnv.New64a()
	note := func(path string) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			fmt.Fprintln(hash, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	for _, root := range paths {
		if target, err := filepath.EvalSymlinks(root); err == nil { // a link that is pointed elsewhere is a change too
			root = target
		}
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && path != root && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
			note(path)
			return nil // a file that has just gone leaves no mark, which is a change
		})
	}
	return hash.Sum64()
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
