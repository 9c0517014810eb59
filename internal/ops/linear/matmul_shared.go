package linear

import (
	"runtime"
	"sync"
	"unsafe"
	"weak"

	"github.com/gerun/gerun/internal/kernels/lowbit"
	"github.com/gerun/gerun/tensor"
)

// packings packs a constant once however many ops use it, as a product and a table of embeddings may.
// Its keys and values point weakly, so it keeps neither a constant nor its packing alive.
type packings[K comparable, P any] struct{ entries sync.Map }

type packing[P any] struct {
	mu     sync.Mutex
	packed weak.Pointer[P]
}

func (p *packings[K, P]) get(key K, pack func() *P) *P {
	stored, _ := p.entries.LoadOrStore(key, new(packing[P]))
	entry, _ := stored.(*packing[P])
	entry.mu.Lock()
	defer entry.mu.Unlock()
	packed := entry.packed.Value()
	if packed == nil {
		packed = pack()
		entry.packed = weak.Make(packed)
		runtime.AddCleanup(packed, func(key K) { p.entries.CompareAndDelete(key, entry) }, key)
	}
	return packed
}

type matrixKey struct {
	constant   weak.Pointer[tensor.Tensor]
	transposed bool
}

// blocksKey goes by memory, since a table of embeddings is a reshaped view of the weights that it is tied to.
type blocksKey struct {
	levels, scales, zeros     weak.Pointer[byte]
	groups                    weak.Pointer[int32]
	formats                   [3]lowbit.Format
	depth, columns, blockSize int
}

var (
	halfPackings  packings[matrixKey, lowbit.Weights]
	blockPackings packings[blocksKey, lowbit.Weights]
)

func sharedHalves(constant *tensor.Tensor, transposed bool, pack func() *lowbit.Weights) *lowbit.Weights {
	return halfPackings.get(matrixKey{weak.Make(constant), transposed}, pack)
}

func sharedBlocks(b *lowbit.Blocks) *lowbit.Weights {
	return blockPackings.get(blocksKey{
		startOf(b.Levels.Data), startOf(b.Scales.Data), startOf(b.Zeros.Data), startOf(b.Groups),
		[3]lowbit.Format{b.Levels.Format, b.Scales.Format, b.Zeros.Format}, b.Depth, b.Columns, b.BlockSize,
	}, b.Pack)
}

func startOf[T byte | int32](values []T) weak.Pointer[T] { return weak.Make(unsafe.SliceData(values)) }
