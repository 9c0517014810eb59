package kernels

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
	leastPairedRows = 16
	leastPairedSide = 64 // of B
	leastPairedSize = 8 << 10
)

// pairsPay says whether products are paired where they can be. Only tests change it.
var pairsPay = hasSpareAdders()

// pairedHeight is the rows in a tile of a paired panel, as the assembly has them.
func pairedHeight(columns int) int { return min(9-ceilDiv(columns, 16), 7) }

// pairedBlockRows is blockRows for a paired product.
func pairedBlockRows(depth, columns int) int {
	if depth*columns > cachedWeights {
		return 120 // the scaled rows, and the next ones, stay in the second-level cache
	}
	return blockRows(depth, columns)
}

func (m *Product) paired() bool {
	return m.Rows >= leastPairedRows && m.PackedB != nil && m.PackedB.pairing.allowed && !m.A.Transposed
}

// runPaired computes some columns of the product, from a row on. The panel left says where those rows of A lie.
func (m *Product) runPaired(left *panel, row int, columns span, next *prefetcher) {
	w := borrowWorkspace()
	defer w.release()
	step := pairedStep(m.Depth)
	for k := 0; k < m.Depth && !m.stopped(); k += step {
		terms := span{k, min(k+step, m.Depth)}
		scaled := scaleTerms(left, terms, m.PackedB.pairing.meanSquare, w)
		for first := 0; first < left.rows; {
			p := panel{a: scaled.dst[first*scaled.dstStride:], aStride: scaled.dstStride, taps: oneTap, run: terms.len(), cStride: m.CStride, stop: m.stopFlag}
			p.takeLikeRows(scaled.rows[first:])
			m.addTerms(&p, row+first, terms, columns, next, left.after(terms))
			first += p.rows
		}
	}
	m.activateLate(m.C[row*m.CStride+columns.first:], left.rows, columns.len(), m.CStride)
}

// after returns the elements that will be scaled after some terms of the panel's rows, if they make a matrix.
func (p *panel) after(terms span) Matrix {
	switch {
	case !p.isMatrix():
		return Matrix{}
	case terms.end < p.run:
		return Matrix{Data: p.a[terms.end:], Stride: p.aStride}
	default:
		return Matrix{Data: within(p.a, p.rows*p.aStride, len(p.a)), Stride: p.aStride}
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

// addTerms adds some terms to the sums of the panel's rows, in some columns. Its last panels prefetch the upcoming rows.
func (m *Product) addTerms(p *panel, row int, terms, columns span, next *prefetcher, upcoming Matrix) {
	b := m.PackedB
	weightsAt := func(k, column int) []float32 {
		data, _, stride := b.panelAt(column)
		return data[k*stride : b.depth*stride]
	}
	tiles := ceilDiv(p.rows, pairedHeight(b.width))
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
		if column+b.width < columns.end {
			next.assignBefore(p, weightsAt(terms.first, column+b.width))
		} else {
			next.assignBefore(p, weightsAt(terms.end, columns.first))
		}
		if later := ceilDiv(columns.end-column, b.width) - 1; later*tiles < p.rows {
			p.upcoming, p.upcomingStep = within(upcoming.Data, later*tiles*upcoming.Stride, len(upcoming.Data)), 4*upcoming.Stride
		}
		p.compute()
	}
}
