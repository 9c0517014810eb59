package dataset

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// ReadFile gives a file's contents as a string. Input: its name.
type ReadFile struct{}

func (ReadFile) Spec() graph.Spec {
	return graph.Spec{Name: "ReadFile", Inputs: 1, Outputs: 1, Effect: graph.Stateful}
}

func (ReadFile) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.String)) }

func (ReadFile) Run(c *op.Call) error {
	name := op.Value[string](c.In(0))
	contents, err := readFile(kit.EnvOf(c), name)
	if err != nil {
		return fmt.Errorf("file %q: %w", name, err)
	}
	c.Set(0, tensor.Scalar(contents))
	return nil
}

func readFile(env *runenv.Env, name string) (string, error) {
	file, err := env.Files.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if err := env.Limits.CheckTensor(int(info.Size()), 1); err != nil {
		return "", err
	}
	var contents strings.Builder
	contents.Grow(int(info.Size()))
	_, err = io.Copy(&contents, io.LimitReader(file, info.Size()))
	return contents.String(), err
}

// MatchingFiles gives the sorted names of the files that match any of its input's patterns.
type MatchingFiles struct{}

func (MatchingFiles) Spec() graph.Spec {
	return graph.Spec{Name: "MatchingFiles", Inputs: 1, Outputs: 1, Effect: graph.Stateful}
}

func (MatchingFiles) Infer([]graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(tensor.String, -1))
}

func (MatchingFiles) Run(c *op.Call) error {
	var names []string
	for _, pattern := range op.Values[string](c.In(0)) {
		matches, err := kit.EnvOf(c).Files.Glob(pattern)
		if err != nil {
			return fmt.Errorf("pattern %q: %w", pattern, err)
		}
		names = append(names, matches...)
	}
	slices.Sort(names)
	c.Set(0, tensor.Vector(names...))
	return nil
}
