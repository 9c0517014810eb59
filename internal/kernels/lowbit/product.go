package lowbit

import (
	"sync/atomic"

	"github.com/gerun/gerun/internal/kernels"
)

// Product is C = activation(A·B + bias + residual) * gate, where all matrices but B are dense float32.
//
// It is done in three steps. Stage puts rows of A into the form that the kernels read, if Room says that they need it.
// Split plans chunks of work, and Run does one of them. The result is the same however many there are.
type Product struct {
	Rows int
	A    []float32
	B    *Weights
	C    []float32
	// Rounded allows A to be rounded to 8 bits, block by block, which is several times faster.
	Rounded bool
	// Staged is Room bytes, aligned for floats.
	Staged []byte
	// The residual and the gate are optional, and neither may be C.
	kernels.Epilogue
	Gate []float32

	stop                   *atomic.Bool
	chunkRows, chunkPanels int
}

// step is the depth of a record, or zero if A stays float32.
func (m *Product) step() int {
	switch format := m.B.values.Format; {
	case !m.Rounded || accelerated && !hasDotProducts || format != Levels4 && format != Levels8 || m.B.blockSize%roundingGroup != 0:
		return 0
	case m.B.blockSize%(2*roundingGroup) != 0:
		return roundingGroup
	default:
		return 2 * roundingGroup
	}
}

// inPlace reports whether A's rows are already as long as B's blocks, and in their order.
func (m *Product) inPlace() bool { return m.B.order == nil && m.B.depth == m.B.paddedDepth() }

// rowBytes is the size of a row as the kernels read it.
func (m *Product) rowBytes() int {
	if step := m.step(); step > 0 {
		return m.B.paddedDepth() / step * recordBytes(step)
	}
	return 4 * m.B.paddedDepth()
}

// Room is the length that Staged must have. If it is zero, Stage need not be called.
func (m *Product) Room() (bytes int) {
	if m.step() > 0 {
		bytes = m.rowBytes()
	}
	if !m.inPlace() {
		bytes += 4 * m.B.paddedDepth()
	}
	return m.Rows * bytes
}

// Stage prepares the rows from lo up to hi. Records come first in Staged, and padded floats last.
func (m *Product) Stage(lo, hi int) {
	w, step := m.B, m.step()
	for row := lo; row < hi; row++ {
		floats := m.A[row*w.depth:][:w.depth]
		if !m.inPlace() {
			padded := as[float32](m.Staged[m.Room()-4*(m.Rows-row)*w.paddedDepth():])[:w.paddedDepth()]
			w.arrange(padded, floats)
			floats = padded
		}
		if step == 0 {
			continue
		}
		records, order := m.Staged[row*m.rowBytes():][:m.rowBytes()], &recordOrders[w.values.Format]
		if accelerated {
			roundRow(&rounding{&records[0], &floats[0], w.blocks, w.blockSize / step, step / roundingGroup, order})
		} else {
			roundGo(records, floats, w.blockSize, step, order)
		}
	}
}

// arrange puts a row of inputs in the places of the blocks.
func (w *Weights) arrange(dst, src []float32) {
	if w.order == nil {
		clear(dst[copy(dst, src):])
	}
	for place, at := range w.order {
		dst[place] = 0
		if at >= 0 {
			dst[place] = src[at]
		}
	}
}

// StopWhen makes Run return early once the flag is set.
func (m *Product) StopWhen(flag *atomic.Bool) { m.stop = flag }

const (
	// cachedInputs is the bytes of rows that stay in the second-level cache while the panels go by.
	cachedInputs = 192 << 10
	// leastSharedWork is the number of multiplications worth a second core, and mostChunkWork the most to give it at once.
	leastSharedWork, mostChunkWork = 1 << 16, 1 << 24
)

// Split plans the work for a number of threads, and returns the number of chunks.
func (m *Product) Split(threads int) int {
	if m.Rows == 0 {
		return 0
	}
	if m.widens() {
		return m.splitWidened(threads)
	}
	down := ceilDiv(m.Rows, max(cachedInputs/m.rowBytes(), 4*tallTile))
	m.chunkRows = ceilDiv(ceilDiv(m.Rows, down), tallTile) * tallTile
	work := min(m.Rows, m.chunkRows) * m.B.depth * m.B.columns
	threads = max(min(threads, 2*work/leastSharedWork), 1)
	m.chunkPanels = ceilDiv(m.B.panels(), ceilDiv(work, mostChunkWork*threads)*threads)
	return ceilDiv(m.Rows, m.chunkRows) * ceilDiv(m.B.panels(), m.chunkPanels)
}

// Run computes one chunk.
func (m *Product) Run(chunk int) {
	w, across := m.B, ceilDiv(m.B.panels(), m.chunkPanels)
	top, first := chunk/across*m.chunkRows, chunk%across*m.chunkPanels
	bottom, end := min(top+m.chunkRows, m.Rows), min(first+m.chunkPanels, w.panels())
	inputs := m.Staged
	if m.Room() == 0 {
		inputs = as[byte](m.A)
	}
	inputs, outputs := inputs[top*m.rowBytes():bottom*m.rowBytes()], m.C[top*w.columns:bottom*w.columns]
	if m.widens() {
		m.multiplyWidened(outputs, as[float32](inputs), first, end)
	} else {
		m.multiplyTiles(outputs, inputs, first, end)
	}
	m.finish(top, bottom, first*panelWidth, min(end*panelWidth, w.columns))
}

func (m *Product) stopped() bool { return m.stop != nil && m.stop.Load() }

// multiplyTiles computes some panels' columns of some rows.
func (m *Product) multiplyTiles(outputs []float32, inputs []byte, first, end int) {
	w, rows, panel := m.B, len(outputs)/m.B.columns, first
	t := w.newTile(m.step())
	t.inputStride = m.rowBytes()
	if apart := (min(end, w.columns/panelWidth) - first) / tallTile; accelerated && rows < tallTile && apart > 0 {
		for t.spread(w, apart); panel < first+apart; panel++ {
			t.aim(w, panel, 0)
			for row := range rows {
				t.inputs, t.outputs = &inputs[row*t.inputStride], &outputs[row*w.columns+panel*panelWidth]
				t.multiply()
			}
		}
		panel = first + apart*tallTile
	}
	for ; panel < end && !m.stopped(); panel++ {
		w.multiplyPanel(&t, outputs, inputs, panel)
	}
}

// multiplyPanel computes a panel's columns of some rows.
func (w *Weights) multiplyPanel(common *tile, outputs []float32, inputs []byte, panel int) {
	var spare [tallTile * panelWidth]float32 // for the last panel, which may be narrow
	rows, width := len(outputs)/w.columns, min(panelWidth, w.columns-panel*panelWidth)
	t := *common
	t.aim(w, panel, 0)
	for row := 0; row < rows; row += t.rows {
		t.rows, t.panels = 1, 1
		if accelerated && rows-row >= tallTile {
			t.rows = tallTile
		}
		place := outputs[row*w.columns+panel*panelWidth:]
		sums, stride := place, w.columns
		if width < panelWidth {
			sums, stride = spare[:], panelWidth
		}
		t.inputs, t.outputs, t.outputStride = &inputs[row*t.inputStride], &sums[0], 4*stride
		t.lookAhead(w, row/tallTile)
		if accelerated {
			t.multiply()
		} else {
			w.multiplyGo(sums, inputs[row*t.inputStride:], panel, t.step)
		}
		for i := 0; width < panelWidth && i < t.rows; i++ {
			copy(place[i*w.columns:][:width], spare[i*panelWidth:])
		}
	}
}

// finish applies the epilogue to a block of C, while that is in the cache.
func (m *Product) finish(top, bottom, left, right int) {
	activation := m.Activation
	if activation.Kind == kernels.ActPRelu {
		activation.Slopes = activation.Slopes[left:right]
	}
	for row := top; row < bottom; row++ {
		at := row*m.B.columns + left
		sums := m.C[at:][:right-left]
		if m.Bias != nil {
			kernels.OpAdd.Each(sums, sums, m.Bias[left:right])
		}
		if m.Residual != nil {
			kernels.OpAdd.Each(sums, sums, m.Residual[at:][:len(sums)])
		}
		if activation.Kind != kernels.ActNone {
			activation.Apply(sums, sums)
		}
		if m.Gate != nil {
			kernels.OpMul.Each(sums, sums, m.Gate[at:][:len(sums)])
		}
	}
}
