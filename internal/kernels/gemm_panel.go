package kernels

import "math"

// A panel is a few columns of a product, which one call of an assembly routine
// computes for any number of rows. Matrix multiplication and every kind of
// convolution are made of panels.
//
// Row i of the left operand is never gathered. It is a run of elements at each
// tap's offset from the row's own offset in a, and b has a row for each element:
//
//	c[i,j] = activation(start[i,j] + Σ a[row(i)+taps[t]+k] * b[t*run+k,j] + residual[i,j])
//
// A depthwise panel has a run of one, and reads a[row(i)+taps[t]+j] instead.
// Each sum is taken in one order whatever tile it falls in, so results don't
// depend on how the work is split. The assembly reads these fields by name.
type panel struct {
	rows, columns int
	depthwise     bool

	a          []float32
	rowOffsets []int // ascending; without them row(i) is i*aStride
	aStride    int
	taps       []int // ascending
	run        int

	b       []float32 // whole vectors are read, even past the last column
	bStride int

	// A paired panel has these too, and one tap. See gemm_paired.go.
	pairedRows   []pairedRow
	columnExcess []float32 // whole vectors are read

	start       []float32 // optional: a bias, with stride 0, or earlier sums
	startStride int
	residual    []float32 // optional, with c's stride
	c           []float32
	cStride     int

	kind             ActivationKind // kinds past ActHardSwish are left to activateLate
	alpha, beta, one float32        // in this order
	slopes           []float32

	// While it computes, a dense routine prefetches ahead, moving on so many bytes for
	// every turn of its loop over b, so that what is needed next arrives from memory unnoticed.
	ahead     []float32
	aheadStep int

	// Each tile of a paired routine also prefetches one run of upcoming. They are so many bytes apart.
	upcoming     []float32
	upcomingStep int

	lastMask uint64 // the columns of the last vector, in the instruction set's form

	stop stopFlag // once it is set, nothing is computed
}

// oneTap makes each row of a panel a single run.
var oneTap = []int{0}

// tileShape gives the floats in a vector and the most vectors across a panel.
func tileShape() (lanes, vectors int) {
	switch active {
	case avx512:
		return 16, 4
	case avx2:
		return 8, 2
	default:
		return 4, 4
	}
}

// wholeVectors rounds a number of columns up to fill its last vector.
func wholeVectors(columns int) int {
	lanes, _ := tileShape()
	return (columns + lanes - 1) &^ (lanes - 1)
}

// panelWidth divides columns into as few panels as can be, of nearly one width.
func panelWidth(columns int) int {
	lanes, vectors := tileShape()
	if columns <= lanes*vectors {
		return max(wholeVectors(columns), lanes)
	}
	return wholeVectors(ceilDiv(columns, ceilDiv(columns, lanes*vectors)))
}

// ceilDiv avoids dividing where it can. That takes up to 90 cycles, and small products plan with a dozen of these.
func ceilDiv(a, b int) int {
	switch sum := a + b - 1; {
	case b == 1:
		return a
	case 0 < a && a <= b:
		return 1
	case uint64(sum|b) <= math.MaxUint32:
		return int(uint32(sum) / uint32(b))
	default:
		return sum / b
	}
}

// compute checks that the panel lies within its slices, and computes it.
func (p *panel) compute() {
	if p.rows <= 0 || p.columns <= 0 || p.stop.stopped() {
		return
	}
	lastRow, lastColumn, lastLane := p.rows-1, p.columns-1, wholeVectors(p.columns)-1
	if len(p.taps) > 0 {
		reach := p.run - 1
		if p.depthwise {
			reach = lastLane
		}
		_ = p.a[p.rowOffset(0)+p.taps[0]]
		_ = p.a[p.rowOffset(lastRow)+p.taps[len(p.taps)-1]+reach]
		_ = p.b[(len(p.taps)*p.run-1)*p.bStride+lastLane]
	}
	_ = p.c[lastRow*p.cStride+lastColumn]
	if len(p.start) > 0 {
		_ = p.start[lastRow*p.startStride+lastColumn]
	}
	if len(p.residual) > 0 {
		_ = p.residual[lastRow*p.cStride+lastColumn]
	}
	if p.kind == ActPRelu {
		_ = p.slopes[lastColumn]
	}
	if p.paired() {
		_, _ = p.pairedRows[lastRow], p.columnExcess[lastLane]
	}
	if len(p.ahead) == 0 {
		p.ahead, p.aheadStep = p.c, 0 // a prefetch from nowhere walks the page tables every time
	}
	if len(p.upcoming) == 0 {
		p.upcoming, p.upcomingStep = p.a, 0
	}
	p.one = 1
	p.dispatch()
	p.ahead, p.upcoming = nil, nil
}

func (p *panel) paired() bool { return len(p.pairedRows) > 0 }

// isMatrix reports whether each row of the left operand is one run, aStride after the last.
func (p *panel) isMatrix() bool { return len(p.rowOffsets) == 0 && len(p.taps) == 1 && p.taps[0] == 0 }

func (p *panel) rowOffset(row int) int {
	if len(p.rowOffsets) > 0 {
		return p.rowOffsets[row]
	}
	return row * p.aStride
}

// computeGo is the assembly's twin. Its tile is two rows by four columns.
func (p *panel) computeGo() {
	activation := Activation{Kind: p.kind, Alpha: p.alpha, Beta: p.beta, Slopes: p.slopes}
	for top := 0; top < p.rows; top += 2 {
		rows := [2]int{top, min(top+1, p.rows-1)}
		for left := 0; left < p.columns; left += 4 {
			width := min(4, p.columns-left)
			var sums [2][4]float32
			if len(p.start) > 0 {
				copy(sums[0][:width], p.start[rows[0]*p.startStride+left:])
				copy(sums[1][:width], p.start[rows[1]*p.startStride+left:])
			}
			switch {
			case p.depthwise:
				p.depthwiseSumsGo(&sums[0], p.rowOffset(rows[0]), left)
				p.depthwiseSumsGo(&sums[1], p.rowOffset(rows[1]), left)
			case p.paired():
				p.pairedSumsGo(sums[0][:width], rows[0], left)
				p.pairedSumsGo(sums[1][:width], rows[1], left)
			default:
				p.denseSumsGo(&sums, p.rowOffset(rows[0]), p.rowOffset(rows[1]), left)
			}
			for row := top; row <= rows[1]; row++ {
				p.storeGo(sums[row-top][:width], row, left, &activation)
			}
		}
	}
}

func (p *panel) denseSumsGo(sums *[2][4]float32, upper, lower, left int) {
	u0, u1, u2, u3 := sums[0][0], sums[0][1], sums[0][2], sums[0][3]
	l0, l1, l2, l3 := sums[1][0], sums[1][1], sums[1][2], sums[1][3]
	b, at, stride := p.b, left, p.bStride
	for _, tap := range p.taps {
		xs := p.a[upper+tap:][:p.run]
		ys := p.a[lower+tap:][:len(xs)]
		for k, x := range xs {
			y, w := ys[k], b[at:at+4:at+4]
			u0, l0 = u0+x*w[0], l0+y*w[0]
			u1, l1 = u1+x*w[1], l1+y*w[1]
			u2, l2 = u2+x*w[2], l2+y*w[2]
			u3, l3 = u3+x*w[3], l3+y*w[3]
			at += stride
		}
	}
	*sums = [2][4]float32{{u0, u1, u2, u3}, {l0, l1, l2, l3}}
}

func (p *panel) depthwiseSumsGo(sums *[4]float32, row, left int) {
	s0, s1, s2, s3 := sums[0], sums[1], sums[2], sums[3]
	for t, tap := range p.taps {
		x, w := p.a[row+tap+left:][:4], p.b[t*p.bStride+left:][:4]
		s0, s1, s2, s3 = s0+x[0]*w[0], s1+x[1]*w[1], s2+x[2]*w[2], s3+x[3]*w[3]
	}
	*sums = [4]float32{s0, s1, s2, s3}
}

func (p *panel) pairedSumsGo(sums []float32, row, left int) {
	a := p.a[p.rowOffset(row)+p.taps[0]:][:p.run]
	for j := range sums {
		b := func(k int) float32 { return p.b[k*p.bStride+left+j] }
		sum := -p.columnExcess[left+j] - p.pairedRows[row].excess
		for k := 0; k < len(a); k++ {
			if sign := pairSigns[k]; sign != 0 && k < wholeTurns(len(a)) {
				sum += sign * (a[k] + sign*b(k+1)) * (a[k+1] + sign*b(k))
				k++
			} else {
				sum += a[k] * b(k)
			}
		}
		sums[j] += sum * p.pairedRows[row].unscaler
	}
}

func (p *panel) storeGo(sums []float32, row, left int, activation *Activation) {
	at := row*p.cStride + left
	for j, sum := range sums {
		if len(p.residual) > 0 {
			sum += p.residual[at+j]
		}
		if p.kind != ActNone && p.kind <= ActHardSwish {
			sum = float32(activation.At(float64(sum), left+j))
		}
		p.c[at+j] = sum
	}
}
