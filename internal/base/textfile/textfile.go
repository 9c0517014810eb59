// Package textfile reads text and JSON as people's editors and shells save them.
package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// AsUTF8 drops a byte order mark, and converts from UTF-16 if the mark says so.
func AsUTF8(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Check refuses text that is not UTF-8. Zero bytes are the sign of UTF-16 without a byte order mark.
func Check(text []byte) error {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return errors.New("the text is not UTF-8: save it as UTF-8")
	}
	return nil
}

// Decode returns a file's content as UTF-8.
func Decode(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, err
	}
	return text, Check(text)
}

// ReadObject returns the text of the one JSON object in r.
func ReadObject(r io.Reader, mostBytes int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, int64(mostBytes)+1))
	if err != nil {
		return nil, err
	}
	if len(content) > mostBytes {
		return nil, fmt.Errorf("it is longer than %d bytes", mostBytes)
	}
	text, err := Decode(content)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, WithLine(err, text)
	}
	if bytes.TrimSpace(text)[0] != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	return text, nil
}

// WithLine adds the line to an error of JSON's syntax, if the text has several.
func WithLine(err error, text []byte) error {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok || !bytes.Contains(bytes.TrimSpace(text), []byte("\n")) {
		return err
	}
	return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:max(syntax.Offset-1, 0)], []byte("\n")), err)
}
