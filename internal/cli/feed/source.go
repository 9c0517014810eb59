// Package feed turns the files and literals that users have into the tensors that a model takes, whole or in batches.
package feed

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/importer/onnx"
	"github.com/gerun/gerun/picture"
	"github.com/gerun/gerun/tensor"
)

// Source is one input as the user gave it. It is read once the model has said what it takes.
type Source struct {
	// Name is empty until Assign if the user gave none.
	Name string
	// Desc is what the model takes. Assign sets it.
	Desc graph.Desc

	origin string // for messages
	read   func(graph.Desc) (*tensor.Tensor, error)
	// open is set for a source that can be read a few rows at a time.
	open func(graph.Desc) (rowReader, io.Closer, error)
}

// Read returns the source's tensor, of the type and shape that the model takes.
func (s *Source) Read() (*tensor.Tensor, error) {
	t, err := s.read(s.Desc)
	if err == nil {
		t, err = Fit(t, s.Desc)
	}
	return t, s.describe(err)
}

// describe names the input and its file in an error.
func (s *Source) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("input %q (%s): %w", s.Name, s.origin, err)
}

// Parser makes sources of the values of --input.
type Parser struct {
	Limits   limit.Limits
	Pictures picture.Options
	Sounds   SoundOptions
	Tables   TableOptions
	// Inputs are those that the model declares.
	Inputs []gerun.Input
	// Guessed, if set, is told how a file was read where the user left that to a default.
	Guessed func(how string)
	// Lazy leaves the arrays of an archive unread until they are needed.
	Lazy bool
}

const forms = "give a .npy, .npz, .json, .csv, .tsv, .bin, .pb or .wav file, a picture, or JSON such as [1,2.5] or '\"text\"'"

// Parse reads "[NAME=]FILE" or "[NAME=]JSON". An archive or a JSON object gives several sources.
func (p Parser) Parse(flag string) ([]*Source, error) {
	name, value := splitFlag(flag)
	if !exists(value) && (looksLikeJSON(value) || json.Valid([]byte(value))) {
		return parseJSON(name, "JSON", []byte(value))
	}
	if _, err := os.Stat(value); err != nil {
		if filepath.Ext(value) == "" {
			return nil, fmt.Errorf("--input %s: %q is neither a file nor JSON; %s", flag, value, forms)
		}
		return nil, fmt.Errorf("%s: %w", value, withoutPath(err))
	}
	if _, _, isFolder := FolderIn(flag); isFolder {
		return nil, fmt.Errorf("%s is a folder, which only gerun run takes: give one of its files", value)
	}
	sources, err := p.parseFile(&Source{Name: name, origin: value}, value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", value, err)
	}
	return sources, nil
}

// splitFlag separates the input's name, if there is one, from a value of --input.
func splitFlag(flag string) (name, value string) {
	name, value, named := strings.Cut(flag, "=")
	if !named || exists(flag) || looksLikeJSON(flag) {
		return "", flag
	}
	return name, value
}

// Files returns the files that a value of --input reads.
func Files(flag string) []string {
	_, path, isFolder := FolderIn(flag)
	if !exists(path) {
		return nil
	}
	if !isFolder {
		return []string{path}
	}
	folder, _ := ListFolder(path) // reading it reports the error
	var files []string
	for _, file := range folder.Files {
		files = append(files, folder.pathOf(file))
	}
	return files
}

func (p Parser) parseFile(s *Source, file string) ([]*Source, error) {
	switch extension := strings.ToLower(filepath.Ext(file)); extension {
	case ".npy":
		p.asNPY(s, func() (io.ReadCloser, error) { return os.Open(file) })
	case ".npz":
		return p.parseArchive(s.Name, file)
	case ".json":
		text, err := ReadText(file, p.Limits)
		if err != nil {
			return nil, err
		}
		return parseJSON(s.Name, file, text)
	case ".csv", ".tsv":
		return p.parseTable(s.Name, file, extension == ".tsv")
	case ".bin", ".raw":
		p.asRaw(s, file)
	case ".pb":
		return []*Source{s}, p.asProto(s, file)
	case ".jsonl", ".ndjson":
		return nil, errors.New("give JSON Lines with --rows")
	default:
		if !isMedia(file) {
			return nil, errors.New("its name does not tell its format; " + forms)
		}
		s.read = func(want graph.Desc) (*tensor.Tensor, error) { return p.readMedia(file, want) }
	}
	return []*Source{s}, nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func looksLikeJSON(value string) bool { return strings.IndexAny(strings.TrimSpace(value), `[{"`) == 0 }

func (s *Source) holding(t *tensor.Tensor) {
	s.read = func(graph.Desc) (*tensor.Tensor, error) { return t, nil }
}

// asProto reads one of ONNX's tensor files. Without a name it goes by the one in the file.
func (p Parser) asProto(s *Source, file string) error {
	data, err := readFile(file, p.Limits)
	if err != nil {
		return err
	}
	stored, t, err := onnx.ReadTensor(data, p.Limits)
	s.holding(t)
	if s.Name == "" {
		s.Name = stored
	}
	return err
}

// pick returns all the members of an archive or an object, or only the one that is meant for the named input.
func pick(name string, members map[string]*Source) ([]*Source, error) {
	keys := slices.Sorted(maps.Keys(members))
	var all []*Source
	for _, key := range keys {
		all = append(all, members[key])
	}
	switch {
	case name == "":
		return all, nil
	case members[name] != nil:
		return []*Source{members[name]}, nil
	case len(all) == 1:
		all[0].Name = name
		return all, nil
	default:
		return nil, fmt.Errorf("it holds %q, and not %q", keys, name)
	}
}
