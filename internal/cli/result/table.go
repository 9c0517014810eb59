package result

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// Table writes CSV or TSV: a header, and a line for each row with a cell for each element.
type Table struct {
	Writer    io.Writer
	Separator rune
	Top       Top
	// ID names the column of the rows' ids.
	ID string

	// The first row settles the columns.
	shapes []tensor.Shape
	hasIDs bool
}

// Add implements Sink.
func (t *Table) Add(p Part) error {
	if len(p.Outputs) == 0 {
		return errors.New("there is no output to put in a table")
	}
	if err := t.Top.check(p); err != nil {
		return err
	}
	stepped := p.Rows == 0 && p.Step != Once
	if p.Rows == 0 {
		p = withRows(p)
	}
	var text bytes.Buffer
	for i := range p.Rows {
		var line tableLine
		if stepped {
			line.add("step", strconv.Itoa(p.Step))
		}
		first := t.shapes == nil
		if err := t.fill(&line, p, i); err != nil {
			return err
		}
		if first {
			t.write(&text, asTexts(line.names))
		}
		t.write(&text, line.cells)
	}
	_, err := text.WriteTo(t.Writer)
	return err
}

// withRows gives a step's part the rows that all its outputs have along their first axis, or else makes it one row.
func withRows(p Part) Part {
	p.Rows = 1
	for _, o := range p.Outputs {
		if o.Rank() == 0 || o.Shape()[0] != p.Outputs[0].Shape()[0] {
			return p
		}
	}
	p.Rows, p.Outputs = p.Outputs[0].Shape()[0], slices.Clone(p.Outputs)
	for i := range p.Outputs {
		p.Outputs[i].Axis = 0
	}
	return p
}

// tableLine is a row's cells. The first row also has their columns' names.
type tableLine struct{ names, cells []string }

func (l *tableLine) add(name, cell string) {
	l.names, l.cells = append(l.names, name), append(l.cells, cell)
}

func (t *Table) fill(line *tableLine, p Part, i int) error {
	first, hasID := t.shapes == nil, p.IDs != nil && p.IDs[i] != nil
	if first {
		t.hasIDs = slices.ContainsFunc(p.IDs, func(id json.RawMessage) bool { return id != nil })
	}
	if hasID && !t.hasIDs {
		return fmt.Errorf("row %d has an id, but the table has no column for it since the first row had none", p.First+i+1)
	}
	if t.hasIDs {
		line.add(t.ID, asText(idText(p.IDs[i])))
	}
	for at, o := range p.Outputs {
		if t.hasIDs && o.Name == t.ID {
			return errIDTaken(t.ID)
		}
		row, err := o.row(i)
		if err != nil {
			return err
		}
		if first {
			t.shapes = append(t.shapes, row.Shape())
		}
		if !row.Shape().Equal(t.shapes[at]) {
			return fmt.Errorf("output %q has rows of shape %s and of %s, which one table cannot hold: use JSON Lines", o.Name, t.shapes[at], row.Shape())
		}
		if t.Top.classAxis(o) >= 0 && t.Top.classAxis(Output{Tensor: row, Axis: rows.Whole}) >= 0 {
			err = t.addClasses(line, o.Name, row)
		} else {
			err = t.addValues(line, o.Name, row, first)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) addValues(line *tableLine, name string, row *tensor.Tensor, named bool) error {
	cells, err := cellsOf(row)
	line.cells = append(line.cells, cells...)
	labels := t.Top.labelsOf(name, len(cells))
	for i := 0; named && i < len(cells); i++ {
		switch {
		case len(cells) == 1:
			line.names = append(line.names, name)
		case labels != nil:
			line.names = append(line.names, name+"["+labels[i]+"]")
		default:
			line.names = append(line.names, name+"["+strconv.Itoa(i)+"]")
		}
	}
	return err
}

func (t *Table) addClasses(line *tableLine, name string, row *tensor.Tensor) error {
	ranked, _, err := t.Top.rank(name, row)
	for i, best := range ranked {
		for place, c := range best {
			column := fmt.Sprintf("%s.top%d.", name, place+1)
			if len(ranked) > 1 {
				column = fmt.Sprintf("%s[%d].top%d.", name, i, place+1)
			}
			line.add(column+"index", strconv.Itoa(c.index))
			if c.label != nil {
				line.add(column+"label", asText(*c.label))
			}
			score, err := cellsOf(c.score)
			if err != nil {
				return err
			}
			line.add(column+"score", score[0])
		}
	}
	return err
}

func (t *Table) write(text *bytes.Buffer, cells []string) {
	if len(cells) == 1 && cells[0] == "" { // readers skip an empty line
		text.WriteString("\"\"\n")
		return
	}
	w := csv.NewWriter(text)
	w.Comma = t.Separator
	_ = w.WriteAll([][]string{cells}) // a buffer takes everything
}

func cellsOf(t *tensor.Tensor) ([]string, error) {
	switch dtype := t.DType(); {
	case dtype == tensor.String:
		return asTexts(memory.As[string](t)), nil
	case dtype == tensor.Bool:
		return formatEach(t, strconv.FormatBool)
	case dtype == tensor.Uint64:
		return formatEach(t, func(n uint64) string { return strconv.FormatUint(n, 10) })
	case dtype.IsInteger():
		return formatEach(t, func(n int64) string { return strconv.FormatInt(n, 10) })
	case dtype.IsComplex():
		return formatEach(t, func(z complex128) string { return strconv.FormatComplex(z, 'g', -1, 2*floatBits(dtype)) })
	default:
		return formatEach(t, func(x float64) string {
			return strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, floatBits(dtype)), "+")
		})
	}
}

func formatEach[T tensor.Element](t *tensor.Tensor, format func(T) string) ([]string, error) {
	wide, err := t.Convert(tensor.DTypeOf[T]())
	if err != nil {
		return nil, err
	}
	cells := make([]string, wide.Len())
	for i, value := range memory.As[T](wide) {
		cells[i] = format(value)
	}
	return cells, nil
}

func asTexts(texts []string) []string {
	cells := make([]string, len(texts))
	for i, text := range texts {
		cells[i] = asText(text)
	}
	return cells
}

// asText puts an apostrophe before what a spreadsheet would take for a formula. A signed number is none.
func asText(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	trimmed := strings.TrimSpace(text)
	_, err := strconv.ParseFloat(trimmed, 64)
	isNumber := err == nil && strings.Trim(trimmed, "+-.0123456789eE") == ""
	if strings.IndexAny(trimmed, "=+-@＝＋－＠") == 0 && !isNumber || strings.IndexAny(text, "\t\r") == 0 {
		return "'" + text
	}
	return text
}
