package importer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/base/limit"
)

// Source is the bytes of a model's file, to be read once.
type Source struct {
	io.Reader
	Size int64
}

// FromBytes returns a Source on data.
func FromBytes(data []byte) Source { return Source{bytes.NewReader(data), int64(len(data))} }

// Unmarshal reads a binary message, without holding the whole file in memory beside its weights.
// Its error completes the words "the file is", and says what the file should be, as in "a GraphDef".
func (s Source) Unmarshal(into proto.Message, what string, limits limit.Limits) error {
	limits = limits.OrDefault()
	w := wire{Reader: bufio.NewReader(s), limits: limits}
	switch err := w.message(into.ProtoReflect(), s.Size, messageDepth(limits)); {
	case err == nil, errors.Is(err, limit.ErrExceeded):
		return err
	case strings.Contains(err.Error(), "recursion depth"): // protobuf exports no such error
		return tooDeep(limits)
	case errors.Is(err, io.EOF):
		return unreadable(what, io.ErrUnexpectedEOF)
	default:
		return unreadable(what, err)
	}
}

// UnmarshalFromText is Unmarshal for protobuf's text form.
func (s Source) UnmarshalFromText(into proto.Message, what string, limits limit.Limits, options prototext.UnmarshalOptions) error {
	text, err := io.ReadAll(s)
	if err != nil {
		return unreadable(what, err)
	}
	// The parser has a limit of its own, but skips unknown fields by recursion without one.
	limits = limits.OrDefault()
	if textDepth(text) > messageDepth(limits) {
		return tooDeep(limits)
	}
	options.DiscardUnknown = true
	if err := options.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), into); err != nil {
		return unreadable(what, err)
	}
	return nil
}

func unreadable(what string, cause error) error {
	return fmt.Errorf("truncated, damaged, or not %s: %w", what, cause)
}

// messageDepth is how deeply a file's messages may nest. A subgraph of ONNX's takes three levels,
// and the rest is what protobuf's C++ reader allows in all.
func messageDepth(limits limit.Limits) int {
	const mostThatFitOnAStack = 100_000
	return 3*min(limits.Nesting, mostThatFitOnAStack) + 100
}

func tooDeep(limits limit.Limits) error {
	return &limit.Error{What: "levels of nesting", Limit: int64(limits.Nesting), Flag: "--max-nesting"}
}

// textDepth returns how deeply the messages of a text nest.
func textDepth(text []byte) (deepest int) {
	depth := 0
	var until byte // what ends the string or the comment that we are in
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case until != 0 && c == until:
			until = 0
		case until != 0:
			if c == '\\' && until != '\n' {
				i++
			}
		case c == '"', c == '\'':
			until = c
		case c == '#':
			until = '\n'
		case c == '{', c == '<':
			depth++
			deepest = max(deepest, depth)
		case c == '}', c == '>':
			depth--
		}
	}
	return deepest
}
