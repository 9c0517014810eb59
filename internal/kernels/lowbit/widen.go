package lowbit

import (
	"sync"

	"github.com/gerun/gerun/internal/kernels"
)

// Many rows of floats go through the dense kernels, which are the fastest. The weights are widened for them a patch at a time.
const (
	leastWidenedRows, mostWidenedRows = 32, 256

	// A patch stays in the second-level cache, with as much of the rows.
	patchDepth, patchPanels = 512, 4
)

var patches = sync.Pool{New: func() any { return new(kernels.Packed) }}

func (m *Product) widens() bool { return m.Rows >= leastWidenedRows && m.step() == 0 }

// splitWidened keeps chunks tall, since each widens its weights for itself.
func (m *Product) splitWidened(threads int) int {
	const mostWork = 1 << 28
	m.chunkRows = ceilDiv(m.Rows, ceilDiv(m.Rows, mostWidenedRows))
	across := ceilDiv(m.chunkRows*m.B.depth*m.B.columns, mostWork*threads) * threads
	m.chunkPanels = ceilDiv(m.B.panels(), across*patchPanels) * patchPanels
	return ceilDiv(m.Rows, m.chunkRows) * ceilDiv(m.B.panels(), m.chunkPanels)
}

// multiplyWidened computes some panels' columns of some rows.
func (m *Product) multiplyWidened(outputs, inputs []float32, first, end int) {
	patch, _ := patches.Get().(*kernels.Packed)
	defer patches.Put(patch)
	w := m.B
	deepest := ceilDiv(w.blocks, ceilDiv(w.paddedDepth(), patchDepth))
	for block := 0; block < w.blocks; block += deepest {
		blocks := min(deepest, w.blocks-block)
		for panel := first; panel < end && !m.stopped(); panel += patchPanels {
			panels, left := min(patchPanels, end-panel), panel*panelWidth
			patch.Refill(blocks*w.blockSize, panels, func(i int, dst []float32, stride int) { w.widen(dst, stride, panel+i, block, blocks) })
			dense := kernels.Product{
				Rows: len(outputs) / w.columns, Depth: blocks * w.blockSize, Columns: min(panels*panelWidth, w.columns-left),
				A: kernels.Matrix{Data: inputs[block*w.blockSize:], Stride: w.paddedDepth()}, PackedB: patch, C: outputs[left:], CStride: w.columns,
			}
			if block > 0 {
				dense.Residual = dense.C
			}
			dense.RunAll()
		}
	}
}

// widen writes the weights of some blocks of a panel as rows of floats.
func (w *Weights) widen(dst []float32, stride, panel, first, blocks int) {
	_ = dst[(blocks*w.blockSize-1)*stride+panelWidth-1]
	if accelerated {
		t := w.newTile(0)
		t.aim(w, panel, first)
		t.panels, t.blocks, t.outputs, t.outputStride = 1, blocks, &dst[0], 4*stride
		t.multiply()
		return
	}
	for block := range blocks {
		for lane := range panelWidth {
			column := panel*panelWidth + lane
			scale, zero := w.scaleAndZero(first+block, column)
			for row := block * w.blockSize; row < (block+1)*w.blockSize; row++ {
				dst[row*stride+lane] = (w.stored(first*w.blockSize+row, column) - zero) * scale
			}
		}
	}
}
