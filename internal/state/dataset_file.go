package state

import (
	"bufio"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/tensor"
)

// Format reads the record of a file that has the given number, counted from 1. It returns io.EOF at a clean end.
type Format func(r *bufio.Reader, number int, limits limit.Limits) (string, error)

// Records returns a dataset of the records of files, as strings. Compression is "", "GZIP" or "ZLIB".
// After an error it goes on with the next file.
func Records(names []string, compression string, format Format) (*Dataset, error) {
	if compression != "" && compression != "GZIP" && compression != "ZLIB" {
		return nil, fmt.Errorf("compression %q is not supported: use GZIP or ZLIB", compression)
	}
	return derive(func() cursor { return &fileCursor{names: names, compression: compression, format: format} }), nil
}

type fileCursor struct {
	names       []string // from the open file on
	compression string
	format      Format
	file        fs.File
	reader      *bufio.Reader
	records     int // read from the open file
}

func (f *fileCursor) next(env *runenv.Env) (Element, error) {
	for len(f.names) > 0 {
		name := f.names[0]
		record, err := f.read(env)
		if err == nil {
			return Element{tensor.Scalar(record)}, nil
		}
		f.close()
		f.names = f.names[1:]
		if !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("file %q: %w", name, err)
		}
		if err := env.Stopped(); err != nil {
			return nil, err
		}
	}
	return nil, ErrEnd
}

func (f *fileCursor) read(env *runenv.Env) (string, error) {
	if f.file == nil {
		if err := f.open(env); err != nil {
			return "", err
		}
	}
	f.records++
	return f.format(f.reader, f.records, env.Limits)
}

func (f *fileCursor) open(env *runenv.Env) (err error) {
	const bufferSize = 64 << 10
	f.file, err = env.Files.Open(f.names[0])
	if err != nil {
		return err
	}
	f.file = env.Open.Hold(f.file)
	stored := bufio.NewReaderSize(f.file, bufferSize)
	if _, err := stored.Peek(1); err != nil && f.compression != "" {
		return err // an empty file has no records, and no header either
	}
	var plain io.Reader = stored
	switch f.compression {
	case "GZIP":
		plain, err = gzip.NewReader(stored)
	case "ZLIB":
		plain, err = zlib.NewReader(stored)
	}
	if err == nil {
		f.reader, f.records = bufio.NewReaderSize(plain, bufferSize), 0
	}
	return err
}

func (f *fileCursor) close() {
	if f.file != nil {
		_ = f.file.Close() // it was only read
	}
	f.file, f.reader = nil, nil
}
