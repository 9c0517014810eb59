package inference

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gerun/gerun/tensor"
)

var datatypes = map[tensor.DType]string{
	tensor.Bool: "BOOL", tensor.String: "BYTES",
	tensor.Uint8: "UINT8", tensor.Uint16: "UINT16", tensor.Uint32: "UINT32", tensor.Uint64: "UINT64",
	tensor.Int8: "INT8", tensor.Int16: "INT16", tensor.Int32: "INT32", tensor.Int64: "INT64",
	tensor.Float16: "FP16", tensor.BFloat16: "BF16", tensor.Float32: "FP32", tensor.Float64: "FP64",
}

// layout is the type and shape that a request states for a tensor.
type layout struct {
	dtype tensor.DType
	shape tensor.Shape
	count int
}

func layoutOf(datatype string, dims []int64) (l layout, err error) {
	for dtype, name := range datatypes {
		if name == datatype {
			l.dtype = dtype
		}
	}
	if l.dtype == tensor.Unknown {
		return l, fmt.Errorf("%q is not a datatype, such as FP32, INT64 or BYTES", datatype)
	}
	for _, dim := range dims {
		l.shape = append(l.shape, int(dim))
	}
	l.count, err = l.shape.Count()
	return l, err
}

func dimsOf(shape tensor.Shape) []int64 {
	dims := make([]int64, len(shape))
	for i, dim := range shape {
		dims[i] = int64(dim)
	}
	return dims
}

// fromValues makes a tensor of values that may have a wider type than its own.
func fromValues[T tensor.Element](l layout, values []T) (*tensor.Tensor, error) {
	if len(values) != l.count {
		return nil, fmt.Errorf("the shape %s needs %d values, but there are %d", l.shape, l.count, len(values))
	}
	wide, err := tensor.Wrap(values, l.shape...)
	if err != nil || wide.DType() == l.dtype {
		return wide, err
	}
	t, err := wide.Convert(l.dtype)
	if err != nil || !l.dtype.IsInteger() {
		return t, err
	}
	if back, err := t.Convert(wide.DType()); err != nil || !bytes.Equal(back.Bytes(), wide.Bytes()) {
		return nil, fmt.Errorf("a value does not fit in %s", datatypes[l.dtype])
	}
	return t, nil
}

// fromRaw reads little-endian elements, or strings that each have their length in four bytes before them.
func fromRaw(l layout, raw []byte) (*tensor.Tensor, error) {
	if l.dtype == tensor.String {
		var texts []string
		for len(raw) > 0 && len(texts) <= l.count {
			if len(raw) < 4 || uint64(binary.LittleEndian.Uint32(raw)) > uint64(len(raw)-4) {
				return nil, errors.New("a string is longer than the data that is left")
			}
			end := 4 + int(binary.LittleEndian.Uint32(raw))
			texts, raw = append(texts, string(raw[4:end])), raw[end:]
		}
		return fromValues(l, texts)
	}
	if len(raw)%l.dtype.Size() != 0 || len(raw)/l.dtype.Size() != l.count {
		return nil, fmt.Errorf("the shape %s needs %d values of %d bytes, but there are %d bytes", l.shape, l.count, l.dtype.Size(), len(raw))
	}
	t, err := tensor.New(l.dtype, l.shape...)
	if err != nil {
		return nil, err
	}
	copy(t.Bytes(), raw)
	if l.dtype == tensor.Bool {
		for i, b := range raw {
			t.Bytes()[i] = min(b, 1)
		}
	}
	return t, nil
}

func toRaw(t *tensor.Tensor) []byte {
	texts, err := tensor.Data[string](t)
	if err != nil {
		return t.Bytes()
	}
	var raw []byte
	for _, s := range texts {
		raw = append(binary.LittleEndian.AppendUint32(raw, uint32(len(s))), s...)
	}
	return raw
}

// fromJSON reads a valid JSON array, flat or nested.
func fromJSON(l layout, data []byte) (*tensor.Tensor, error) {
	switch {
	case l.dtype == tensor.String:
		return stringsFromJSON(l, data)
	case l.dtype == tensor.Bool:
		return parseEach(l, data, strconv.ParseBool)
	case l.dtype == tensor.Uint64:
		return parseEach(l, data, func(word string) (uint64, error) { return strconv.ParseUint(word, 10, 64) })
	case l.dtype.IsInteger():
		return parseEach(l, data, func(word string) (int64, error) { return strconv.ParseInt(word, 10, 64) })
	default:
		return parseEach(l, data, parseFloat)
	}
}

// parseFloat undoes appendFloat.
func parseFloat(word string) (float64, error) {
	if word == "null" {
		return math.NaN(), nil
	}
	value, err := strconv.ParseFloat(word, 64)
	if errors.Is(err, strconv.ErrRange) {
		return value, nil
	}
	return value, err
}

func parseEach[T tensor.Element](l layout, data []byte, parse func(string) (T, error)) (*tensor.Tensor, error) {
	values := make([]T, 0, min(l.count, len(data)/2+1))
	for word := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r <= ' ' || r == ',' || r == '[' || r == ']' }) {
		value, err := parse(word)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a value of type %s", word, datatypes[l.dtype])
		}
		if len(values) == l.count {
			return nil, fmt.Errorf("the shape %s needs %d values, but there are more", l.shape, l.count)
		}
		values = append(values, value)
	}
	return fromValues(l, values)
}

func stringsFromJSON(l layout, data []byte) (*tensor.Tensor, error) {
	var texts []string
	for decoder := json.NewDecoder(bytes.NewReader(data)); len(texts) <= l.count; {
		token, err := decoder.Token()
		if err != nil {
			break // the end, since the JSON is valid
		}
		if s, ok := token.(string); ok {
			texts = append(texts, s)
		} else if token != json.Delim('[') && token != json.Delim(']') {
			return nil, fmt.Errorf("%v is not a string", token)
		}
	}
	return fromValues(l, texts)
}

// toJSON writes a flat array.
func toJSON(t *tensor.Tensor) ([]byte, error) {
	switch dtype := t.DType(); {
	case dtype == tensor.String:
		return marshalAs[string](t)
	case dtype == tensor.Bool:
		return marshalAs[bool](t)
	case dtype == tensor.Uint64:
		return marshalAs[uint64](t)
	case dtype.IsInteger():
		return marshalAs[int64](t)
	}
	values, err := valuesAs[float64](t)
	data := []byte{'['}
	for i, value := range values {
		if i > 0 {
			data = append(data, ',')
		}
		data = appendFloat(data, value, max(8*t.DType().Size(), 32))
	}
	return append(data, ']'), err
}

// appendFloat stays within JSON, which has no NaN or infinity. Parsers read these as such.
func appendFloat(data []byte, value float64, bits int) []byte {
	switch {
	case math.IsNaN(value):
		return append(data, "null"...)
	case math.IsInf(value, 1):
		return append(data, "1e999"...)
	case math.IsInf(value, -1):
		return append(data, "-1e999"...)
	default:
		return strconv.AppendFloat(data, value, 'g', -1, bits)
	}
}

func marshalAs[T tensor.Element](t *tensor.Tensor) ([]byte, error) {
	values, err := valuesAs[T](t)
	if err != nil {
		return nil, err
	}
	return json.Marshal(append([]T{}, values...))
}

func valuesAs[T tensor.Element](t *tensor.Tensor) (values []T, err error) {
	if t.DType() != tensor.DTypeOf[T]() {
		t, err = t.Convert(tensor.DTypeOf[T]())
		if err != nil {
			return nil, err
		}
	}
	return tensor.Data[T](t)
}
