package feed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/internal/base/textfile"
	"github.com/gerun/gerun/tensor"
)

// parseJSON makes a source of nested arrays or a single value, or one of each field of an object.
func parseJSON(name, origin string, text []byte) ([]*Source, error) {
	source := func(name string, value []byte) *Source {
		return &Source{Name: name, origin: origin, read: func(want graph.Desc) (*tensor.Tensor, error) {
			t, err := decodeJSON(value, want.DType)
			if err != nil {
				return nil, err
			}
			return withUnitAxes(t, want), nil
		}}
	}
	fields, err := objectFields(text)
	if err != nil {
		return nil, textfile.WithLine(err, text)
	}
	if fields == nil {
		return []*Source{source(name, text)}, nil
	}
	members := map[string]*Source{}
	for key, value := range fields {
		members[key] = source(key, value)
	}
	return pick(name, members)
}

// objectFields checks that text is JSON, and returns its fields, or nil if it is not an object.
func objectFields(text []byte) (map[string]json.RawMessage, error) {
	if !json.Valid(text) {
		err := json.Unmarshal(text, new(json.RawMessage))
		if bytes.Contains(text, []byte("NaN")) || bytes.Contains(text, []byte("Infinity")) {
			err = fmt.Errorf(`%w; JSON needs quotes around "NaN" and "Infinity"`, err)
		}
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	if first, _ := tokens.Token(); first != json.Delim('{') {
		return nil, nil
	}
	fields := map[string]json.RawMessage{}
	for tokens.More() {
		token, err := tokens.Token()
		var value json.RawMessage
		if err := errors.Join(err, tokens.Decode(&value)); err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if fields[key] != nil {
			return nil, fmt.Errorf("the field %q is there twice", key)
		}
		fields[key] = value
	}
	return fields, nil
}

// decodeJSON reads valid JSON as a tensor of the given type. If that is not known, numbers are float32.
func decodeJSON(text []byte, dtype tensor.DType) (*tensor.Tensor, error) {
	if dtype == tensor.Unknown {
		dtype = guessType(text)
	}
	switch {
	case dtype == tensor.String:
		return decodeAs(text, dtype, parseString)
	case dtype == tensor.Bool:
		return decodeAs(text, dtype, parseBool)
	case dtype == tensor.Uint64:
		return decodeAs(text, dtype, parseUnsigned)
	case dtype.IsInteger():
		return decodeAs(text, dtype, parseInteger)
	case dtype.IsFloat():
		return decodeAs(text, dtype, parseFloat)
	default:
		return nil, fmt.Errorf("JSON cannot give values of type %s", dtype)
	}
}

func guessType(text []byte) tensor.DType {
	switch first := bytes.TrimLeft(text, "["+jsonSpace); first[0] {
	case '"':
		return tensor.String
	case 't', 'f':
		return tensor.Bool
	default:
		return tensor.Float32
	}
}

func decodeAs[T tensor.Element](text []byte, dtype tensor.DType, parse func([]byte) (T, bool)) (*tensor.Tensor, error) {
	var values []T
	shape, err := walkArrays(text, func(word []byte) error {
		value, ok := parse(word)
		if !ok {
			return fmt.Errorf("%.40s is not a value of type %s", quote.Name(string(word)), dtype)
		}
		values = append(values, value)
		return nil
	})
	if err != nil {
		return nil, err
	}
	t, err := tensor.Wrap(values, shape...)
	if err != nil {
		return nil, errRagged
	}
	return Fit(t, graph.Desc{DType: dtype})
}

const jsonSpace = " \t\r\n"

var errRagged = errors.New("the arrays are ragged: those at one depth must all have the same length")

// walkArrays visits the values in nested arrays of valid JSON, and returns their shape.
// It is several times faster than encoding/json's tokens, and keeps nothing for each value.
func walkArrays(text []byte, visit func(word []byte) error) (tensor.Shape, error) {
	var shape tensor.Shape
	var lengths []int // so far, of the arrays that are open
	rank := -1
	for len(text) > 0 {
		size, depth := 1, len(lengths)
		switch text[0] {
		case ',', ' ', '\t', '\r', '\n':
		case '{':
			return nil, errors.New("want a value or nested arrays, got an object")
		case '[':
			lengths = append(lengths, 0)
			if depth == len(shape) {
				shape = append(shape, -1)
			}
		case ']':
			if known := shape[depth-1]; known >= 0 && known != lengths[depth-1] {
				return nil, errRagged
			}
			shape[depth-1], lengths = lengths[depth-1], lengths[:depth-1]
			countOne(lengths)
		default:
			if rank >= 0 && rank != depth {
				return nil, errRagged
			}
			rank, size = depth, wordLength(text)
			if err := visit(text[:size]); err != nil {
				return nil, err
			}
			countOne(lengths)
		}
		text = text[size:]
	}
	return shape, nil
}

func countOne(lengths []int) {
	if len(lengths) > 0 {
		lengths[len(lengths)-1]++
	}
}

// wordLength measures the string, number or keyword that valid JSON starts with.
func wordLength(text []byte) int {
	if text[0] == '"' {
		at := 1
		for ; text[at] != '"'; at++ {
			if text[at] == '\\' {
				at++
			}
		}
		return at + 1
	}
	if at := bytes.IndexAny(text, ",]"+jsonSpace); at >= 0 {
		return at
	}
	return len(text)
}

// parseString reads null as the empty string, which is what an empty cell of a table gives.
func parseString(word []byte) (s string, ok bool) {
	err := json.Unmarshal(word, &s)
	return s, err == nil
}

func parseBool(word []byte) (value, ok bool) { return word[0] == 't', word[0] == 't' || word[0] == 'f' }

func parseFloat(word []byte) (float64, bool) {
	switch string(word) {
	case `"NaN"`, "null":
		return math.NaN(), true
	case `"Infinity"`:
		return math.Inf(1), true
	case `"-Infinity"`:
		return math.Inf(-1), true
	}
	x, err := strconv.ParseFloat(string(word), 64)
	return x, err == nil
}

// parseInteger also takes 3.0 and 1e3, up to where a float64 holds every integer.
func parseInteger(word []byte) (int64, bool) {
	if n, err := strconv.ParseInt(string(word), 10, 64); err == nil {
		return n, true
	}
	x, ok := parseFloat(word)
	return int64(x), ok && x == math.Trunc(x) && math.Abs(x) < 1<<53
}

func parseUnsigned(word []byte) (uint64, bool) {
	if n, err := strconv.ParseUint(string(word), 10, 64); err == nil {
		return n, true
	}
	n, ok := parseInteger(word)
	return uint64(n), ok && n >= 0
}
