package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
)

// ErrLFSPointer is for the short text that a clone without Git LFS leaves in place of a large file.
var ErrLFSPointer = errors.New("this is a Git LFS pointer, not the file that it stands for: fetch that with git lfs pull")

const lfsStart = "version https://git-lfs."

// IsLFSPointer recognises such a file by its first bytes.
func IsLFSPointer(start []byte) bool {
	return bytes.HasPrefix(start, []byte(lfsStart))
}

// OrLFSPointer returns the cause of a file that seemed damaged: that it is such a pointer, or else err.
func OrLFSPointer(files fs.FS, name string, err error) error {
	if start, _ := ReadRange(files, name, 0, int64(len(lfsStart))); IsLFSPointer(start) {
		return fmt.Errorf("%s: %w", name, ErrLFSPointer)
	}
	return err
}
