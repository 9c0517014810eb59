package runenv

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Beside returns the model's folder, for reading the model's other parts. On disk, a symbolic link
// in it is followed only to a place that the model may read.
func (f Files) Beside() fs.FS { return confined{f} }

type confined struct{ files Files }

func (c confined) Open(name string) (fs.File, error) {
	file, err := c.open(name)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err == nil && !info.IsDir() {
		c.files.Opened.addName(name)
	}
	return file, nil
}

// Stat opens no file of a file system that can do without, since that could be a pipe.
func (c confined) Stat(name string) (fs.FileInfo, error) {
	if c.files.Model == nil {
		return fs.Stat(struct{ fs.FS }{c}, name)
	}
	info, err := fs.Stat(c.files.Model, name)
	if err == nil && info.Mode().IsRegular() {
		c.files.Opened.addName(name)
	}
	return info, err
}

func (c confined) open(name string) (fs.File, error) {
	if c.files.Model != nil {
		return c.files.Model.Open(name)
	}
	file, err := c.openOnDisk(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return file, nil
}

func (c confined) openOnDisk(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	dir, inner, err := c.files.locate(filepath.Join(c.files.Folder, name))
	if os.IsNotExist(err) {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	if info, err := os.Stat(filepath.Join(dir, inner)); err == nil && info.IsDir() {
		return os.OpenInRoot(dir, inner)
	}
	return c.files.openBelow(dir, inner)
}
