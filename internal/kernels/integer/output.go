package integer

import (
	"math"

	"github.com/gerun/gerun/internal/kernels"
)

// Output says what becomes of the sums. One of Sums, Floats and Bytes is set.
type Output struct {
	Bias []int32 // for each column, or nil

	Sums []int32

	// Floats are the sums times XScale and WScales, plus Shifts.
	Floats  []float32
	XScale  float32
	WScales []float32 // one, or one for each column
	Shifts  []float32 // for each column, or nil

	// Bytes are the sums times XScale and WScales, in Levels.
	Bytes  []byte
	Levels Levels
}

// Levels are how a result is quantised. It is first clipped to the range from Low to High.
type Levels struct {
	kernels.Quantizer
	Low, High float32
}

// rounding makes a byte of a multiple of the scale: clip it, round it to even, add zero, and XOR with flip.
type rounding struct {
	low, high  float32 // whole numbers
	zero, flip int32
}

func (l Levels) rounding() rounding {
	zero := l.Zero + flip(l.Signed)
	level := func(x float32) float32 { return float32(kernels.Saturate(x/l.Scale, -zero, math.MaxUint8-zero)) }
	low, high := level(l.Low), level(l.High)
	return rounding{min(low, high), max(low, high), zero, flip(l.Signed)}
}

func (r *rounding) of(x float32) byte {
	return byte((kernels.Saturate(x, int32(r.low), int32(r.high)) + r.zero) ^ r.flip)
}

// blockLanes is the number of columns that a block's routines take at a time.
const blockLanes = 8

// block is rows of sums, and what their routines need.
type block struct {
	sums                   []int32
	rows, columns          int
	sumStride, stride      int // of the sums and of the result
	offsets                []int32
	scales, shifts, floats []float32
	bytes                  []byte
	rounding               rounding

	rowTerms, columnTerms []int32 // addOuter adds their products
}

// aim readies w.block for some of the columns of a product by f, of an x with that zero point.
func (o *Output) aim(w *workspace, f *Filter, zero int32, column, columns int) {
	b := &w.block
	b.columns, b.stride, b.offsets = columns, len(f.totals), w.offsets.sized(columns)
	offsets := b.offsets
	for i, total := range f.totals[column:][:len(offsets)] {
		offsets[i] = -zero * total
	}
	if o.Bias != nil {
		for i, bias := range o.Bias[column:][:len(offsets)] {
			offsets[i] += bias
		}
	}
	if o.Sums != nil {
		return
	}
	scales, factor := w.scales.sized(columns), o.XScale
	if b.scales = scales; len(o.WScales) == 1 {
		fill(scales, factor*o.WScales[0])
	} else {
		for i, scale := range o.WScales[column:][:len(scales)] {
			scales[i] = factor * scale
		}
	}
	switch {
	case o.Bytes != nil:
		b.rounding = o.Levels.rounding()
		for i := range scales {
			scales[i] /= o.Levels.Scale
		}
	case o.Shifts != nil:
		b.shifts = o.Shifts[column:][:columns]
	default:
		b.shifts = w.shifts.sized(columns)
		clear(b.shifts)
	}
}

// finish writes the block to the result, from an element on.
func (o *Output) finish(set *isa, b *block, at int) {
	end := at + (b.rows-1)*b.stride + b.columns
	switch {
	case o.Bytes != nil:
		b.bytes = o.Bytes[at:end]
		set.toBytes(b)
		b.toBytes(b.columns&^(blockLanes-1), b.columns)
	case o.Floats != nil:
		b.floats = o.Floats[at:end]
		set.toFloats(b)
		b.toFloats(b.columns&^(blockLanes-1), b.columns)
	default:
		for row := range b.rows {
			sums, result := b.sums[row*b.sumStride:][:b.columns], o.Sums[at+row*b.stride:][:b.columns]
			for i, offset := range b.offsets {
				result[i] = sums[i] + offset
			}
		}
	}
}

func toBytesGo(b *block)  { b.toBytes(0, b.columns&^(blockLanes-1)) }
func toFloatsGo(b *block) { b.toFloats(0, b.columns&^(blockLanes-1)) }

func (b *block) scaled(row, column int) float32 {
	return float32(float32(b.sums[row*b.sumStride+column]+b.offsets[column]) * b.scales[column]) // rounded, never fused
}

func (b *block) toBytes(first, end int) {
	for column := first; column < end; column++ {
		for row := range b.rows {
			b.bytes[row*b.stride+column] = b.rounding.of(b.scaled(row, column))
		}
	}
}

func (b *block) toFloats(first, end int) {
	for column := first; column < end; column++ {
		for row := range b.rows {
			b.floats[row*b.stride+column] = b.scaled(row, column) + b.shifts[column]
		}
	}
}

// addOuterGo, unlike the others, takes the columns up to a whole register.
func addOuterGo(b *block) {
	for row, term := range b.rowTerms[:b.rows] {
		for i, other := range b.columnTerms[:roundUp(b.columns, blockLanes)] {
			b.sums[row*b.sumStride+i] += term * other
		}
	}
}

func fill[T byte | float32](values []T, v T) {
	for i := range values[:min(len(values), 16)] {
		values[i] = v
	}
	for done := 16; done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
}
