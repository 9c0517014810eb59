package linear

import (
	"runtime"
	"sync"
	"weak"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/tensor"
)

type packingKey struct {
	constant   weak.Pointer[tensor.Tensor]
	transposed bool
}

// packings maps a packingKey to a weak.Pointer[kernels.Packed], so it keeps neither alive.
var packings sync.Map

// sharedPacking packs a constant once however many nodes multiply by it, as
// every step of an unrolled recurrent network does.
func sharedPacking(constant *tensor.Tensor, transposed bool, pack func() *kernels.Packed) *kernels.Packed {
	key := packingKey{weak.Make(constant), transposed}
	entry, _ := packings.Load(key)
	if known, ok := entry.(weak.Pointer[kernels.Packed]); ok {
		if packed := known.Value(); packed != nil {
			return packed
		}
	}
	packed := pack()
	pointer := weak.Make(packed)
	packings.Store(key, pointer)
	runtime.AddCleanup(packed, func(key packingKey) { packings.CompareAndDelete(key, pointer) }, key)
	return packed
}
