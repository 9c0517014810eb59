package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// ErrLocked says that another writer has a file.
var ErrLocked = errors.New("the file is in use")

// A temporary file's writer holds its lock if the name starts with lockedPrefix. Where locks do not work, and for
// the files of releases that took none, only its age tells that a file is stale.
const (
	lockedPrefix = ".gerun-"
	staleAge     = 24 * time.Hour
)

var temporaryName = regexp.MustCompile(`^\.(gerun-)?[A-Z2-7]{26,}\.partial$`)

// createTemporary makes and locks a new file in a folder.
func createTemporary(folder string, mode fs.FileMode) (*os.File, func(), error) {
	for {
		path := filepath.Join(folder, lockedPrefix+rand.Text()+".partial")
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return nil, nil, err
		}
		unlock, lockErr := Lock(path)
		if _, err := os.Lstat(path); !errors.Is(lockErr, ErrLocked) && !errors.Is(err, fs.ErrNotExist) {
			return file, unlock, nil
		}
		// Another process took it for stale before it was locked.
		unlock()
		_ = file.Close()
	}
}

// removeStale removes the temporary files that killed processes have left in a folder, as far as it may.
func removeStale(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		match := temporaryName.FindStringSubmatch(entry.Name())
		if match == nil || !entry.Type().IsRegular() {
			continue
		}
		path, tookLock := filepath.Join(folder, entry.Name()), match[1] != ""
		unlock, lockErr := Lock(path)
		info, err := entry.Info()
		old := err == nil && time.Since(info.ModTime()) > staleAge
		if tookLock && lockErr == nil || old && !errors.Is(lockErr, ErrLocked) {
			_ = os.Remove(path)
		}
		unlock()
	}
}
