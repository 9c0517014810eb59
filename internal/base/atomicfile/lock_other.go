//go:build !(linux || darwin || dragonfly || freebsd || netbsd || openbsd)

package atomicfile

import "errors"

// Lock cannot claim a file on this system.
func Lock(string) (unlock func(), err error) { return func() {}, errors.ErrUnsupported }
