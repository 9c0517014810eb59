package feed

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/textfile"
)

// JSONLines is a source whose every line is an object with a row of each input, or that row alone if there is one input.
func JSONLines(r io.Reader) Records {
	return Records{read: func(s *Schema) iter.Seq[record] { return s.jsonLines(r) }}
}

func (s *Schema) jsonLines(from io.Reader) iter.Seq[record] {
	return func(yield func(record) bool) {
		scanner := bufio.NewScanner(textfile.AsUTF8(from))
		scanner.Buffer(nil, int(min(s.Limits.TensorBytes, math.MaxInt)))
		line := 1
		for ; scanner.Scan(); line++ {
			// Files that were joined with cat have a byte order mark in the middle.
			text := bytes.Trim(scanner.Bytes(), "\ufeff"+jsonSpace)
			if len(text) == 0 || line <= s.start {
				continue
			}
			r := record{position: line, feeds: gerun.Feeds{}}
			r.err = r.fault(s.decodeLine(&r, text))
			if !yield(r) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(record{err: fmt.Errorf("line %d: %w", line, s.Limits.CheckTotal(s.Limits.TensorBytes+1, "one line"))})
		} else if err != nil {
			yield(record{err: err})
		}
	}
}

func (s *Schema) decodeLine(r *record, text []byte) error {
	fields, err := s.lineFields(text)
	if err != nil {
		return err
	}
	r.id = bytes.Clone(fields[s.ID])
	if r.id == nil && s.NeedsID {
		return fmt.Errorf("it has no field %q, for the id", s.ID)
	}
	for _, input := range s.Inputs {
		value := fields[input.Name]
		if value == nil && input.Optional {
			continue
		}
		if value == nil {
			return fmt.Errorf("it has no field %q", input.Name)
		}
		t, err := decodeJSON(value, input.Desc.DType)
		if err == nil {
			r.feeds[input.Name], err = s.asBatchOfOne(t, input)
		}
		if err != nil {
			return fmt.Errorf("input %q: %w", input.Name, err)
		}
	}
	return nil
}

func (s *Schema) lineFields(text []byte) (map[string]json.RawMessage, error) {
	if err := textfile.Check(text); err != nil {
		return nil, err
	}
	fields, err := objectFields(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && syntax.Offset == int64(len(text)) && text[len(text)-1] != '}' {
		return nil, fmt.Errorf("%w; a row must be whole on one line", err)
	}
	if err != nil || fields != nil {
		return fields, err
	}
	inputs := likeliest(s.Inputs)
	if len(inputs) > 1 {
		return nil, errors.New("want an object with a field for each input")
	}
	return map[string]json.RawMessage{inputs[0].Name: text}, nil
}
