// Package jsonfile reads small JSON files that people save or edit.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the text of the one JSON object in r, which may start with the byte order mark of UTF-8 or UTF-16.
func Read(r io.Reader, mostBytes int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), int64(mostBytes)+1))
	if err != nil {
		return nil, err
	}
	if len(text) > mostBytes {
		return nil, fmt.Errorf("it is longer than %d bytes", mostBytes)
	}
	var object map[string]json.RawMessage
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &object)); bad {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")), syntax)
	}
	if object == nil {
		return nil, errors.New("it is not a JSON object")
	}
	return text, nil
}
