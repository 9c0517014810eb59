package wire

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/internal/state"
	"github.com/gerun/gerun/tensor"
)

// HeaderBytes is the most JSON in a message.
const HeaderBytes = 64 << 20

// mostTensors bounds the headers that a message can have made, each of which is far larger than its encoding.
const mostTensors = 1 << 20

// Decode reads what Encode wrote, and uses it up. It allocates only for elements that are really there.
func Decode(encoded Encoded) (*Message, error) {
	d, m := &decoder{pieces: encoded, left: encoded.Size()}, new(Message)
	d.fail(json.Unmarshal(d.take(d.count(HeaderBytes)), m))
	m.Data = d.bytes()
	for range d.count(mostTensors) {
		m.Values = append(m.Values, d.value())
	}
	m.Named, m.Variables = d.named(), d.named()
	if d.left > 0 {
		d.fail(errors.New("it goes on past its end"))
	}
	if d.err != nil {
		return nil, fmt.Errorf("a malformed message: %w", d.err)
	}
	return m, nil
}

// decoder gives only zeros once it has failed.
type decoder struct {
	pieces  Encoded
	left    int64
	tensors int
	err     error
}

func (d *decoder) fail(err error) {
	if d.err == nil && err != nil {
		d.err, d.left = err, 0
	}
}

func (d *decoder) fill(data []byte) {
	d.left -= int64(len(data))
	for len(data) > 0 {
		n := copy(data, d.pieces[0])
		if data, d.pieces[0] = data[n:], d.pieces[0][n:]; len(d.pieces[0]) == 0 {
			d.pieces[0], d.pieces = nil, d.pieces[1:]
		}
	}
}

// ReadByte is for binary.ReadVarint.
func (d *decoder) ReadByte() (byte, error) {
	if d.left == 0 {
		return 0, io.ErrUnexpectedEOF
	}
	var b [1]byte
	d.fill(b[:])
	return b[0], nil
}

func (d *decoder) take(n int) []byte {
	if int64(n) > d.left {
		d.fail(io.ErrUnexpectedEOF)
		return nil
	}
	data := make([]byte, n)
	d.fill(data)
	return data
}

func (d *decoder) within(least, most int64) int {
	n, err := binary.ReadVarint(d)
	if err == nil && (n < least || n > most) {
		err = fmt.Errorf("%d is not from %d to %d", n, least, most)
	}
	if d.fail(err); d.err != nil {
		return 0
	}
	return int(n)
}

// count reads how many things follow, each of which takes a byte or more.
func (d *decoder) count(most int64) int { return d.within(0, min(most, d.left)) }

func (d *decoder) bytes() []byte { return d.take(d.count(math.MaxInt)) }

func (d *decoder) dtype() tensor.DType { return tensor.DType(d.within(0, int64(tensor.Opaque))) }

func (d *decoder) shape(leastSize int64) (shape tensor.Shape) {
	for range d.count(limit.MostDimensions) {
		shape = append(shape, d.within(leastSize, math.MaxInt))
	}
	return shape
}

func (d *decoder) named() map[string]*tensor.Tensor {
	tensors := map[string]*tensor.Tensor{}
	for range d.count(mostTensors) {
		name := string(d.bytes())
		if tensors[name] = d.value(); tensors[name] == nil {
			d.fail(fmt.Errorf("%.80q has no value", name))
		}
	}
	return tensors
}

// value reads a tensor, a list, or nil.
func (d *decoder) value() *tensor.Tensor {
	if dtype := d.dtype(); dtype != tensor.Opaque {
		return d.tensor(dtype)
	}
	item := graph.Desc{DType: d.dtype(), Ranked: d.within(-1, 0) == 0, Shape: d.shape(-1)}
	list := state.NewList(item, d.count(mostItems))
	for i := 0; i < list.Len() && d.err == nil; i++ {
		if t := d.tensor(d.dtype()); t != nil {
			var err error
			if list, err = list.With(limit.Limits{TensorBytes: math.MaxInt64}, i, t); err != nil {
				d.fail(err)
				return nil
			}
		}
	}
	return state.Handle(list)
}

func (d *decoder) tensor(dtype tensor.DType) (t *tensor.Tensor) {
	if dtype == tensor.Unknown {
		return nil
	}
	shape := d.shape(0)
	count, err := shape.Count()
	switch d.tensors++; {
	case err != nil:
	case d.tensors > mostTensors:
		err = fmt.Errorf("it has more than %d tensors", mostTensors)
	case int64(count) > d.left:
		err = io.ErrUnexpectedEOF
	case dtype == tensor.String:
		texts := make([]string, count)
		for i := range texts {
			texts[i] = string(d.bytes())
		}
		t, err = tensor.Wrap(texts, shape...)
	default:
		t, err = memory.Adopt(dtype, shape, d.take(count*dtype.Size()))
	}
	d.fail(err)
	return t
}
