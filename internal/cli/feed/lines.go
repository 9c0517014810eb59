package feed

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/base/textfile"
	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/tensor"
)

const (
	// patience is how long the rows of a short batch wait on a pipe for more.
	patience = 20 * time.Millisecond
	// mostAhead bounds the lines that are decoded while a batch runs.
	mostAhead = 1024
)

// Lines is a source of JSON Lines. Each is an object with a row of each input, or that row alone if there is one input.
type Lines struct {
	Reader io.Reader
	// Live says that the reader may keep one waiting, as a pipe does.
	Live bool
	// Inputs are those that the lines give.
	Inputs []gerun.Input
	// ID names the field to pass through, and NeedsID makes a line without it an error.
	ID      string
	NeedsID bool
	// Limits bound a line as if it were a tensor.
	Limits limit.Limits

	axes rows.Axes
}

// line is a batch of one row, or an error.
type line struct {
	number int
	id     json.RawMessage
	feeds  gerun.Feeds
	err    error
}

// Lines yields batches of rows that have the same shapes, until the source or ctx ends. A goroutine decodes
// ahead. It ends with the loop, or if it is then in the middle of a read, once the caller closes the reader.
func (b *Batcher) Lines(ctx context.Context, source Lines) (iter.Seq2[*Batch, error], error) {
	if len(source.Inputs) == 0 {
		return nil, errors.New("no input is left for the rows")
	}
	source.axes = rows.Axes{}
	for _, input := range source.Inputs {
		axis, err := b.axis(input.Name, input.Desc)
		if err != nil {
			return nil, err
		}
		source.axes[input.Name] = axis
	}
	return func(yield func(*Batch, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		decoded := make(chan line, min(b.Size, mostAhead))
		go source.decodeAll(ctx, decoded)
		source.gather(ctx, decoded, b.Size, yield)
	}, nil
}

func (s *Lines) gather(ctx context.Context, decoded <-chan line, size int, yield func(*Batch, error) bool) {
	var held []line
	var tired <-chan time.Time
	flush := func() bool {
		lines := held
		held, tired = nil, nil
		return len(lines) == 0 || yield(s.join(lines))
	}
	for more := true; more; {
		select {
		case <-ctx.Done():
			return
		case <-tired:
			more = flush()
		case l, open := <-decoded:
			switch {
			case !open:
				flush()
				return
			case l.err != nil:
				more = flush() && yield(nil, l.err)
			case len(held) > 0 && !s.alike(held[0], l) && !flush():
				return
			default:
				if held = append(held, l); len(held) == size {
					more = flush()
				} else if s.Live && tired == nil {
					tired = time.After(patience)
				}
			}
		}
	}
}

func (s *Lines) alike(a, b line) bool {
	for name, t := range a.feeds {
		if axis := s.axes[name]; axis == rows.Whole || b.feeds[name] == nil || !rows.Alike(t, b.feeds[name], axis) {
			return false
		}
	}
	return len(a.feeds) == len(b.feeds)
}

func (s *Lines) join(lines []line) (*Batch, error) {
	batch := &Batch{Feeds: gerun.Feeds{}, Rows: len(lines), lines: lines}
	parts := make([]*tensor.Tensor, len(lines))
	for name := range lines[0].feeds {
		for i, l := range lines {
			parts[i] = l.feeds[name]
		}
		var err error
		if batch.Feeds[name], err = rows.Join(parts, s.axes[name]); err != nil {
			return nil, err
		}
	}
	return batch, nil
}

func (s *Lines) decodeAll(ctx context.Context, decoded chan<- line) {
	defer close(decoded)
	send := func(l line) bool {
		select {
		case decoded <- l:
			return true
		case <-ctx.Done():
			return false
		}
	}
	scanner := bufio.NewScanner(textfile.AsUTF8(s.Reader))
	limits := s.Limits.OrDefault()
	scanner.Buffer(nil, int(min(limits.TensorBytes, math.MaxInt)))
	number := 1
	for ; scanner.Scan(); number++ {
		// Files that were joined with cat have a byte order mark in the middle.
		text := bytes.Trim(scanner.Bytes(), "\ufeff"+jsonSpace)
		if len(text) == 0 {
			continue
		}
		l := line{number: number, feeds: gerun.Feeds{}}
		if err := s.decode(&l, text); err != nil {
			l.err = &RowError{number, err}
		}
		if !send(l) {
			return
		}
	}
	if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		send(line{err: fmt.Errorf("line %d: %w", number, limits.CheckTotal(limits.TensorBytes+1, "one line"))})
	} else if err != nil {
		send(line{err: err})
	}
}

func (s *Lines) decode(l *line, text []byte) error {
	if err := textfile.Check(text); err != nil {
		return err
	}
	fields, err := objectFields(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && syntax.Offset == int64(len(text)) && text[len(text)-1] != '}' {
		return fmt.Errorf("%w; a row must be whole on one line", err)
	}
	if err != nil {
		return err
	}
	if fields == nil {
		inputs := likeliest(s.Inputs)
		if len(inputs) > 1 {
			return errors.New("want an object with a field for each input")
		}
		fields = map[string]json.RawMessage{inputs[0].Name: text}
	}
	if l.id = bytes.Clone(fields[s.ID]); l.id == nil && s.NeedsID {
		return fmt.Errorf("it has no field %q, for the id", s.ID)
	}
	for _, input := range s.Inputs {
		switch value := fields[input.Name]; {
		case value != nil:
			if l.feeds[input.Name], err = decodeRow(value, input.Desc, s.axes[input.Name]); err != nil {
				return fmt.Errorf("input %q: %w", input.Name, err)
			}
		case !input.Optional:
			return fmt.Errorf("it has no field %q", input.Name)
		}
	}
	return nil
}

// decodeRow returns a batch of one row.
func decodeRow(text []byte, desc graph.Desc, axis int) (*tensor.Tensor, error) {
	t, err := decodeJSON(text, desc.DType)
	switch {
	case err != nil:
		return nil, err
	case axis == rows.Whole:
		return Fit(t, desc)
	case desc.Ranked:
		if row := graph.Describe(desc.DType, rows.Without(desc.Shape, axis)...); !row.Admits(t) {
			return nil, fmt.Errorf("a row is %s, but this is %s", row, t)
		}
	case axis > t.Rank():
		return nil, fmt.Errorf("rows of %s cannot be joined along axis %d", t, axis)
	}
	return t.Reshape(slices.Insert(slices.Clone(t.Shape()), axis, 1)...)
}
