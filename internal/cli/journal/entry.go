package journal

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/gerun/gerun/internal/cli/result"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// entry is the line of JSON with which a batch's frame starts. The bare elements of its outputs follow.
type entry struct {
	After   Progress
	Rows    int
	IDs     [][]byte
	Outputs []output
}

type output struct {
	Name, Type  string
	Shape       []int
	Axis, Bytes int
	// Strings are held as bytes, since they need not be UTF-8.
	Strings [][]byte `json:",omitempty"`
}

var errDamaged = errors.New("the journal is damaged")

func encode(part result.Part, after Progress) ([]byte, error) {
	e := entry{After: after, Rows: part.Rows}
	for _, id := range part.IDs {
		e.IDs = append(e.IDs, id)
	}
	for _, o := range part.Outputs {
		stored := output{Name: o.Name, Type: o.DType().String(), Shape: o.Shape(), Axis: o.Axis, Bytes: len(o.Bytes())}
		if o.DType() == tensor.String {
			for _, text := range memory.As[string](o.Tensor) {
				stored.Strings = append(stored.Strings, []byte(text))
			}
		}
		e.Outputs = append(e.Outputs, stored)
	}
	content, err := json.Marshal(e)
	content = append(content, '\n')
	for _, o := range part.Outputs {
		content = append(content, o.Bytes()...)
	}
	return content, err
}

// replay hands the sink a frame's batch, and returns the progress after it.
func replay(content []byte, sink result.Sink) (Progress, error) {
	line, elements, _ := bytes.Cut(content, []byte("\n"))
	var e entry
	if err := json.Unmarshal(line, &e); err != nil {
		return Progress{}, errDamaged
	}
	part := result.Part{Step: e.After.Batches - 1, Rows: e.Rows, First: e.After.Rows - e.Rows}
	for _, id := range e.IDs {
		part.IDs = append(part.IDs, id)
	}
	for _, o := range e.Outputs {
		if o.Bytes < 0 || o.Bytes > len(elements) {
			return Progress{}, errDamaged
		}
		t, err := o.tensor(elements[:o.Bytes])
		if err != nil {
			return Progress{}, errors.Join(errDamaged, err)
		}
		elements = elements[o.Bytes:]
		part.Outputs = append(part.Outputs, result.Output{Tensor: t, Name: o.Name, Axis: o.Axis})
	}
	return e.After, sink.Add(part)
}

func (o output) tensor(elements []byte) (*tensor.Tensor, error) {
	dtype, err := tensor.ParseDType(o.Type)
	if err != nil {
		return nil, err
	}
	if dtype != tensor.String {
		return memory.Adopt(dtype, o.Shape, bytes.Clone(elements))
	}
	texts := make([]string, len(o.Strings))
	for i, text := range o.Strings {
		texts[i] = string(text)
	}
	return tensor.Wrap(texts, o.Shape...)
}
