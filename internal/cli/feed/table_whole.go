package feed

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/tensor"
)

// parseTable makes a source of all the rows of a table. Without a name it makes one for each input that has columns there.
func (p Parser) parseTable(name, file string, tabs bool) ([]*Source, error) {
	text, err := ReadText(file, p.Limits)
	if err != nil {
		return nil, err
	}
	table, err := openTable(bytes.NewReader(text), tabs, p.Limits.OrDefault())
	if err != nil {
		return nil, err
	}
	header, _, err := table.firstRow()
	if errors.Is(err, io.EOF) {
		return nil, errNoRows
	} else if err != nil {
		return nil, err
	}
	source := func(name string) *Source {
		s := &Source{Name: name, origin: file}
		s.read = func(want graph.Desc) (*tensor.Tensor, error) {
			return p.readColumns(text, tabs, gerun.Input{Name: s.Name, Desc: want})
		}
		return s
	}
	var sources []*Source
	for _, input := range p.Inputs {
		if name == "" && (hasColumnsFor(header, input.Name) || p.Tables.Columns[input.Name] != nil) {
			sources = append(sources, source(input.Name))
		}
	}
	if sources == nil {
		sources = append(sources, source(name))
	}
	return sources, nil
}

var errNoRows = errors.New("the table has no rows")

// readColumns joins an input's cells of every row.
func (p Parser) readColumns(text []byte, tabs bool, input gerun.Input) (*tensor.Tensor, error) {
	if input.Desc.Rank() == 0 {
		return nil, fmt.Errorf("the model takes %s, which has no rows: give the table with --rows", input.Desc)
	}
	options := p.Tables
	options.Columns = map[string][]string{}
	for _, key := range []string{"", input.Name} {
		if names := p.Tables.Columns[key]; names != nil {
			options.Columns[key] = names
		}
	}
	schema := &Schema{Inputs: []gerun.Input{input}, ID: "id", Limits: p.Limits.OrDefault()}
	var parts []*tensor.Tensor
	for r := range Table(bytes.NewReader(text), tabs, options).read(schema) {
		if r.err != nil {
			return nil, r.err
		}
		parts = append(parts, r.feeds[input.Name])
	}
	if len(parts) == 0 {
		return nil, errNoRows
	}
	return rows.Join(parts, 0)
}
