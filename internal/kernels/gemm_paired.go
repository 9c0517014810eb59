package kernels

import "slices"

// A paired product trades multiplications for additions, by Winograd's identity of 1968:
//
//	a₀b₀ + a₁b₁ = (a₀ + b₁)(a₁ + b₀) - a₀a₁ - b₀b₁
//
// The last two terms, the excess, are summed once for a row of A and once for a column of B. Of every three
// terms of a sum, two are paired and one is multiplied plainly. That keeps a core's adders as busy as its
// multipliers, and so does three terms in the time of two. Every other pair is subtracted instead, as
// -(a₀ - b₁)(a₁ - b₀), so that the excess of positive operands does not pile up.
//
// The additions round to the larger operand, so each row of A is first scaled, by a power of two, to the size
// of B's elements. The error is then that of a plain product, provided that B's elements are much of a size,
// which RepackForPairs checks. No row of A affects another.
const (
	pairedTurn     = 6   // terms: a pair, a single, a subtracted pair and a single
	maxPairedDepth = 384 // terms that are scaled and summed at a time

	// Below these sizes, scaling the rows costs more than pairs save.
	leastPairedRows, leastPairedDepth, leastPairedColumns = 16, 48, 48
)

// pairsPay says whether products are paired where they can be. Only tests change it.
var pairsPay = hasSpareAdders()

// pairedHeight is the rows in a tile of a paired panel, as the assembly has them.
func pairedHeight(columns int) int { return min(9-ceilDiv(columns, 16), 7) }

// pairedBlockRows is blockRows for a paired product.
func pairedBlockRows(depth, columns int) int {
	if depth*columns > cachedWeights {
		return 120
	}
	return blockRows(depth, columns)
}

func (m *Product) paired() bool {
	return m.Rows >= leastPairedRows && m.PackedB != nil && m.PackedB.pairing.allowed && !m.A.Transposed
}

// runPaired computes a block of the product.
func (m *Product) runPaired(rows, columns span, next *prefetcher) {
	w := borrowWorkspace()
	defer w.release()
	step := pairedStep(m.Depth)
	stride := ceilDiv(step, cacheLine) * cacheLine
	scaled := w.operand.sized(rows.len() * stride)
	w.pairedRows = slices.Grow(w.pairedRows[:0], rows.len())[:rows.len()]
	for k := 0; k < m.Depth && !m.stopped(); k += step {
		terms := span{k, min(k+step, m.Depth)}
		scaling := rowScaling{dst: scaled, dstStride: stride, src: m.A.from(rows.first, k).Data, srcStride: m.A.Stride, rows: w.pairedRows, terms: terms.len()}
		scaling.inverseSquares = 1 / (m.PackedB.pairing.meanSquare * float32(terms.len()))
		scaling.run(w)
		for first := 0; first < rows.len(); {
			p := panel{a: scaled[first*stride:], aStride: stride, taps: oneTap, run: terms.len(), cStride: m.CStride, stop: m.stopFlag}
			p.takeLikeRows(w.pairedRows[first:])
			m.addTerms(&p, rows.first+first, terms, columns, next)
			first += p.rows
		}
	}
}

// takeLikeRows gives the panel the first rows, as long as all are scaled or none is.
func (p *panel) takeLikeRows(rows []pairedRow) {
	scaled := rows[0].unscaler != 0
	for p.rows < len(rows) && scaled == (rows[p.rows].unscaler != 0) {
		p.rows++
	}
	if scaled {
		p.pairedRows = rows
	}
}

// addTerms adds some terms to the sums of the panel's rows, in some columns.
func (m *Product) addTerms(p *panel, row int, terms, columns span, next *prefetcher) {
	b := m.PackedB
	weightsAt := func(k, column int) []float32 {
		if column >= columns.end {
			k, column = terms.end, columns.first
		}
		data, _, stride := b.panelAt(column)
		return data[k*stride : b.depth*stride]
	}
	upcoming := within(m.A.Data, row*m.A.Stride+terms.end, len(m.A.Data))
	if terms.end == m.Depth {
		upcoming = within(m.A.Data, (row+p.rows)*m.A.Stride, len(m.A.Data))
	}
	tiles := ceilDiv(p.rows, pairedHeight(b.width))
	activated := columns.first
	for column := columns.first; column < columns.end; column += b.width {
		_, p.columns, p.bStride = b.panelAt(column)
		p.b, p.columnExcess = weightsAt(terms.first, column), b.columnExcess(terms.first, column)
		p.setOutput(m.C, row*m.CStride+column, column, &m.Epilogue)
		if terms.first > 0 {
			p.resume()
		}
		if terms.end < m.Depth {
			p.kind = ActNone
		}
		next.assignBefore(p, weightsAt(terms.first, column+b.width))
		if ahead := ceilDiv(columns.end-column, b.width) - 1; ahead*tiles < p.rows {
			p.upcoming, p.upcomingStep = within(upcoming, ahead*tiles*m.A.Stride, len(upcoming)), 4*m.A.Stride
		}
		p.compute()
		if end := column + p.columns; terms.end == m.Depth && (end == columns.end || (end-activated)*p.rows >= 48<<10) {
			m.activateLate(m.C[row*m.CStride+activated:], p.rows, end-activated, m.CStride)
			activated = end
		}
	}
}
