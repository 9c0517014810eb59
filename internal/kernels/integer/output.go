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
	least      int32 // low plus zero
}

func (l Levels) rounding() rounding {
	zero := l.Zero + flip(l.Signed)
	level := func(x float32) float32 { return float32(kernels.Saturate(x/l.Scale, -zero, math.MaxUint8-zero)) }
	low, high := level(l.Low), level(l.High)
	return rounding{min(low, high), max(low, high), zero, flip(l.Signed), int32(min(low, high)) + zero}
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
	scales, shifts, floats []float32
	bytes                  []byte
	rounding               rounding

	rowTerms, columnTerms []int32 // addOuter adds their products
}

// begin readies w.block for a product by f.
func (o *Output) begin(w *workspace, f *Filter) *block {
	b := &w.block
	b.stride = len(f.totals)
	if o.Bytes != nil {
		b.rounding = o.Levels.rounding()
	}
	return b
}

// terms asks for what goes with each column, as far as whole registers go.
type terms struct {
	offsets, bias, totals []int32   // the first is the second less zero times the third
	scales, weightScales  []float32 // the first is the second times factor, over divisor
	zero                  int32
	factor, divisor       float32
}

func termsGo(t *terms) { t.compute(0, len(t.offsets)&^(blockLanes-1)) }

func (t *terms) compute(first, end int) {
	for i := first; i < end; i++ {
		t.offsets[i], t.scales[i] = t.bias[i]-t.zero*t.totals[i], t.factor*t.weightScales[i]/t.divisor
	}
}

// aim turns w.block to some of the columns, for an x with that zero point. It returns what their sums start from,
// with room for a tile's rows.
func (o *Output) aim(w *workspace, f *Filter, zero int32, column, columns int) []int32 {
	b, t, start := &w.block, &w.terms, w.offsets.sized(max(columns, tileRows*blockColumns))
	b.columns, b.scales = columns, w.scales.sized(columns)
	*t = terms{start[:columns], start, f.totals[column:][:columns], b.scales, b.scales, zero, o.XScale, 1}
	if o.Bias != nil {
		t.bias = o.Bias[column:][:columns]
	} else {
		clear(t.offsets)
	}
	if len(o.WScales) > 1 {
		t.weightScales = o.WScales[column:][:columns]
	} else {
		fill(t.scales, broadcast(o.WScales, 0))
	}
	switch {
	case o.Bytes != nil:
		t.divisor = o.Levels.Scale
	case o.Shifts != nil:
		b.shifts = o.Shifts[column:][:columns]
	default:
		b.shifts = w.shifts.sized(columns)
		clear(b.shifts)
	}
	f.isa.terms(t)
	t.compute(columns&^(blockLanes-1), columns)
	return start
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
			copy(o.Sums[at+row*b.stride:][:b.columns], b.sums[row*b.sumStride:])
		}
	}
}

// multiplyDirectly writes rows of x times a panel, plus start, to the result from an element on.
func (o *Output) multiplyDirectly(w *workspace, set *isa, start []int32, x []byte, stride, rows int, p *panel, at int) {
	t, b := &w.tile, &w.block
	t.block, t.start, t.run = b, start, 0
	end := at + (rows-1)*b.stride + b.columns
	for top := range t.heights(set, x, stride, rows, p) {
		if o.Bytes != nil {
			b.bytes = o.Bytes[at+top*b.stride : end]
			set.direct.toBytes(t)
		} else {
			b.floats = o.Floats[at+top*b.stride : end]
			set.direct.toFloats(t)
		}
	}
}

func toBytesGo(b *block)  { b.toBytes(0, b.columns&^(blockLanes-1)) }
func toFloatsGo(b *block) { b.toFloats(0, b.columns&^(blockLanes-1)) }

func (b *block) scaled(row, column int) float32 {
	return float32(float32(b.sums[row*b.sumStride+column]) * b.scales[column]) // rounded, never fused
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
