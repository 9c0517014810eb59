package dataset

import (
	"bufio"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/internal/ops/text"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// DecodeRaw reads the bytes of each string as numbers, along a new last axis. Inputs: x, and optionally
// the number of bytes to which each string is cut or padded.
type DecodeRaw struct {
	DType     tensor.DType
	BigEndian bool
}

func (DecodeRaw) Spec() graph.Spec {
	return graph.Spec{Name: "DecodeRaw", Inputs: 1, Optional: 1, Outputs: 1}
}

func (o DecodeRaw) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(kit.WithLastAxis(in[0].As(o.DType), -1))
}

func (o DecodeRaw) Run(c *op.Call) error {
	if !o.DType.IsPlain() {
		return kit.UnsupportedType(o.DType)
	}
	records, length := op.Values[string](c.In(0)), 0
	if c.In(1) != nil {
		length = kit.IntOf(c.In(1))
	} else if len(records) > 0 {
		length = len(records[0])
		if i := slices.IndexFunc(records, func(s string) bool { return len(s) != length }); i >= 0 {
			return fmt.Errorf("string %d has %d bytes, but string 0 has %d", i, len(records[i]), length)
		}
	}
	if length%o.DType.Size() != 0 {
		return fmt.Errorf("%d bytes are not a whole number of %s values", length, o.DType)
	}
	dst := c.Output(0, o.DType, append(slices.Clone(c.In(0).Shape()), length/o.DType.Size())...).Bytes()
	for i, s := range records {
		row := dst[i*length:][:length]
		clear(row[copy(row, s):])
	}
	if nativeIsBig := binary.NativeEndian.Uint16([]byte{0, 1}) == 1; o.BigEndian != nativeIsBig {
		for word := range slices.Chunk(dst, elementwise.PartTypeOf(o.DType).Size()) {
			slices.Reverse(word)
		}
	}
	for i := 0; o.DType == tensor.Bool && i < len(dst); i++ {
		dst[i] = min(dst[i], 1)
	}
	return nil
}

// DecodeCSV reads each string as a line of CSV, and gives a tensor for each column. Inputs: lines, then
// each column's default, which has its type, and is empty if a value is required.
type DecodeCSV struct {
	Columns   int
	Selected  []int // the fields that become the columns, if not all
	Delimiter byte
	Quotes    bool
	Missing   string // stands for the default, as an empty field does
}

func (o DecodeCSV) Spec() graph.Spec {
	return graph.Spec{Name: "DecodeCSV", Inputs: 1 + o.Columns, Outputs: o.Columns}
}

func (o DecodeCSV) Infer(in []graph.Desc) []graph.Desc {
	out := make([]graph.Desc, o.Columns)
	for i := range out {
		out[i] = in[0].As(in[1+i].DType)
	}
	return out
}

func (o DecodeCSV) Run(c *op.Call) error {
	defaults, columns, buffer := c.Inputs()[1:], make([]*tensor.Tensor, o.Columns), bufio.NewReader(nil)
	for i := range columns {
		columns[i] = c.Output(i, defaults[i].DType(), c.In(0).Shape()...)
	}
	budget, hasText := kit.NewBudget(c), slices.ContainsFunc(columns, func(t *tensor.Tensor) bool { return t.DType() == tensor.String })
	for row, line := range op.Values[string](c.In(0)) {
		budget.Poller.Spend(kit.TextCost(line))
		fields, err := o.fields(line, buffer)
		if err != nil {
			return fmt.Errorf("record %d: %w", row, err)
		}
		if o.Quotes && hasText {
			budget.Spend(1, len(line)) // the fields are parts of a copy
		}
		for i, field := range fields {
			switch {
			case field != "" && field != o.Missing:
				err = text.ParseElement(columns[i], row, field)
			case defaults[i].Len() == 1:
				kit.SpanCopier(columns[i], defaults[i])(row, 0, 1)
			default:
				err = errors.New("a value is required")
			}
			if err != nil {
				return fmt.Errorf("record %d, field %d: %w", row, i, err)
			}
		}
	}
	return nil
}

func (o DecodeCSV) fields(line string, buffer *bufio.Reader) ([]string, error) {
	fields, err := o.split(line, buffer)
	if err != nil {
		return nil, err
	}
	if o.Selected != nil {
		all := fields
		fields = nil
		for _, i := range o.Selected {
			if i >= 0 && i < len(all) {
				fields = append(fields, all[i])
			}
		}
	}
	if len(fields) != o.Columns {
		return nil, fmt.Errorf("want %d fields, got %d in %.60q", o.Columns, len(fields), line)
	}
	return fields, nil
}

func (o DecodeCSV) split(line string, buffer *bufio.Reader) ([]string, error) {
	if !o.Quotes {
		return strings.Split(line, string(o.Delimiter)), nil
	}
	buffer.Reset(strings.NewReader(line))
	reader := csv.NewReader(buffer)
	reader.Comma = rune(o.Delimiter)
	records, err := reader.ReadAll()
	if err == nil && len(records) > 1 {
		err = errors.New("it has a line break outside quotes")
	}
	return slices.Concat(records...), err
}
