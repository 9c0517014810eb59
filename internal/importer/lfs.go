package importer

import (
	"bytes"
	"errors"
)

// ErrLFSPointer is for the short text that a clone without Git LFS leaves in place of a large file.
var ErrLFSPointer = errors.New("this is a Git LFS pointer, not the file that it stands for: fetch that with git lfs pull")

// IsLFSPointer recognises such a file by its first bytes.
func IsLFSPointer(start []byte) bool {
	return bytes.HasPrefix(start, []byte("version https://git-lfs."))
}
