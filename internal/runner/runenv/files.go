package runenv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gerun/gerun/internal/base/quote"
)

// ErrNotAllowed is the cause when a model asks for a file that it may not read.
var ErrNotAllowed = errors.New("it is outside the model's folder")

var (
	errNoFile     = fmt.Errorf("%w in the model's folder or in a directory allowed with --allow-read", fs.ErrNotExist)
	errNotRegular = errors.New("it is not a regular file")
	errSealed     = errors.New("a worker reads and writes no file for a model")
)

// Sealed is the folder of a model that came from another machine. That model may not even learn whether a file on disk exists.
type Sealed struct{ fs.FS }

// Files is all that a model may read and write. The zero value allows nothing.
//
// A relative name is looked for in the model's folder, and then from the working directory.
// What counts is where a file really is, after symbolic links.
type Files struct {
	// Folder is the directory that holds the model, if it is on disk.
	Folder string
	// Model is the model's folder, if it is not on disk.
	Model fs.FS
	// Allowed lists further directories.
	Allowed []string
	// Writable lists the directories that it may write in, and read too.
	Writable []string
	// Opened is told of each file that is opened.
	Opened *Opened
}

// Open opens a regular file for reading. Its error does not repeat the name.
func (f Files) Open(name string) (fs.File, error) {
	file, err := f.open(name)
	if err == nil {
		f.Opened.addName(path.Clean(name))
	}
	return file, err
}

func (f Files) open(name string) (fs.File, error) {
	if inner := path.Clean(name); f.Model != nil && fs.ValidPath(inner) {
		if _, err := fs.Stat(f.Model, inner); err == nil {
			return openRegular(f.Model, inner)
		}
	}
	failure := errNoFile
	for _, place := range f.places(name) {
		dir, inner, err := f.locate(place)
		if err == nil {
			return f.openBelow(dir, inner)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			failure = err
		}
	}
	return nil, failure
}

// Glob returns the names, in order, of the files that match a pattern and may be read.
func (f Files) Glob(pattern string) ([]string, error) {
	if f.Model != nil {
		if names, err := fs.Glob(f.Model, path.Clean(pattern)); err != nil || len(names) > 0 {
			return names, err
		}
	}
	var failure error
	for _, place := range f.places(pattern) {
		if _, _, err := f.locate(fixedPart(place)); err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				failure = err
			}
			continue
		}
		names, err := filepath.Glob(place)
		names = slices.DeleteFunc(names, func(name string) bool {
			_, _, err := f.locate(name)
			return err != nil
		})
		if err != nil || len(names) > 0 {
			return names, err
		}
	}
	return nil, failure
}

// fixedPart returns a pattern up to the directory that holds its first wildcard.
func fixedPart(pattern string) string {
	if wildcard := strings.IndexAny(pattern, "*?["); wildcard >= 0 {
		return filepath.Dir(pattern[:wildcard] + "*")
	}
	return pattern
}

// places lists the paths that a name may mean.
func (f Files) places(name string) []string {
	if f.Folder == "" || filepath.IsAbs(name) {
		return []string{name}
	}
	return []string{filepath.Join(f.Folder, name), name}
}

// locate returns a readable directory that holds the path, and the way from one to the other.
func (f Files) locate(name string) (dir, inner string, err error) {
	if f.sealed() {
		return "", "", errSealed
	}
	name, err = resolve(name)
	if err != nil {
		return "", "", err
	}
	dir, inner, found := within(slices.Concat([]string{f.Folder}, f.Allowed, f.Writable), name)
	if found {
		return dir, inner, nil
	}
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		name = filepath.Dir(name)
	}
	return "", "", fmt.Errorf("%w: allow it with --allow-read %s", ErrNotAllowed, quote.Command(name))
}

func (f Files) sealed() bool {
	_, sealed := f.Model.(Sealed)
	return sealed
}

// within finds the directory that holds a resolved path.
func within(dirs []string, name string) (dir, inner string, found bool) {
	for _, candidate := range dirs {
		dir, err := resolve(candidate)
		if err != nil {
			continue
		}
		if inner, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(inner) {
			return dir, inner, true
		}
	}
	return "", "", false
}

func resolve(name string) (string, error) {
	if name == "" {
		return "", fs.ErrNotExist
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// openBelow goes through os.Root, so that a link put in since the path was resolved cannot lead out.
func (f Files) openBelow(dir, inner string) (fs.File, error) {
	f.Opened.add(filepath.Join(dir, inner))
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return openRegular(root.FS(), filepath.ToSlash(inner))
}

// openRegular refuses pipes and devices, which could block for ever.
func openRegular(files fs.FS, name string) (fs.File, error) {
	info, err := fs.Stat(files, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	return files.Open(name)
}
