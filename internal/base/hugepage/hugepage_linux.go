package hugepage

import "golang.org/x/sys/unix"

// advise asks for huge pages on a range, and for the part of it that is already in use to move to them.
// It is only advice: the memory is as good without, so failures do not matter.
func advise(start, length uintptr) {
	if _, _, failure := unix.Syscall(unix.SYS_MADVISE, start, length, unix.MADV_HUGEPAGE); failure == 0 {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, length, unix.MADV_COLLAPSE)
	}
}
