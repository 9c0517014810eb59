package lookup

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// What a table may take from a line of text, other than the field with an index from zero.
const (
	LineNumber = -1
	WholeLine  = -2
)

// TableFromFile fills a table with an entry for each line of a text file. Inputs: the table, the file's path.
type TableFromFile struct {
	Key, Value int // a field's index, LineNumber or WholeLine
	Delimiter  string
	Lines      int // how many to read; -1 for all
	Offset     int // the first line's number
}

func (TableFromFile) Spec() graph.Spec {
	return graph.Spec{Name: "TableFromFile", Inputs: 2, Effect: graph.SideEffect, Handles: 1}
}

func (o TableFromFile) Run(c *op.Call) error {
	path := op.Value[string](c.In(1))
	if err := o.fill(tableOf(c.In(0)), path, kit.EnvOf(c)); err != nil {
		return fmt.Errorf("file %q: %w", path, err)
	}
	return nil
}

func (o TableFromFile) fill(table *state.Table, path string, env *runenv.Env) error {
	file, err := env.Files.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines, err := o.readLines(file, env)
	if err != nil {
		return err
	}
	keys, err := o.column(lines, o.Key, table.Kind().Key)
	if err != nil {
		return err
	}
	values, err := o.column(lines, o.Value, table.Kind().Value)
	if err != nil {
		return err
	}
	return table.Import(env, keys, values)
}

func (o TableFromFile) readLines(file io.Reader, env *runenv.Env) ([]string, error) {
	var lines []string
	for reader, size := bufio.NewReader(file), 0; len(lines) != o.Lines; {
		line, err := state.TextLine(reader, len(lines)+1, env.Limits)
		if errors.Is(err, io.EOF) {
			break
		}
		size += len(line) + state.ItemOverhead
		if err := cmp.Or(err, env.Limits.CheckTotal(int64(size), "one table"), env.Stopped()); err != nil {
			return nil, err
		}
		line = strings.ReplaceAll(line, "\r", "")
		if line == "" {
			return nil, fmt.Errorf("line %d is empty", len(lines)+1)
		}
		lines = append(lines, line)
	}
	if len(lines) < o.Lines {
		return nil, fmt.Errorf("it has %d lines, but the vocabulary's size is %d", len(lines), o.Lines)
	}
	return lines, nil
}

// column takes one field from every line.
func (o TableFromFile) column(lines []string, index int, dtype tensor.DType) (*tensor.Tensor, error) {
	fields := make([]string, len(lines))
	for i, line := range lines {
		switch index {
		case LineNumber:
			fields[i] = strconv.Itoa(i + o.Offset)
		case WholeLine:
			fields[i] = line
		default:
			parts := strings.SplitN(line, o.Delimiter, index+2)
			if index < 0 || index >= len(parts) {
				return nil, fmt.Errorf("line %d has %d columns, but needs %d", i+1, len(parts), index+1)
			}
			fields[i] = parts[index]
		}
	}
	switch {
	case dtype == tensor.String:
		return tensor.Vector(fields...), nil
	case dtype.IsInteger():
		return parseColumn(fields, dtype, func(field string) (int64, error) { return strconv.ParseInt(field, 10, 8*dtype.Size()) })
	default:
		return parseColumn(fields, dtype, func(field string) (float64, error) { return strconv.ParseFloat(field, 8*dtype.Size()) })
	}
}

func parseColumn[T int64 | float64](fields []string, dtype tensor.DType, parse func(string) (T, error)) (*tensor.Tensor, error) {
	values := make([]T, len(fields))
	for i, field := range fields {
		var err error
		values[i], err = parse(strings.TrimSpace(field))
		if err != nil {
			return nil, fmt.Errorf("line %d: %q is not a valid %s", i+1, field, dtype)
		}
	}
	return tensor.Vector(values...).Convert(dtype)
}
