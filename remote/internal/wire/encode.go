package wire

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

// A message is its JSON, and then its Data, Values, Named and Variables. Each text, list and array of bytes follows its length,
// which is a varint. A tensor is its type, its shape and its elements.

// PieceBytes is the most in one piece of an encoded message.
const PieceBytes = 256 << 10

// mostItems bounds a list, each of whose unset items is sent too.
const mostItems = 1 << 24

var errHandle = errors.New("it is a handle, which cannot leave its process; if the graph is cut here, choose other cuts with --cut")

// Encoded is a message in pieces, which share no memory with it.
type Encoded [][]byte

// Size is the bytes of all pieces.
func (e Encoded) Size() (bytes int64) {
	for _, piece := range e {
		bytes += int64(len(piece))
	}
	return bytes
}

// Encode fails for a tensor that stands for state.
func Encode(m *Message) (Encoded, error) {
	header, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	e := &encoder{Encoded: Encoded{nil}}
	e.bytes(header)
	e.bytes(m.Data)
	e.int(len(m.Values))
	for _, t := range m.Values {
		e.tensor(t)
	}
	e.named(m.Named)
	e.named(m.Variables)
	return e.Encoded, e.err
}

type encoder struct {
	Encoded
	err error
}

func (e *encoder) write(data []byte) {
	for len(data) > 0 {
		if len(e.Encoded[len(e.Encoded)-1]) == PieceBytes {
			e.Encoded = append(e.Encoded, nil)
		}
		last := &e.Encoded[len(e.Encoded)-1]
		n := min(len(data), PieceBytes-len(*last))
		*last, data = append(*last, data[:n]...), data[n:]
	}
}

func (e *encoder) int(n int) {
	var room [binary.MaxVarintLen64]byte
	e.write(binary.AppendVarint(room[:0], int64(n)))
}

func (e *encoder) bytes(data []byte) {
	e.int(len(data))
	e.write(data)
}

func (e *encoder) shape(shape tensor.Shape) {
	e.int(len(shape))
	for _, size := range shape {
		e.int(size)
	}
}

func (e *encoder) named(tensors map[string]*tensor.Tensor) {
	e.int(len(tensors))
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		e.bytes([]byte(name))
		e.tensor(tensors[name])
	}
}

func (e *encoder) tensor(t *tensor.Tensor) {
	if t == nil {
		e.int(int(tensor.Unknown))
		return
	}
	e.int(int(t.DType()))
	switch t.DType() {
	case tensor.Opaque:
		e.list(t)
	case tensor.String:
		e.shape(t.Shape())
		for _, text := range memory.As[string](t) {
			e.bytes([]byte(text))
		}
	default:
		e.shape(t.Shape())
		e.write(t.Bytes())
	}
}

func (e *encoder) list(handle *tensor.Tensor) {
	list, err := state.Behind[state.List](handle, "a list")
	if err != nil || !state.IsPlainList(handle) || list.Len() > mostItems {
		e.err = errHandle
		return
	}
	e.int(int(list.Item.DType))
	e.int(min(list.Item.Rank(), 0))
	e.shape(list.Item.Shape)
	e.int(list.Len())
	for i := range list.Len() {
		if list.Model(i) != list.At(i) { // an unset item that stands for zeros
			e.err = errHandle
		}
		e.tensor(list.At(i))
	}
}
