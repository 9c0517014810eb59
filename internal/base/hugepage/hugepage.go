// Package hugepage allocates large arrays on huge pages, where the system gives those to whoever asks.
//
// Kernels stream through megabytes of weights and images. On small pages that misses in the TLB every 4 KiB,
// which in a virtual machine is costly, and the pages fall unevenly on the cache's sets.
package hugepage

import "unsafe"

const (
	pageSize = 2 << 20
	// smallest is the size from which an array is worth a system call.
	smallest = 128 << 10
)

// Make is make([]T, n). The memory is Go's own, and is collected as usual.
func Make[T byte | float32](n int) []T {
	values := make([]T, n)
	if size := uintptr(n) * unsafe.Sizeof(values[0]); size >= smallest {
		start := uintptr(unsafe.Pointer(&values[0]))
		first := start &^ (pageSize - 1)
		advise(first, (start+size-first+pageSize-1)&^(pageSize-1))
	}
	return values
}
