package main

import (
	"io"

	"github.com/gerun/gerun/internal/base/atomicfile"
)

// outputFile is opened before the work that fills it, so that a bad path costs no work. Without a path it does nothing.
type outputFile struct {
	path string
	file *atomicfile.File
}

func (o *outputFile) create() (err error) {
	if o.path != "" {
		o.file, err = atomicfile.Create(o.path)
	}
	return err
}

func (o *outputFile) fill(write func(io.Writer) error) error {
	if o.file == nil {
		return nil
	}
	if err := write(o.file); err != nil {
		return inFile(o.path, err)
	}
	return o.file.Commit()
}

func (o *outputFile) discard() {
	if o.file != nil {
		o.file.Discard()
		o.file = nil
	}
}
