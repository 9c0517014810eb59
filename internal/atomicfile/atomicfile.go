// Package atomicfile saves a file whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// File is written beside its destination, and takes that one's place at Commit.
type File struct {
	*os.File
	destination string
}

// unfinished holds each *File until it is committed or discarded.
var unfinished sync.Map

// Create starts a file. Whatever is at path stays as it is until Commit.
func Create(path string) (*File, error) {
	destination, mode := path, fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("cannot save %s: it is not a regular file", path)
		}
		mode = info.Mode().Perm()
		if destination, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
	}
	temporary := filepath.Join(filepath.Dir(destination), "."+rand.Text()+".partial")
	f, err := os.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, fmt.Errorf("cannot save %s: %w", path, errors.Unwrap(err))
	}
	file := &File{f, destination}
	unfinished.Store(file, nil)
	return file, nil
}

// Commit puts the file in its place.
func (f *File) Commit() error {
	err := errors.Join(f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), f.destination)
	}
	f.Discard()
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", f.destination, err)
	}
	return nil
}

// Discard removes what was written. After Commit it does nothing, so it can be deferred.
func (f *File) Discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
	unfinished.Delete(f)
}

// DiscardAll is for a process that exits while other goroutines are still writing.
func DiscardAll() {
	for file := range unfinished.Range {
		file.(*File).Discard()
	}
}
