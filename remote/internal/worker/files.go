package worker

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/remote/internal/wire"
)

// fileCache keeps the files of models by their hashes. They are temporary files without names, so they take no memory,
// nothing else can change them, and they go when the process does.
type fileCache struct {
	mu    sync.Mutex
	room  int64
	files []*file // the most recently used last
}

// mostFiles bounds the open files, which empty ones would not.
const mostFiles = 4096

// file is in the cache from its first piece, but is found only once it is whole.
type file struct {
	wire.File
	content *os.File
	// These are for the one who fills it.
	filled int64
	hash   hash.Hash

	// These are guarded by the cache's lock.
	whole bool
	users int
}

// take returns the file with that hash, or else an empty one to fill. The caller must release it.
func (c *fileCache) take(wanted wire.File) (_ *file, whole bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := slices.IndexFunc(c.files, func(f *file) bool { return f.whole && f.Hash == wanted.Hash }); at >= 0 {
		f := c.files[at]
		c.files = append(slices.Delete(c.files, at, at+1), f)
		f.users++
		return f, true, nil
	}
	if err := c.makeRoom(wanted.Size); err != nil {
		return nil, false, err
	}
	content, err := os.CreateTemp("", "gerun-worker-")
	if err != nil {
		return nil, false, fmt.Errorf("the worker cannot keep the model: %w", err)
	}
	_ = os.Remove(content.Name()) // Windows refuses until it is closed
	f := &file{File: wanted, content: content, hash: sha256.New(), users: 1}
	c.files, c.room = append(c.files, f), c.room-f.Size
	return f, false, nil
}

// makeRoom drops the files that have been unused for longest, unless that would not be enough.
func (c *fileCache) makeRoom(size int64) error {
	total, free := c.room, c.room
	for _, f := range c.files {
		if total += f.Size; f.users == 0 {
			free += f.Size
		}
	}
	if size < 0 || size > free {
		return fmt.Errorf("a file of %d bytes is %w", size, &limit.Error{What: "bytes in the worker's cache", Limit: total, Flag: "--cache-bytes"})
	}
	for c.room < size || len(c.files) >= mostFiles {
		at := slices.IndexFunc(c.files, func(f *file) bool { return f.users == 0 })
		if at < 0 {
			return fmt.Errorf("%w: the worker has %d files in use", limit.ErrExceeded, mostFiles)
		}
		c.drop(c.files[at])
	}
	return nil
}

func (c *fileCache) drop(f *file) {
	c.files, c.room = slices.DeleteFunc(c.files, func(other *file) bool { return other == f }), c.room+f.Size
	_ = f.content.Close() // what it holds is not wanted
	_ = os.Remove(f.content.Name())
}

// fill adds a piece to a file, and reports whether that was the last.
func (c *fileCache) fill(f *file, piece []byte) (whole bool, err error) {
	if f.filled += int64(len(piece)); f.filled > f.Size {
		return false, errors.New("the file is longer than was said")
	}
	if _, err := io.MultiWriter(f.content, f.hash).Write(piece); err != nil {
		return false, fmt.Errorf("the worker cannot keep the model: %w", err)
	}
	if f.filled < f.Size {
		return false, nil
	}
	if hex.EncodeToString(f.hash.Sum(nil)) != f.Hash {
		return false, fmt.Errorf("%q has changed since the model was compiled", f.Name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	f.whole = true
	return true, nil
}

func (c *fileCache) release(files ...*file) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range files {
		if f.users--; !f.whole {
			c.drop(f)
		}
	}
}

func (c *fileCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range slices.Clone(c.files) {
		if f.users == 0 {
			c.drop(f)
		}
	}
}

// folder shows whole files under the names that a driver gave them.
type folder map[string]*file

func (f folder) Open(name string) (fs.File, error) {
	found := f[name]
	if found == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return openFile{io.NewSectionReader(found.content, 0, found.Size), found.content}, nil
}

type openFile struct {
	*io.SectionReader
	content *os.File
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.content.Stat() }
func (openFile) Close() error                 { return nil }
