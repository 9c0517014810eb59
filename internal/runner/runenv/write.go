package runenv

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gerun/gerun/internal/base/quote"
)

// Write makes a file in a writable directory, with any folders that it needs. What was there stays unless write succeeds.
func (f Files) Write(name string, write func(io.Writer) error) error {
	return f.change(name, func(root *os.Root, inner string) error {
		if err := root.MkdirAll(filepath.Dir(inner), 0o777); err != nil {
			return err
		}
		temporary := inner + ".tmp-" + rand.Text()
		file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		err = errors.Join(write(file), file.Sync(), file.Close())
		if err == nil {
			err = root.Rename(temporary, inner)
		}
		if err != nil {
			_ = root.Remove(temporary) // the first error is the one to tell
		}
		return err
	})
}

// Remove removes a file or an empty folder in a writable directory.
func (f Files) Remove(name string) error { return f.change(name, (*os.Root).Remove) }

// change acts on a name through the writable directory that really holds it. A relative name starts at the working directory.
func (f Files) change(name string, act func(root *os.Root, inner string) error) error {
	if f.sealed() {
		return errSealed
	}
	place, err := resolvePlanned(name)
	if err != nil {
		return err
	}
	dir, inner, found := within(f.Writable, place)
	if !found {
		return fmt.Errorf("the model may not write %s: allow that with --allow-write %s", name, quote.Command(filepath.Dir(place)))
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	return errors.Join(act(root, inner), root.Close())
}

// resolvePlanned is resolve for a name whose last parts may not exist yet.
func resolvePlanned(name string) (string, error) {
	place, err := resolve(name)
	parent := filepath.Dir(name)
	if !errors.Is(err, fs.ErrNotExist) || parent == name {
		return place, err
	}
	place, err = resolvePlanned(parent)
	return filepath.Join(place, filepath.Base(name)), err
}

// FS offers Open as a file system, though one that takes any name that Open does.
func (f Files) FS() fs.FS { return named{f} }

type named struct{ files Files }

func (n named) Open(name string) (fs.File, error) {
	file, err := n.files.Open(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return file, nil
}
