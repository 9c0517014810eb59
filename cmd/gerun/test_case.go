package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun/internal/cli/compare"
	"github.com/gerun/gerun/internal/cli/onnxsuite"
)

// describedCase is a case.json: a run of a model in any format, and what must come of it. Its paths start at its folder.
type describedCase struct {
	Model, Inputs, Signature      string
	Outputs, Targets, Init, Flags []string
	Steps                         json.RawMessage
	Expect, Variables             string
	Error                         []string
	Rtol, Atol                    float64
}

// harmlessFlag matches the flags that a case may add. It may come from anyone, so none of them reaches a file or the network.
var harmlessFlag = regexp.MustCompile(`^--(output-type|output-format|tags|carry|last|batch|batch-axis|disable-pass|threads|streams)(=|$)`)

func readCase(folder string) (*describedCase, error) {
	text, err := os.ReadFile(filepath.Join(folder, onnxsuite.CaseFile))
	if err != nil {
		return nil, err
	}
	c := &describedCase{Rtol: 1e-4, Atol: 1e-5}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), c); err != nil {
		return nil, inFile(onnxsuite.CaseFile, err)
	}
	if c.Model == "" || c.Expect == "" && c.Variables == "" && len(c.Error) == 0 {
		return nil, errors.New(`a case needs "model", and one of "expect", "variables" and "error"`)
	}
	for _, word := range c.Flags {
		if strings.HasPrefix(word, "-") && !harmlessFlag.MatchString(word) {
			return nil, fmt.Errorf("a case cannot have the flag %s", word)
		}
	}
	return c, nil
}

// runArguments are those of gerun run for the case.
func (c *describedCase) runArguments(folder string) []string {
	var args []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag+"="+value)
			}
		}
	}
	if c.Inputs != "" {
		add("--input", filepath.Join(folder, c.Inputs))
	}
	add("--output", c.Outputs...)
	add("--target", c.Targets...)
	add("--init", c.Init...)
	add("--signature", c.Signature)
	add("--steps", strings.Trim(string(c.Steps), `"`))
	return slices.Concat(args, c.Flags, []string{"--", filepath.Join(folder, c.Model)})
}

// runDescribed checks a folder that has a case.json.
func (f *testFlags) runDescribed(ctx context.Context, in invocation, folder string) error {
	c, err := readCase(folder)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "gerun-test")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	outputs, variables := filepath.Join(scratch, "outputs.npz"), filepath.Join(scratch, "variables.npz")
	args := []string{"--save=" + outputs}
	if c.Variables != "" {
		args = append(args, "--save-variables="+variables)
	}
	tolerance := compare.Tolerance{Relative: c.Rtol, Absolute: c.Atol}
	in.flags.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "rtol":
			tolerance.Relative = f.tolerance.Relative
		case "atol":
			tolerance.Absolute = f.tolerance.Absolute
		case "json", "timeout":
		default:
			args = append(args, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	run := runCommand(console{in.stdin, io.Discard, io.Discard})
	run.SilenceErrors, run.SilenceUsage = true, true
	run.SetArgs(append(args, c.runArguments(folder)...))
	if err := run.ExecuteContext(ctx); err != nil || len(c.Error) > 0 {
		return c.judgeFailure(err)
	}
	for _, pair := range [][2]string{{outputs, c.Expect}, {variables, c.Variables}} {
		if pair[1] == "" {
			continue
		}
		if err := f.compareArchives(pair[0], filepath.Join(folder, pair[1]), tolerance); err != nil {
			return inFile(pair[1], err)
		}
	}
	return nil
}

func (c *describedCase) judgeFailure(err error) error {
	if len(c.Error) == 0 {
		return err
	}
	if err == nil {
		return errors.New("the run did not fail")
	}
	for _, word := range c.Error {
		if !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(word)) {
			return fmt.Errorf("the error lacks %q: %w", word, err)
		}
	}
	return nil
}

func (f *testFlags) compareArchives(gotFile, wantFile string, tolerance compare.Tolerance) error {
	got, gotErr := readArchive(gotFile, f.limits.TensorBytes)
	want, wantErr := readArchive(wantFile, f.limits.TensorBytes)
	if err := errors.Join(gotErr, wantErr); err != nil {
		return err
	}
	if len(want) == 0 && len(got) > 0 {
		return errors.New("it has no arrays to compare with")
	}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if got[key] == nil {
			return fmt.Errorf("the run gave no %q", key)
		}
		if err := tolerance.Check(got[key], want[key]); err != nil {
			return fmt.Errorf("%q: %w", key, err)
		}
	}
	return nil
}
