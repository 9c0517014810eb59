package feed

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/tensor"
)

// tableColumns says which cells of a row are for what.
type tableColumns struct {
	// header is nil if the table has none.
	header  []string
	ofInput map[string][]int
	id      int // or -1
	// A row has from least to most cells, and perhaps empty ones after those.
	least, most int
}

// findColumns works out a table's columns from its first row.
func (s *Schema) findColumns(first []string, options TableOptions) (*tableColumns, error) {
	c := &tableColumns{header: first, ofInput: map[string][]int{}, least: len(first), most: len(first)}
	needed := likeliest(s.Inputs)
	for name := range options.Columns {
		if name == "" && len(needed) > 1 {
			return nil, errors.New("say which input --columns is for, with NAME=")
		}
		if name != "" && !slices.ContainsFunc(s.Inputs, func(input gerun.Input) bool { return input.Name == name }) {
			return nil, fmt.Errorf("--columns: the table is not for an input %q", name)
		}
	}
	isHeader, err := s.isHeader(first, options)
	if err != nil {
		return nil, err
	}
	if !isHeader {
		c.header = nil
	}
	for isHeader && first[c.least-1] == "" {
		c.least--
	}
	c.id, err = c.find(s.ID)
	if err != nil {
		return nil, err
	}
	if c.id < 0 && s.NeedsID {
		return nil, c.lacks(s.ID, "for the id")
	}
	for _, input := range s.Inputs {
		names := options.Columns[input.Name]
		isOnly := len(needed) == 1 && input.Name == needed[0].Name
		if names == nil && isOnly {
			names = options.Columns[""]
		}
		at, err := c.choose(input.Name, names)
		if err == nil && at == nil && isOnly {
			at, err = c.allFor(s.rowDesc(input).Shape)
		}
		if err != nil {
			return nil, err
		}
		if at == nil && !input.Optional {
			return nil, c.lacks(input.Name, "for the input of that name; --columns "+quote.Name(input.Name)+"=COLUMN gives it another")
		}
		c.ofInput[input.Name] = at
	}
	return c, nil
}

// isHeader reports whether the first row names the columns. It does unless it is numbers, which one input takes whole.
func (s *Schema) isHeader(first []string, options TableOptions) (bool, error) {
	needed := likeliest(s.Inputs)
	if options.Header != nil {
		return *options.Header, nil
	}
	if len(needed) > 1 || len(options.Columns) > 0 || s.NeedsID || hasColumnsFor(first, needed[0].Name) {
		return true, nil
	}
	values, counts := 0, true
	numbered := slices.DeleteFunc(slices.Clone(first), func(cell string) bool { return cell == "" })
	for i, cell := range numbered {
		if isValue(cell, options.DecimalComma) {
			values++
		}
		counts = counts && cell == strconv.Itoa(i) // as pandas names columns that have no names
	}
	switch {
	case values == 0 && needed[0].Desc.DType != tensor.String:
		return true, nil
	case values == len(numbered) && !counts:
		return false, nil
	default:
		return false, fmt.Errorf("it has no column %q, and could be either a header or a row: add --header yes or --header no", needed[0].Name)
	}
}

func hasColumnsFor(header []string, input string) bool {
	at, err := (&tableColumns{header: header}).choose(input, nil)
	return at != nil || err != nil
}

// choose returns the named columns. Without names those are the input's own, NAME or NAME[0], NAME[1] and so on, if there are any.
func (c *tableColumns) choose(input string, names []string) ([]int, error) {
	var chosen []int
	for _, name := range names {
		at, err := c.find(name)
		if err != nil {
			return nil, err
		}
		if at < 0 {
			return nil, c.lacks(name, "which --columns names")
		}
		chosen = append(chosen, at)
	}
	if names != nil {
		return chosen, nil
	}
	if at, err := c.find(input); at >= 0 || err != nil {
		return []int{at}, err
	}
	for {
		at, err := c.find(fmt.Sprintf("%s[%d]", input, len(chosen)))
		if at < 0 {
			return chosen, err
		}
		chosen = append(chosen, at)
	}
}

// find returns the column of a name, else the one that differs from it only in case, else -1.
func (c *tableColumns) find(name string) (int, error) {
	for _, matches := range []func(string) bool{
		func(cell string) bool { return cell == name },
		func(cell string) bool { return strings.EqualFold(cell, name) },
	} {
		at := slices.IndexFunc(c.header, matches)
		if at >= 0 && slices.ContainsFunc(c.header[at+1:], matches) {
			return -1, fmt.Errorf("two columns are named %q", name)
		}
		if at >= 0 {
			return at, nil
		}
	}
	return -1, nil
}

// allFor returns every column for the only input, but for the id and those without a name, such as pandas' index.
func (c *tableColumns) allFor(row tensor.Shape) ([]int, error) {
	var all []int
	for at := range c.least {
		if at != c.id && (c.header == nil || c.header[at] != "") {
			all = append(all, at)
		}
	}
	if count, err := row.Count(); err == nil && len(row) > 0 && len(all) > 1 && count != len(all) {
		return nil, fmt.Errorf("the model takes %d values in a row, but there are %d columns: name the right ones, in order, with --columns", count, len(all))
	}
	return all, nil
}

func (c *tableColumns) lacks(name, purpose string) error {
	const mostListed = 12
	if c.header == nil {
		return fmt.Errorf("a table without a header has no column %q, %s", name, purpose)
	}
	listed := fmt.Sprintf("%.40q", c.header[:min(len(c.header), mostListed)])
	if more := len(c.header) - mostListed; more > 0 {
		listed += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Errorf("the header, which must come first, has %s but no column %q, %s", listed, name, purpose)
}
