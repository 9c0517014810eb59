package kernels

import "math"

// Pooling is a row of windows, each of which is reduced to one pixel of Channels
// values. Window p reads the pixels at p*PixelStep + row*RowStep + column*ColumnStep.
// Steps count elements. The source and the destination must not overlap.
type Pooling struct {
	Pixels, PixelStep   int
	Rows, RowStep       int
	Columns, ColumnStep int
	Channels            int
}

type poolingKind uint8

const (
	poolingSum poolingKind = iota
	poolingMax
	poolingMin
)

// Sum gives the sum of each window, times scale.
func (p *Pooling) Sum(dst, src []float32, scale float32) { p.run(poolingSum, dst, src, 0, scale) }

// Max gives the greatest value of each window, or NaN if there is one.
func (p *Pooling) Max(dst, src []float32) { p.run(poolingMax, dst, src, float32(math.Inf(-1)), 1) }

// Min gives the least value of each window, or NaN if there is one.
func (p *Pooling) Min(dst, src []float32) { p.run(poolingMin, dst, src, float32(math.Inf(1)), 1) }

func (p *Pooling) run(kind poolingKind, dst, src []float32, start, scale float32) {
	if min(p.Pixels, p.PixelStep, p.Rows, p.RowStep, p.Columns, p.ColumnStep, p.Channels) < 0 {
		panic("kernels: a pooling has a negative size")
	}
	dst = dst[: p.Pixels*p.Channels : len(dst)]
	if len(dst) > 0 && p.Rows > 0 && p.Columns > 0 {
		_ = src[(p.Pixels-1)*p.PixelStep+(p.Rows-1)*p.RowStep+(p.Columns-1)*p.ColumnStep+p.Channels-1]
		if p.runVector(kind, dst, src, start, scale) {
			return
		}
	}
	for pixel := range p.Pixels {
		totals := dst[pixel*p.Channels:][:p.Channels]
		for i := range totals {
			totals[i] = start
		}
		for row := range p.Rows {
			for column := range p.Columns {
				kind.combine(totals, src[pixel*p.PixelStep+row*p.RowStep+column*p.ColumnStep:])
			}
		}
		for i := range totals {
			totals[i] *= scale
		}
	}
}

func (k poolingKind) combine(totals, values []float32) {
	values = values[:len(totals)]
	switch k {
	case poolingSum:
		for i, v := range values {
			totals[i] += v
		}
	case poolingMax:
		for i, v := range values {
			totals[i] = max(totals[i], v)
		}
	case poolingMin:
		for i, v := range values {
			totals[i] = min(totals[i], v)
		}
	}
}
