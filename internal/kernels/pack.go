package kernels

import (
	"sync"
	"unsafe"

	"github.com/gerun/gerun/internal/hugepage"
)

// Matrix is a view of a slice. Element (i, j) is Data[i*Stride+j], or
// Data[j*Stride+i] when Transposed.
type Matrix struct {
	Data       []float32
	Stride     int
	Transposed bool
}

// from returns the view that starts at element (i, j).
func (m Matrix) from(i, j int) Matrix {
	if m.Transposed {
		i, j = j, i
	}
	m.Data = m.Data[i*m.Stride+j:]
	return m
}

// Packed is the right operand of a product, laid out in the order that the
// kernels read it: panel after panel, each padded to whole vectors.
type Packed struct {
	depth, columns int
	width          int // of every panel but the last
	data           []float32
}

// Pack copies the depth×columns matrix b.
func Pack(b Matrix, depth, columns int) *Packed {
	packed := newPacked(depth, columns)
	packed.setRows(0, b, depth)
	return packed
}

func newPacked(depth, columns int) *Packed {
	return &Packed{depth, columns, panelWidth(columns), alignedFloats(depth * wholeVectors(columns))}
}

// panelAt returns the weights from the panel that starts at a column onwards,
// with that panel's number of columns and its stride.
func (p *Packed) panelAt(column int) (data []float32, columns, stride int) {
	columns = min(p.width, p.columns-column)
	return p.data[column*p.depth:], columns, wholeVectors(columns)
}

// setRows copies b's rows to the rows from top on.
func (p *Packed) setRows(top int, b Matrix, rows int) {
	if rows == 0 {
		return
	}
	for column := 0; column < p.columns; column += p.width {
		data, columns, stride := p.panelAt(column)
		packPanel(data[top*stride:], b.from(0, column), rows, columns)
	}
}

// packPanel copies a panel of b to dst, padding its rows with zeros.
func packPanel(dst []float32, b Matrix, rows, columns int) {
	stride := wholeVectors(columns)
	if columns < stride {
		clear(dst[:rows*stride])
	}
	if !b.Transposed {
		copyRows(dst, stride, b.Data, b.Stride, rows, columns)
		return
	}
	Transpose(dst, stride, b.Data, b.Stride, columns, rows)
}

// copyRows copies rows that are no wider than a panel. A panel without taps
// does that with no call for each row.
func copyRows(dst []float32, dstStride int, src []float32, srcStride, rows, columns int) {
	if active == portable {
		for i := range rows {
			copy(dst[i*dstStride:][:columns], src[i*srcStride:])
		}
		return
	}
	p := panel{rows: rows, columns: columns, start: src, startStride: srcStride, c: dst, cStride: dstStride}
	p.compute()
}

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
