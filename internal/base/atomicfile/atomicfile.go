// Package atomicfile saves a file whole or not at all.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// File is written beside its destination, and takes that one's place at Commit.
type File struct {
	temporary   *os.File
	destination string
	unlock      func()
}

// unfinished holds each *File until it is committed or discarded.
var unfinished sync.Map

// Create starts a file. Whatever is at path stays as it is until Commit.
// It also clears the folder of files that killed processes had started.
func Create(path string) (*File, error) {
	destination, mode := path, fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("cannot save %s: it is not a regular file", path)
		}
		mode = info.Mode().Perm()
		destination, err = filepath.EvalSymlinks(path)
		if err != nil {
			return nil, err
		}
	}
	removeStale(filepath.Dir(destination))
	f, unlock, err := createTemporary(filepath.Dir(destination), mode)
	if err != nil {
		return nil, cannotSave(path, err)
	}
	file := &File{f, destination, unlock}
	unfinished.Store(file, nil)
	return file, nil
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.temporary.Write(p)
	return n, cannotSave(f.destination, err)
}

// ReadAt reads back what was written.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.temporary.ReadAt(p, offset) }

// Rename gives the destination another name in its folder.
func (f *File) Rename(name string) { f.destination = filepath.Join(filepath.Dir(f.destination), name) }

// Commit puts the file in its place.
func (f *File) Commit() error {
	err := errors.Join(f.temporary.Sync(), f.temporary.Close())
	if err == nil {
		err = os.Rename(f.temporary.Name(), f.destination)
	}
	f.Discard()
	return cannotSave(f.destination, err)
}

// cannotSave names the user's file in place of the temporary one.
func cannotSave(path string, err error) error {
	if err == nil {
		return nil
	}
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	return fmt.Errorf("cannot save %s: %w", path, err)
}

// Discard removes what was written. After Commit it does nothing, so it can be deferred.
func (f *File) Discard() {
	_ = f.temporary.Close()
	_ = os.Remove(f.temporary.Name())
	f.unlock()
	unfinished.Delete(f)
}

// DiscardAll is for a process that exits while other goroutines are still writing.
func DiscardAll() {
	for file := range unfinished.Range {
		file.(*File).Discard()
	}
}
