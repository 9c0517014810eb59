package runenv

import (
	"io/fs"
	"runtime"
	"sync"
)

// OpenFiles holds the files that stay open from one run to the next, so that none outlasts its program.
// The zero value is empty, and nil holds nothing.
type OpenFiles struct{ files sync.Map }

type heldFile struct {
	fs.File
	owner *OpenFiles
	key   *fs.File
}

// Hold returns file in a form that is also closed by Close, or once it is garbage, as when its session is dropped.
func (o *OpenFiles) Hold(file fs.File) fs.File {
	if o == nil {
		return file
	}
	held := &heldFile{file, o, &file}
	o.files.Store(held.key, nil)
	runtime.AddCleanup(held, o.release, held.key)
	return held
}

func (f *heldFile) Close() error {
	f.owner.release(f.key)
	return nil
}

// Close closes the files that are still open.
func (o *OpenFiles) Close() {
	for key := range o.files.Range {
		o.release(key.(*fs.File))
	}
}

func (o *OpenFiles) release(key *fs.File) {
	if _, open := o.files.LoadAndDelete(key); open {
		_ = (*key).Close() // it was only read
	}
}
