package kernels

// Product is the matrix product C = A·B, followed by its epilogue.
//
// Like all the large kernels it is done in two steps. Split plans chunks of
// work, and Run does one of them; different chunks may run at the same time.
// The result is the same to the last bit however many there are.
type Product struct {
	Rows, Depth, Columns int

	A       Matrix  // Rows×Depth
	B       Matrix  // Depth×Columns
	PackedB *Packed // takes the place of B when set
	C       []float32
	CStride int
	Epilogue

	// Backward takes each chunk's columns from last to first, for a caller that
	// has just used B the other way and so has its end in the cache.
	Backward bool

	stopFlag
	grid  grid
	width int
}

// Split plans the work for a number of threads, and returns the number of chunks.
// The plan depends on the sizes alone, so it serves every product of a batch.
func (m *Product) Split(threads int) int {
	m.width = panelWidth(m.Columns)
	if m.PackedB != nil {
		m.width = m.PackedB.width
	}
	if active == avx2 && m.Rows == 1 && m.PackedB != nil && !m.A.Transposed && m.Depth > 0 && m.width == rowOfPanels/4 {
		m.width = rowOfPanels
	}
	if panels := ceilDiv(m.Columns, m.width); threads == 1 && 0 < m.Rows && m.Rows <= rowMultiple && panels > 0 {
		m.grid = grid{m.Rows, panels, m.Rows, panels}
		return 1
	}
	maxRows := blockRows(m.Depth, m.Columns)
	if m.PackedB == nil {
		maxRows = max(maxRows, 192) // each chunk packs B for itself
	}
	if m.paired() {
		maxRows = pairedBlockRows(m.Depth, m.Columns)
	}
	// With few rows, the time goes in reading B.
	work := max(m.Rows, 4) * m.Depth * m.Columns
	m.grid = newGrid(m.Rows, maxRows, m.Columns, ceilDiv(m.Columns, m.width), work, threads)
	return m.grid.chunks()
}

// RunAll computes the whole product on the caller's thread.
func (m *Product) RunAll() {
	for chunk := range m.Split(1) {
		m.Run(chunk)
	}
}

// Run computes one chunk.
func (m *Product) Run(chunk int) {
	rows, panels := m.grid.chunk(chunk)
	columns := span{panels.first * m.width, min(panels.end*m.width, m.Columns)}
	p := panel{rows: rows.len(), cStride: m.CStride, stop: m.stopFlag}
	var next prefetcher
	if m.Depth*m.Columns <= cachedWeights && rows.end < m.Rows && !m.A.Transposed {
		next.warmWeights = rows.first > 0
		next.rowsAfter(rows, m.C, m.Residual, m.CStride)
		next.ranges[2] = within(m.A.Data, rows.end*m.A.Stride, rows.len()*m.A.Stride)
	}
	if m.paired() {
		left := panel{rows: rows.len(), a: m.A.Data[rows.first*m.A.Stride:], aStride: m.A.Stride, taps: oneTap, run: m.Depth}
		m.runPaired(&left, rows.first, columns, &next)
		return
	}
	for i := range panels.len() {
		column := (panels.first + i) * m.width
		if m.Backward {
			column = (panels.end - 1 - i) * m.width
		}
		p.setOutput(m.C, rows.first*m.CStride+column, column, &m.Epilogue)
		p.columns = min(m.width, m.Columns-column)
		switch {
		case m.width == rowOfPanels && active == avx2:
			m.computeRow(&p, column)
		case m.Depth == 0:
			p.compute()
		case m.PackedB != nil && !m.A.Transposed:
			p.a, p.aStride, p.taps, p.run = m.A.Data[rows.first*m.A.Stride:], m.A.Stride, oneTap, m.Depth
			p.b, _, p.bStride = m.PackedB.panelAt(column)
			p.computePacked(&next)
		default:
			m.computeUnpacked(&p, rows.first, column)
		}
	}
	m.activateLate(m.C[rows.first*m.CStride+columns.first:], rows.len(), columns.len(), m.CStride)
}

// rowOfPanels is the columns of four of AVX2's panels, which a product of one row takes together.
const rowOfPanels = 64

func (m *Product) computeRow(p *panel, column int) {
	p.a, p.taps, p.run = m.A.Data, oneTap, m.Depth
	end := column + p.columns
	if whole := p.columns &^ (rowOfPanels/4 - 1); whole > 0 {
		p.columns = whole
		p.b, _, p.bStride = m.PackedB.panelAt(column)
		_ = p.b[whole*m.Depth-1]
		p.compute()
		column += whole
	}
	if column < end {
		p.setOutput(m.C, column, column, &m.Epilogue)
		p.b, p.columns, p.bStride = m.PackedB.panelAt(column)
		p.compute()
	}
}

// computeUnpacked computes a panel whose operands need work as it goes.
func (m *Product) computeUnpacked(p *panel, row, column int) {
	w := borrowWorkspace()
	defer w.release()
	step, kind := evenStep(m.Depth, maxDepth), p.kind
	p.kind = ActNone
	for k := 0; k < m.Depth && !m.stopped(); k += step {
		depth := min(step, m.Depth-k)
		p.a, p.aStride, p.taps, p.run = m.A.from(row, k).Data, m.A.Stride, oneTap, depth
		if m.A.Transposed {
			w.taps = w.taps[:0]
			for i := range depth {
				w.taps = append(w.taps, i*m.A.Stride)
			}
			p.aStride, p.taps, p.run = 1, w.taps, 1
		}
		if m.PackedB != nil {
			p.b, _, p.bStride = m.PackedB.panelAt(column)
			p.b = p.b[k*p.bStride:]
		} else {
			p.useWeights(m.B.from(k, column), depth, w)
		}
		if k+depth == m.Depth {
			p.kind = kind
		}
		p.compute()
		p.resume()
	}
}

// useWeights reads b where it lies if packing it would not pay, and can be done without.
func (p *panel) useWeights(b Matrix, depth int, w *workspace) {
	width := wholeVectors(p.columns)
	readable := !b.Transposed && (depth-1)*b.Stride+width <= len(b.Data)
	if readable && (p.rows <= 12 || depth*b.Stride <= 8<<10) {
		p.b, p.bStride = b.Data, b.Stride
		return
	}
	p.b, p.bStride = w.operand.sized(depth*width), width
	packPanel(p.b, b, depth, p.columns)
}
