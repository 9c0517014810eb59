package lowbit

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/gerun/gerun/internal/kernels"
)

// Blocks is a quantised matrix as files hold it: column after column, each cut into blocks and padded to whole ones.
// A weight is (level - zero) * scale.
type Blocks struct {
	Depth, Columns int
	BlockSize      int // a multiple of 8
	Levels         Numbers
	// Scales are floats, one for each block. So are Zeros, or else they are levels, and each column's start on a byte.
	// Without them, a zero is the middle level.
	Scales, Zeros Numbers
	// Groups, if set, says which block's scale and zero each row takes, instead of the block that it lies in.
	Groups []int32
}

// PerColumn is the number of blocks in a column.
func (b *Blocks) PerColumn() int { return ceilDiv(b.Depth, b.BlockSize) }

// ColumnBytes is the size of a column's levels.
func (b *Blocks) ColumnBytes() int { return b.PerColumn() * b.BlockSize / 8 * b.Levels.Format.Bits() }

// ZerosPerColumn counts the padding too.
func (b *Blocks) ZerosPerColumn() int {
	bits := b.Zeros.Format.Bits()
	return ceilDiv(b.PerColumn()*bits, 8) * 8 / bits
}

// Pack copies the matrix, whose arrays must be as long as its sizes say.
func (b *Blocks) Pack() *Weights {
	w := &Weights{depth: b.Depth, columns: b.Columns, blocks: b.PerColumn(), blockSize: b.BlockSize, values: Numbers{Format: b.Levels.Format}}
	sources := make([]int, w.blocks) // the block of b that each takes its scale and zero from
	for block := range sources {
		sources[block] = block
	}
	if perWord := 8 * wordBytes / b.Levels.Format.Bits(); b.Groups != nil || b.BlockSize%perWord != 0 {
		w.blockSize = ceilDiv(b.BlockSize, perWord) * perWord
		w.order, sources = b.regroup(w.blockSize)
		w.blocks = len(sources)
	}
	w.values.Data = alignedBytes(w.panels() * w.panelBytes())
	if w.order == nil {
		transposeWords(w.values.Data, b.Levels.Data, b.Columns, b.ColumnBytes()/wordBytes)
	} else {
		b.copyLevels(w)
	}
	w.scales = w.packByBlock(b.Scales, b.PerColumn(), sources)
	if b.Zeros.Data != nil {
		w.zeros = w.packByBlock(b.Zeros, b.ZerosPerColumn(), sources)
	}
	return w
}

// regroup puts the rows that share a scale into blocks of their own.
func (b *Blocks) regroup(blockSize int) (order []int32, sources []int) {
	members := make([][]int32, b.PerColumn())
	for row := range b.Depth {
		group := row / b.BlockSize
		if b.Groups != nil {
			group = int(b.Groups[row])
		}
		members[group] = append(members[group], int32(row))
	}
	for group, rows := range members {
		for block := range slices.Chunk(rows, blockSize) {
			order = append(append(order, block...), slices.Repeat([]int32{-1}, blockSize-len(block))...)
			sources = append(sources, group)
		}
	}
	return order, sources
}

// transposeWords makes panels of columns that are so many words long, without looking inside the words.
func transposeWords(to, from []byte, columns, words int) {
	if uintptr(unsafe.Pointer(&from[0]))%wordBytes != 0 {
		from = append(alignedBytes(len(from))[:0], from...)
	}
	dst, src := as[float32](to), as[float32](from)
	for column := 0; column < columns; column += panelWidth {
		kernels.Transpose(dst[column*words:], panelWidth, src[column*words:], words, min(panelWidth, columns-column), words)
	}
}

func (b *Blocks) copyLevels(w *Weights) {
	bits := b.Levels.Format.Bits()
	for column := range b.Columns {
		src := Numbers{b.Levels.Format, b.Levels.Data[column*b.ColumnBytes():]}
		dst := w.values.Data[column/panelWidth*w.panelBytes()+column%panelWidth*wordBytes:]
		for place, row := range w.order {
			if at := place * bits / 8; row >= 0 {
				dst[at/wordBytes*lineBytes+at%wordBytes] |= src.level(int(row)) << (place * bits % 8)
			}
		}
	}
}

// packByBlock lays out scales or zeros, in the smallest format that the kernels read and that holds them exactly.
func (w *Weights) packByBlock(from Numbers, perColumn int, sources []int) Numbers {
	to := Numbers{Format: max(from.Format, Levels8)}
	if to.Format == BFloat16 {
		to.Format = Float32
	}
	to.Data = alignedBytes(w.panels() * w.blocks * panelWidth * to.Format.Bits() / 8)
	if from.Format == Float32 && w.order == nil {
		transposeWords(to.Data, from.Data, w.columns, w.blocks)
		return to
	}
	for column := range w.columns {
		at := column/panelWidth*w.blocks*panelWidth + column%panelWidth
		for _, source := range sources {
			switch i := column*perColumn + source; to.Format {
			case Levels8:
				to.Data[at] = from.level(i)
			case Float16:
				to.Data[2*at], to.Data[2*at+1] = from.Data[2*i], from.Data[2*i+1]
			default:
				binary.NativeEndian.PutUint32(to.Data[4*at:], math.Float32bits(from.At(i)))
			}
			at += panelWidth
		}
	}
	return to
}

// PackFloats copies a depth×columns matrix of Float16 or BFloat16, which if transposed lies column after column.
func PackFloats(format Format, values []uint16, depth, columns int, transposed bool) *Weights {
	w := &Weights{depth: depth, columns: columns, blocks: ceilDiv(depth, floatStep), blockSize: floatStep, values: Numbers{Format: format}}
	w.values.Data = alignedBytes(w.panels() * w.panelBytes())
	for column := 0; column < columns; column += panelWidth {
		panel, width := as[uint16](w.values.Data)[column*w.paddedDepth():], min(panelWidth, columns-column)
		for row := range depth {
			line := panel[row*panelWidth:][:width]
			if !transposed {
				copy(line, values[row*columns+column:])
				continue
			}
			for lane := range line {
				line[lane] = values[(column+lane)*depth+row]
			}
		}
	}
	return w
}
