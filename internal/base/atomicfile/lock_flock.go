//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package atomicfile

import (
	"errors"
	"os"
	"syscall"
)

// Lock claims a file until unlock is called or the process ends, however it does. Unlock is never nil.
// The error is ErrLocked if the file is claimed already. Any other means that it cannot be locked here.
func Lock(path string) (unlock func(), err error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return func() {}, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return func() {}, ErrLocked
		}
		return func() {}, err
	}
	return func() { _ = file.Close() }, nil
}
