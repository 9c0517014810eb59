// Package onnxsuite runs folders in ONNX's test layout: a model, and test_data_set_N folders of input_N.pb and output_N.pb.
package onnxsuite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/cli/compare"
	"github.com/gerun/gerun/internal/importer/onnx"
	"github.com/gerun/gerun/tensor"
)

// Find returns the case folders at or below root. It is an error if there are none.
func Find(root string) ([]string, error) {
	var folders []string
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type().IsRegular() {
			return err
		}
		folder := filepath.Join(root, name)
		if Described(folder) || len(matching(folder, "*.onnx")) > 0 || len(matching(folder, dataSets)) > 0 {
			folders = append(folders, folder)
			if entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
	if err == nil && len(folders) == 0 {
		err = errors.New("no folder here holds a model.onnx or a " + CaseFile)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root, err)
	}
	return folders, nil
}

// CaseFile describes a case in place of ONNX's layout.
const CaseFile = "case.json"

// Described reports whether a folder has such a file, and no data sets.
func Described(folder string) bool {
	return len(matching(folder, CaseFile)) > 0 && len(matching(folder, dataSets)) == 0
}

const dataSets = "test_data_set_*"

// matching lists names in a folder, whose own name is not taken for a pattern.
func matching(folder, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(folder), pattern) // which fails only on a malformed pattern
	return names
}

// DefaultTolerance is that of ONNX's own test runner.
var DefaultTolerance = compare.Tolerance{Relative: 1e-3, Absolute: 1e-7}

// Runner holds the settings for running cases.
type Runner struct {
	Tolerance compare.Tolerance
	Limits    limit.Limits
	Options   []gerun.Option
}

// Run compiles a folder's model once and checks it on each data set. The error says what went wrong first.
func (r Runner) Run(ctx context.Context, folder string) error {
	file, sets := filepath.Join(folder, "model.onnx"), matching(folder, dataSets)
	if models := matching(folder, "*.onnx"); len(models) == 1 {
		file = filepath.Join(folder, models[0]) // the model zoo names it after the model
	}
	if len(sets) == 0 {
		return errors.New("there is no test_data_set_N folder")
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	inputs, outputs, err := onnx.Signature(data, r.Limits)
	if err != nil {
		return err
	}
	model, err := gerun.Load(file, gerun.WithLimits(gerun.Limits(r.Limits)))
	if err != nil {
		return err
	}
	program, err := model.Compile(ctx, r.Options...)
	if err != nil {
		return err
	}
	defer program.Close()
	for _, set := range sets {
		if err := r.check(ctx, program, filepath.Join(folder, set), inputs, outputs); err != nil {
			return fmt.Errorf("%s: %w", set, err)
		}
	}
	return nil
}

func (r Runner) check(ctx context.Context, program *gerun.Program, set string, inputs, outputs []string) error {
	feeds, err := r.read(set, "input", inputs)
	if err != nil {
		return err
	}
	want, err := r.read(set, "output", outputs)
	if err != nil {
		return err
	}
	got, err := program.Run(ctx, feeds)
	if err != nil {
		return err
	}
	for _, name := range outputs {
		if err := r.Tolerance.Check(got.Get(name), want[name]); err != nil {
			return fmt.Errorf("output %q: %w", name, err)
		}
	}
	return nil
}

// read returns a tensor for each name. The files go by the names in them if those are the model's, and else by their numbers.
func (r Runner) read(set, kind string, names []string) (map[string]*tensor.Tensor, error) {
	if files := matching(set, kind+"_*.pb"); len(files) != len(names) {
		return nil, fmt.Errorf("there are %d %s files, but the model has %d %[2]ss", len(files), kind, len(names))
	}
	byName, byNumber := map[string]*tensor.Tensor{}, map[string]*tensor.Tensor{}
	for i, name := range names {
		file := fmt.Sprintf("%s_%d.pb", kind, i)
		data, err := os.ReadFile(filepath.Join(set, file))
		if err != nil {
			return nil, err
		}
		stored, t, err := onnx.ReadTensor(data, r.Limits)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		byNumber[name] = t
		if slices.Contains(names, stored) {
			byName[stored] = t
		}
	}
	if len(byName) == len(names) {
		return byName, nil
	}
	return byNumber, nil
}
