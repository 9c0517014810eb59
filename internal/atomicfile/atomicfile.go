// Package atomicfile saves a file whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File is written beside its destination, and takes that one's place at Commit.
type File struct {
	*os.File
	destination string
}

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
	return &File{f, destination}, nil
}

// Commit puts the file in its place.
func (f *File) Commit() error {
	err := errors.Join(f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), f.destination)
	}
	if err != nil {
		f.Discard()
		return fmt.Errorf("cannot save %s: %w", f.destination, err)
	}
	return nil
}

// Discard removes what was written. After Commit it does nothing, so it can be deferred.
func (f *File) Discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}
