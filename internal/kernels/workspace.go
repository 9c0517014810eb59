package kernels

import (
	"sync"
	"unsafe"

	"github.com/gerun/gerun/internal/base/hugepage"
)

// cacheLine is the number of floats in a line of the cache.
const cacheLine = 16

// alignedFloats allocates zeros that start on a cache line, so that no vector straddles two.
func alignedFloats(n int) []float32 {
	floats := hugepage.Make[float32](n + cacheLine - 1)
	skip := int(-uintptr(unsafe.Pointer(&floats[0])) / 4 % cacheLine)
	return floats[skip : skip+n : skip+n]
}

// workspace is the memory that one chunk of work uses and then gives back. A
// pool keeps it near the core that used it last, and frees it when idle.
type workspace struct {
	band, operand, sums, strip floatBuffer
	chained                    [MaxChain]floatBuffer
	lineTiles                  []lineTile
	pairedRows                 []pairedRow
	rowOffsets, taps           []int
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func borrowWorkspace() *workspace {
	w, _ := workspaces.Get().(*workspace)
	return w
}

func (w *workspace) release() { workspaces.Put(w) }

type floatBuffer []float32

// sized returns n floats of any value.
func (b *floatBuffer) sized(n int) []float32 {
	if len(*b) < n {
		*b = alignedFloats(n)
	}
	return (*b)[:n]
}
