package feed

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/base/textfile"
)

// ReadText returns a file's text in UTF-8. Its errors do not name the file.
func ReadText(file string, limits limit.Limits) ([]byte, error) {
	content, err := readFile(file, limits)
	if err != nil {
		return nil, err
	}
	return textfile.Decode(content)
}

// readFile bounds a file as if it were a tensor, so that a pipe without an end is refused too.
func readFile(file string, limits limit.Limits) ([]byte, error) {
	const what = "one file"
	limits = limits.OrDefault()
	f, size, err := openSized(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := limits.CheckTotal(size, what); err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	size, err = content.ReadFrom(io.LimitReader(f, min(limits.TensorBytes, math.MaxInt64-1)+1))
	if err != nil {
		return nil, withoutPath(err)
	}
	return content.Bytes(), limits.CheckTotal(size, what)
}

func openSized(file string) (*os.File, int64, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, 0, withoutPath(err)
	}
	f, err := os.Open(file)
	return f, info.Size(), withoutPath(err)
}

// withoutPath is for errors to which the caller adds the file's name.
func withoutPath(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	return err
}
