package integer

import (
	"sync"
	"unsafe"
)

// workspace is the memory that one chunk of work uses and then gives back. It holds the arguments of the routines too,
// which would otherwise be allocated for each call through a function value.
type workspace struct {
	patches, padding         buffer[byte]
	sums, offsets, rowTotals buffer[int32]
	scales, shifts           buffer[float32]

	arguments
}

type arguments struct {
	tile     tile
	row      row
	terms    terms
	block    block
	window   window
	addition addition
	lookup   lookup
	runCopy  runCopy
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func borrowWorkspace() *workspace {
	w, _ := workspaces.Get().(*workspace)
	return w
}

func (w *workspace) release() {
	clear(w.window.taps[:cap(w.window.taps)])
	w.arguments = arguments{window: window{taps: w.window.taps}}
	workspaces.Put(w)
}

type buffer[T byte | int32 | float32] []T

// sized returns n elements of any value, which start on a cache line.
func (b *buffer[T]) sized(n int) []T {
	if len(*b) < n {
		*b = unsafe.Slice((*T)(unsafe.Pointer(&alignedBytes(n * int(unsafe.Sizeof(T(0))))[0])), n)
	}
	return (*b)[:n]
}
