package main

import (
	"github.com/gerun/gerun/internal/atomicfile"
	"github.com/gerun/gerun/tensor"
)

// archive is an .npz file being saved. A nil one stands for a file that was not asked for.
type archive struct {
	path   string
	file   *atomicfile.File
	writer *tensor.NPZWriter
}

// createArchive opens the file before the work that fills it, so that a bad path costs no work.
func createArchive(path string) (*archive, error) {
	if path == "" {
		return nil, nil
	}
	file, err := atomicfile.Create(path)
	if err != nil {
		return nil, err
	}
	return &archive{path, file, tensor.NewNPZWriter(file)}, nil
}

func (a *archive) add(name string, t *tensor.Tensor) error {
	return inFile(a.path, a.writer.Add(name, t))
}

func (a *archive) commit() error {
	if a == nil {
		return nil
	}
	if err := a.writer.Close(); err != nil {
		return inFile(a.path, err)
	}
	return a.file.Commit()
}

func (a *archive) discard() {
	if a != nil {
		a.file.Discard()
	}
}
