//go:build unix

package guard

import (
	"math/rand/v2"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Copy copies values to memory that lies against an unreadable page, at one
// end or the other, so that a kernel which strays past it faults.
func Copy[T any](t testing.TB, values []T) []T {
	t.Helper()
	if len(values) == 0 {
		return nil
	}
	page := os.Getpagesize()
	size := len(values) * int(unsafe.Sizeof(values[0]))
	usable := (size + page - 1) / page * page
	memory, err := unix.Mmap(-1, 0, usable+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := unix.Munmap(memory); err != nil {
			t.Error(err)
		}
	})
	if err := unix.Mprotect(memory[page:page+usable], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	start := page + usable - size
	if rand.IntN(4) == 0 {
		start = page
	}
	placed := unsafe.Slice((*T)(unsafe.Pointer(&memory[start])), len(values))
	copy(placed, values)
	return placed
}
