package feed

import (
	"bytes"
	"errors"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errEncoding = errors.New("the text is not UTF-8: save it as UTF-8")

// asUTF8 drops a byte order mark, and converts from UTF-16 if the mark says so.
func asUTF8(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// ReadText returns a file's text in UTF-8. Its errors do not name the file.
func ReadText(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	text, err := io.ReadAll(asUTF8(f))
	if err == nil {
		err = checkText(text)
	}
	return text, err
}

// checkText refuses other encodings. Zero bytes are the sign of UTF-16 without a byte order mark.
func checkText(text []byte) error {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return errEncoding
	}
	return nil
}
