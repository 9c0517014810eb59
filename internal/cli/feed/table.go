package feed

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/base/textfile"
)

// TableOptions say how to read CSV and TSV where the file itself does not tell.
type TableOptions struct {
	// Columns names those of an input, in order. The key "" stands for the only input.
	Columns map[string][]string
	// Header says whether the first line names the columns. If it is nil, the line itself must tell.
	Header       *bool
	DecimalComma bool
}

// Table is a source of CSV, or of TSV if tabs is set.
func Table(r io.Reader, tabs bool, options TableOptions) Records {
	return Records{read: func(s *Schema) iter.Seq[record] {
		return func(yield func(record) bool) {
			if err := s.readTable(r, tabs, options, yield); err != nil && !errors.Is(err, io.EOF) {
				yield(record{err: err})
			}
		}
	}}
}

// readTable returns the error after which no row can be read.
func (s *Schema) readTable(from io.Reader, tabs bool, options TableOptions, yield func(record) bool) error {
	table, err := openTable(from, tabs, s.Limits)
	if err != nil {
		return err
	}
	cells, line, err := table.firstRow()
	if err != nil {
		return err
	}
	columns, err := s.findColumns(cells, options)
	if err != nil {
		return fmt.Errorf("line %d: %w", line, err)
	}
	for ; ; cells, line, err = table.row() {
		r := record{position: line, feeds: gerun.Feeds{}}
		if err != nil && !errors.As(err, new(badCells)) {
			return err
		}
		// Files that were joined with cat repeat their header.
		if line <= s.start || err == nil && slices.Equal(cells, columns.header) {
			continue
		}
		if err == nil {
			err = s.decodeCells(&r, cells, columns, options)
		}
		if err != nil && len(cells) > 0 && blank(cells) {
			continue // a spreadsheet's empty row, which is no row of missing values for this model
		}
		r.err = r.fault(err)
		if !yield(r) {
			return nil
		}
	}
}

func (s *Schema) decodeCells(r *record, cells []string, columns *tableColumns, options TableOptions) error {
	if len(cells) < columns.least || !blank(cells[min(columns.most, len(cells)):]) {
		return fmt.Errorf("it has %d cells, but the first line has %d", len(cells), columns.most)
	}
	if columns.id >= 0 {
		if err := textfile.Check([]byte(cells[columns.id])); err != nil {
			return err
		}
		r.id, _ = json.Marshal(cells[columns.id]) // cannot fail for a string
	}
	for _, input := range s.Inputs {
		at := columns.ofInput[input.Name]
		if at == nil {
			continue
		}
		own := make([]string, len(at))
		for i, column := range at {
			own[i] = cells[column]
		}
		t, err := parseCells(own, s.rowDesc(input), options.DecimalComma)
		if err == nil {
			r.feeds[input.Name], err = s.asBatchOfOne(t, input)
		}
		if err != nil {
			return fmt.Errorf("input %q: %w", input.Name, err)
		}
	}
	return nil
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}

// tableReader splits a table into rows of cells.
type tableReader struct {
	csv    *csv.Reader
	budget *io.LimitedReader // of the row that is being read
	limits limit.Limits
	// linesBefore were read before csv took over.
	linesBefore int
}

// badCells is the error of one line, after which the others can be read.
type badCells struct{ error }

func openTable(from io.Reader, tabs bool, limits limit.Limits) (*tableReader, error) {
	t := &tableReader{budget: &io.LimitedReader{R: textfile.AsUTF8(from), N: limits.TensorBytes}, limits: limits}
	text := bufio.NewReader(t.budget)
	first, err := text.ReadString('\n')
	for ; err == nil && strings.TrimSpace(first) == ""; first, err = text.ReadString('\n') {
		t.linesBefore++
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := textfile.Check([]byte(first)); err != nil {
		return nil, err
	}
	// Where lines end in a carriage return alone, as Excel for the Mac can save them, that was all of the file.
	first = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(first)
	line, rest, _ := strings.Cut(first, "\n")
	separator := '\t'
	if named, ok := strings.CutPrefix(line, "sep="); ok && len(named) == 1 { // Excel's way to name it
		separator, first = rune(named[0]), "\n"+rest
	} else if !tabs {
		separator = separatorIn(line)
	}
	t.csv = csv.NewReader(io.MultiReader(strings.NewReader(first), text))
	t.csv.Comma, t.csv.FieldsPerRecord, t.csv.TrimLeadingSpace = separator, -1, separator != '\t'
	return t, nil
}

// separatorIn returns the separator that a line has outside quotes. A comma comes last, since names and numbers hold commas too.
func separatorIn(line string) rune {
	var unquoted strings.Builder
	for i, part := range strings.Split(line, `"`) {
		if i%2 == 0 {
			unquoted.WriteString(part)
		}
	}
	for _, separator := range "\t;|" {
		if count := strings.Count(unquoted.String(), string(separator)); count > 0 && count+1 >= strings.Count(unquoted.String(), ",") {
			return separator
		}
	}
	return ','
}

func (t *tableReader) firstRow() (cells []string, line int, err error) {
	for err == nil && blank(cells) {
		cells, line, err = t.row()
	}
	if errors.As(err, new(badCells)) {
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return cells, line, err
}

// row returns the next row's cells without the spaces around them, and the line on which it starts.
func (t *tableReader) row() (cells []string, line int, err error) {
	t.budget.N = t.limits.TensorBytes
	cells, err = t.csv.Read()
	if t.budget.N == 0 {
		return nil, 0, t.limits.CheckTotal(t.limits.TensorBytes+1, "one row")
	}
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		line = t.linesBefore + syntax.StartLine
		if syntax.Line > syntax.StartLine { // the rows that the quote took in would be lost with it
			return nil, line, fmt.Errorf("line %d: a quote opens there and is not closed at the end of a cell", line)
		}
		return nil, line, badCells{fmt.Errorf(`%w: put such a cell in quotes, and write its own quotes as ""`, syntax.Err)}
	}
	if err != nil {
		return nil, 0, err
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(strings.TrimPrefix(cell, "\ufeff"))
	}
	line, _ = t.csv.FieldPos(0)
	return cells, t.linesBefore + line, nil
}
