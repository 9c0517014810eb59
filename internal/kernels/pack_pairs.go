package kernels

// pairing is what a paired product needs to know of its right operand.
type pairing struct {
	allowed    bool
	meanSquare float32
	excess     floatBuffer // a row of whole vectors for each step through the depth
}

// pairedStep is how many terms a paired product takes at a time.
func pairedStep(depth int) int {
	return min(ceilDiv(evenStep(depth, maxPairedDepth), pairedTurn)*pairedTurn, depth)
}

// columnExcess returns the excess of the step that starts at term k, from a column on.
func (p *Packed) columnExcess(k, column int) []float32 {
	return p.pairing.excess[k/pairedStep(p.depth)*wholeVectors(p.columns)+column:]
}

// RepackForPairs is Repack, but lets products of many rows be paired if that is faster and as accurate. It takes two or three times as long.
func (p *Packed) RepackForPairs(b Matrix, depth, columns int) {
	meanSquare, suits := float32(0), pairsPay && min(depth, columns) >= leastPairedSide && depth*columns >= leastPairedSize
	if suits {
		meanSquare, suits = evenMeanSquare(b, depth, columns)
	}
	if !suits {
		p.Repack(b, depth, columns)
		return
	}
	width := panelWidth(columns)
	if lanes, vectors := tileShape(); width < columns {
		width = lanes * (vectors - 1) // a taller tile asks less of the second-level cache
	}
	p.resize(depth, columns, width)
	p.setRows(0, b, depth)
	p.pairing.allowed, p.pairing.meanSquare = true, meanSquare
	p.findExcess()
}

// evenMeanSquare returns the mean square of b's elements, and whether they are much of a size. A paired product
// would give a small column the error of a large one, the input of a small row may be huge, and a matrix that
// selects or filters must keep out what it multiplies by zero.
func evenMeanSquare(b Matrix, rows, columns int) (meanSquare float32, even bool) {
	const (
		spread         = 8 * 8             // between the mean square of a row or a column and that of all
		negligible     = 1.0 / (256 * 256) // the square of an element, over the mean of its line
		mostNegligible = 1.0 / 16
	)
	w := borrowWorkspace()
	defer w.release()
	if b.Transposed {
		rows, columns = columns, rows
	}
	ofRows, ofColumns, small := w.band.sized(rows), w.sums.sized(columns), 0.0
	clear(ofColumns)
	for i := range ofRows {
		ofRows[i] = rowAddSquares(ofColumns, b.Data[i*b.Stride:][:columns])
		small += float64(rowCountSmall(b.Data[i*b.Stride:][:columns], ofRows[i]*(negligible/float32(columns))))
	}
	meanSquare = Sum(ofRows) / float32(rows*columns)
	near := func(sums []float32, terms int) bool {
		usual := meanSquare * float32(terms)
		return usual/spread <= Min(sums) && Max(sums) <= usual*spread
	}
	inRange := 0x1p-60 < meanSquare && meanSquare < 0x1p60
	return meanSquare, inRange && near(ofRows, columns) && near(ofColumns, rows) && small <= mostNegligible*float64(rows*columns)
}

var (
	zeroTerms   [maxPairedDepth]float32
	unscaledRow = []pairedRow{{unscaler: 1}}
)

// findExcess uses that the excess of a column is all that is left of its paired product with zeros.
func (p *Packed) findExcess() {
	step := pairedStep(p.depth)
	p.pairing.excess.sized(ceilDiv(p.depth, step) * wholeVectors(p.columns))
	zeros := panel{rows: 1, a: zeroTerms[:], taps: oneTap, pairedRows: unscaledRow, columnExcess: zeroTerms[:]}
	for column := 0; column < p.columns; column += p.width {
		data, _, stride := p.panelAt(column)
		for k := 0; k < p.depth; k += step {
			zeros.b, zeros.columns, zeros.bStride, zeros.run = data[k*stride:], stride, stride, min(step, p.depth-k)
			zeros.c = p.columnExcess(k, column)
			zeros.compute()
		}
	}
}
