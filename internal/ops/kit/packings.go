package kit

import (
	"runtime"
	"sync"
	"weak"

	"github.com/gerun/gerun/tensor"
)

// Packings packs a constant once however many nodes multiply by it, as every step of an unrolled recurrent network does.
// A Way tells apart the forms in which one constant is packed. It keeps neither the constants nor what they become alive.
type Packings[Way comparable, Packed any] struct {
	known sync.Map // from packingKey[Way] to weak.Pointer[Packed]
}

type packingKey[Way comparable] struct {
	constant weak.Pointer[tensor.Tensor]
	way      Way
}

// Get calls pack unless an earlier result is still in use.
func (p *Packings[Way, Packed]) Get(constant *tensor.Tensor, way Way, pack func() *Packed) *Packed {
	key := packingKey[Way]{weak.Make(constant), way}
	entry, _ := p.known.Load(key)
	if known, ok := entry.(weak.Pointer[Packed]); ok {
		if packed := known.Value(); packed != nil {
			return packed
		}
	}
	packed := pack()
	pointer := weak.Make(packed)
	p.known.Store(key, pointer)
	runtime.AddCleanup(packed, func(key packingKey[Way]) { p.known.CompareAndDelete(key, pointer) }, key)
	return packed
}
