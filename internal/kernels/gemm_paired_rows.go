package kernels

import (
	"math"
	"slices"
)

// pairedRow describes a scaled row of A. The assembly knows its layout.
type pairedRow struct {
	excess   float32
	unscaler float32 // zero if the row could not be scaled, and must be multiplied plainly
}

// rowScaling copies some rows of A, each scaled by a power of two, and describes them. The assembly reads these fields by name.
type rowScaling struct {
	dst, src             []float32 // may be the same; whole vectors are written
	dstStride, srcStride int
	rows                 []pairedRow
	terms                int
	inverseSquares       float32 // one over the sum of squares to aim for

	signs    []float32
	whole    int    // the terms before the last vector
	lastMask uint16 // a bit for each of the rest
}

// pairSigns has the sign of each pair at its first term, and zero elsewhere.
var pairSigns = func() (signs [maxPairedDepth]float32) {
	for k := 0; k < len(signs); k += pairedTurn {
		signs[k], signs[k+pairedTurn/2] = 1, -1
	}
	return signs
}()

// wholeTurns is how many of some terms are taken in turns. The rest are multiplied plainly.
func wholeTurns(terms int) int { return terms - terms%pairedTurn }

// scaleTerms scales some terms of a panel's rows to about the given mean square, in the workspace.
func scaleTerms(p *panel, terms span, meanSquare float32, w *workspace) rowScaling {
	w.pairedRows = slices.Grow(w.pairedRows[:0], p.rows)[:p.rows]
	s := rowScaling{rows: w.pairedRows, terms: terms.len(), inverseSquares: 1 / (meanSquare * float32(terms.len()))}
	s.dstStride = ceilDiv(terms.len(), cacheLine) * cacheLine
	s.dst = w.operand.sized(p.rows * s.dstStride)
	if p.isMatrix() {
		s.src, s.srcStride = p.a[terms.first:], p.aStride
	} else {
		p.gather(s.dst, s.dstStride, terms)
		s.src, s.srcStride = s.dst, s.dstStride
	}
	s.run(w)
	return s
}

// gather copies some terms of each row of the left operand.
func (p *panel) gather(dst []float32, stride int, terms span) {
	for k := terms.first; k < terms.end; {
		offset, count := p.taps[k/p.run]+k%p.run, min(p.run-k%p.run, terms.end-k)
		for row := range p.rows {
			copy(dst[row*stride+k-terms.first:][:count], p.a[p.rowOffset(row)+offset:])
		}
		k += count
	}
}

func (s *rowScaling) run(w *workspace) {
	const lanes = 16
	s.whole = (s.terms - 1) &^ (lanes - 1)
	s.lastMask = 0xffff >> (s.whole + lanes - s.terms)
	s.signs = w.strip.sized(s.whole + lanes)
	clear(s.signs[copy(s.signs, pairSigns[:wholeTurns(s.terms)]):])
	last := len(s.rows) - 1
	_, _ = s.src[last*s.srcStride+s.terms-1], s.dst[last*s.dstStride+s.whole+lanes-1]
	s.dispatch()
}

func (s *rowScaling) runGo() {
	const bias, fractionBits = 127, 23
	for i := range s.rows {
		dst, src := s.dst[i*s.dstStride:], s.src[i*s.srcStride:][:s.terms]
		scaler, unscaler, excess := float32(1), float32(0), float32(0)
		if ratio := rowDotGo(src, src) * s.inverseSquares; 0x1p-60 <= ratio && ratio < 0x1p60 { // so no zero, infinity or NaN
			exponent := (math.Float32bits(ratio)>>fractionBits + bias + 1) / 2 // of the ratio's root
			unscaler = math.Float32frombits(exponent << fractionBits)
			scaler = 1 / unscaler
		}
		for k, next := range src[1:] {
			excess += src[k] * next * s.signs[k]
		}
		rowRescaleGo(dst, src, 0, scaler)
		s.rows[i] = pairedRow{excess * scaler * scaler, unscaler}
	}
}
