// Package lowbit multiplies float32 rows by weights that stay as small as a model's file has them: levels of 2, 4
// or 8 bits in blocks with a scale and a zero each, or floats of 16 bits. A weight is widened only in a register or,
// for many rows, in the cache.
//
// The assembly is written by the program in asmgen/lowbit. Each routine has a Go twin, which the tests compare it with.
package lowbit

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/x448/float16"

	"github.com/gerun/gerun/internal/base/hugepage"
	"github.com/gerun/gerun/internal/kernels"
)

// Format is how one number is stored.
type Format int

// The formats. Levels are unsigned, with the first of a byte in its lowest bits.
const (
	Levels2 Format = iota
	Levels4
	Levels8
	Float16
	BFloat16
	Float32
)

// Bits is the size of one number.
func (f Format) Bits() int { return [...]int{2, 4, 8, 16, 16, 32}[f] }

// Numbers is an array in any format.
type Numbers struct {
	Format Format
	Data   []byte
}

// At returns number i.
func (n Numbers) At(i int) float32 {
	switch n.Format {
	case Float32:
		return math.Float32frombits(binary.NativeEndian.Uint32(n.Data[4*i:]))
	case BFloat16:
		return math.Float32frombits(uint32(binary.NativeEndian.Uint16(n.Data[2*i:])) << 16)
	case Float16:
		return float16.Frombits(binary.NativeEndian.Uint16(n.Data[2*i:])).Float32()
	default:
		return float32(n.level(i))
	}
}

func (n Numbers) level(i int) byte {
	bits := n.Format.Bits()
	return n.Data[i*bits/8] >> (i * bits % 8) & byte(1<<bits-1)
}

const (
	// panelWidth is the number of columns that lie side by side. It is the same for every instruction set.
	panelWidth = kernels.StripWidth
	// wordBytes is how much of one column of levels lies together.
	wordBytes = 4
	// lineBytes holds a word of each column of a panel.
	lineBytes = panelWidth * wordBytes
	// floatStep is the depth that a routine for floats takes at a time. It is the size of their blocks, which have no scales.
	floatStep = 8
)

// Weights is the right operand of a product, in the order that the kernels read it: panel after panel.
// A panel of levels is lines of words, and a panel of floats is its rows.
type Weights struct {
	depth, columns    int
	blocks, blockSize int

	values Numbers
	// Scales and zeros go by panel, block and column. Without zeros, all are the middle level.
	scales, zeros Numbers
	// order, if set, has the index in the inputs for each place in the blocks, or -1 for padding.
	order []int32
}

// Depth is the number of rows.
func (w *Weights) Depth() int { return w.depth }

// Columns is the number of columns.
func (w *Weights) Columns() int { return w.columns }

func (w *Weights) panels() int      { return ceilDiv(w.columns, panelWidth) }
func (w *Weights) paddedDepth() int { return w.blocks * w.blockSize }
func (w *Weights) panelBytes() int  { return w.paddedDepth() * w.values.Format.Bits() / 8 * panelWidth }
func (w *Weights) hasLevels() bool  { return w.values.Format <= Levels8 }

func (w *Weights) middleLevel() float32 { return float32(int(1) << (w.values.Format.Bits() - 1)) }

// Size is the bytes that a product reads.
func (w *Weights) Size() int { return len(w.values.Data) + len(w.scales.Data) + len(w.zeros.Data) }

// stored returns the level or the float at a place of a column.
func (w *Weights) stored(place, column int) float32 {
	panel, lane := column/panelWidth, column%panelWidth
	if !w.hasLevels() {
		return w.values.At((panel*w.paddedDepth()+place)*panelWidth + lane)
	}
	perWord := 8 * wordBytes / w.values.Format.Bits()
	return w.values.At((panel*w.paddedDepth()+place/perWord*perWord)*panelWidth + lane*perWord + place%perWord)
}

// scaleAndZero returns what turns a block's stored numbers into weights.
func (w *Weights) scaleAndZero(block, column int) (scale, zero float32) {
	at := (column/panelWidth*w.blocks+block)*panelWidth + column%panelWidth
	switch {
	case !w.hasLevels():
		return 1, 0
	case w.zeros.Data == nil:
		return w.scales.At(at), w.middleLevel()
	default:
		return w.scales.At(at), w.zeros.At(at)
	}
}

// Column sets dst to the weights of one column. A table of embeddings can so share the memory of a product.
func (w *Weights) Column(dst []float32, column int) {
	for block := range w.blocks {
		scale, zero := w.scaleAndZero(block, column)
		for place := block * w.blockSize; place < (block+1)*w.blockSize; place++ {
			at := place
			if w.order != nil {
				at = int(w.order[place])
			}
			if 0 <= at && at < w.depth {
				dst[at] = (w.stored(place, column) - zero) * scale
			}
		}
	}
}

// alignedBytes allocates zeros that start on a cache line.
func alignedBytes(n int) []byte {
	bytes := hugepage.Make[byte](n + lineBytes)
	skip := int(-uintptr(unsafe.Pointer(&bytes[0])) % lineBytes)
	return bytes[skip : skip+n : skip+n]
}

// as shows a slice's memory as another type.
func as[To, From byte | uint16 | float32](from []From) []To {
	var to To
	var element From
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), len(from)*int(unsafe.Sizeof(element))/int(unsafe.Sizeof(to)))
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
