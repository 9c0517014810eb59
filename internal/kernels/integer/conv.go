package integer

import (
	"sync/atomic"

	"github.com/gerun/gerun/internal/kernels"
)

// Conv convolves bytes less their zero point by a filter. Padding stands for the real number zero.
//
// Split plans chunks of work, and Run does one of them; different chunks may run at the same time.
type Conv struct {
	kernels.ConvShape
	X      Bytes
	Zero   int32
	Filter *Filter
	Output

	stop                   *atomic.Bool
	chunkRows, chunkPanels int
	across                 int // chunks in each group's columns
}

// ProductShape is a matrix product as a convolution.
func ProductShape(rows, depth, columns int) kernels.ConvShape {
	return kernels.ConvShape{Batch: rows, In: depth, Out: columns, Groups: 1, Axes: [3]kernels.ConvAxis{kernels.UnitAxis, kernels.UnitAxis, kernels.UnitAxis}}
}

const (
	blockRows     = 8 * tileRows // whose sums stay in the first-level cache
	chunkBytes    = 96 << 10     // of x, to stay in the second-level cache as weights pass
	minSharedWork = 1 << 18      // multiplications that are worth a core
	maxChunkWork  = 1 << 29      // so that a core which joins late finds some
)

// StopWhen makes Run return early once flag is set, and leave the output unfinished.
func (c *Conv) StopWhen(flag *atomic.Bool) { c.stop = flag }

func (c *Conv) depth() int { return c.Taps() * c.In / len(c.Filter.groups) }

// Split plans the work for a number of threads, and returns the number of chunks.
func (c *Conv) Split(threads int) int {
	rows := c.OutputPixels()
	if c.Filter.depthwise != nil {
		c.chunkRows = windowChunk(&c.ConvShape, threads)
		return ceilDiv(rows, c.chunkRows)
	}
	groups, panels, depth := len(c.Filter.groups), len(c.Filter.groups[0]), c.depth()
	work := max(rows, 8) * (depth + 16) * c.Out // with few rows the time goes in reading weights, and with little depth in finishing
	threads = min(max(work/minSharedWork, 1), threads)
	tallest := min(max(chunkBytes/depth, 12*tileRows), 16*blockRows, max(64*chunkBytes/depth, 1))
	down, across := ceilDiv(rows, tallest), 1
	if down*groups%threads != 0 && down*groups < 8*threads {
		// Each core reads all of the operand that is not divided, so divide the larger.
		if c.Out > rows/down && (panels%threads == 0 || panels > 4*threads || rows < 4*tileRows) {
			across = threads
		} else {
			down = roundUp(down, threads)
		}
	}
	if each := work / (down * groups); each > across*maxChunkWork {
		across = roundUp(ceilDiv(each, maxChunkWork), threads)
	}
	c.chunkRows = ceilDiv(rows, down)
	if c.chunkRows > 8*blockRows {
		c.chunkRows = roundUp(c.chunkRows, tileRows)
	}
	c.chunkPanels = ceilDiv(panels, across)
	c.across = ceilDiv(panels, c.chunkPanels)
	return ceilDiv(rows, c.chunkRows) * groups * c.across
}

// Run computes one chunk.
func (c *Conv) Run(chunk int) {
	w := borrowWorkspace()
	defer w.release()
	f := c.Filter
	if f.depthwise != nil {
		c.runDepthwise(w, chunk*c.chunkRows, min((chunk+1)*c.chunkRows, c.OutputPixels()))
		return
	}
	row, group, first := chunk/c.across/len(f.groups)*c.chunkRows, chunk/c.across%len(f.groups), chunk%c.across*c.chunkPanels
	rows, panels := min(c.chunkRows, c.OutputPixels()-row), f.groups[group]
	x, stride := c.patches(w, row, rows, group)
	var totals []int32
	if f.shifts != nil {
		totals = f.addUpRows(w, x, stride, rows)
	}
	width, columns, end := f.isa.panelColumns(), c.Out/len(f.groups), min(first+c.chunkPanels, len(panels))
	zero := c.Zero + flip(c.X.Signed) - flip(f.isa.signed)
	height, across := roundUp(ceilDiv(rows, ceilDiv(rows, blockRows+tileRows)), tileRows), blockColumns/width
	if rows == 1 {
		across *= 4 // so that there are panels to read side by side
	}
	b, direct := c.begin(w, f), f.isa.direct != nil && rows > 1 && c.Sums == nil
	b.sums, b.sumStride = w.sums.sized(height*blockColumns), blockColumns
	for ; first < end && (c.stop == nil || !c.stop.Load()); first += across {
		some, column := panels[first:min(first+across, end)], group*columns+first*width
		start := c.aim(w, f, zero, column, min(len(some)*width, columns-first*width))
		if totals != nil {
			b.rowTerms, b.columnTerms = totals, f.shifts[column:]
		}
		if direct {
			c.multiplyDirectly(w, f.isa, start, x, stride, rows, &some[0], row*c.Out+column)
			continue
		}
		for i := 1; i < min(rows, tileRows); i++ {
			copy(start[i*blockColumns:], start[:b.columns])
		}
		for top := 0; top < rows; top += height {
			b.rows = min(height, rows-top)
			if rows == 1 {
				w.multiplyRow(f.isa, b.sums, start, x, some)
			} else {
				for i := range some {
					w.tile.multiply(f.isa, b.sums[i*width:], start[i*width:], x[top*stride:], stride, b.rows, &some[i])
				}
			}
			if totals != nil {
				b.rowTerms = totals[top:]
				f.isa.addOuter(b)
			}
			c.finish(f.isa, b, (row+top)*c.Out+column)
		}
	}
}

func (f *Filter) addUpRows(w *workspace, x []byte, stride, rows int) []int32 {
	totals, sums := w.rowTotals.sized(rows), w.sums.sized(blockRows*blockColumns)
	for top := 0; top < rows; top += blockRows {
		height := min(blockRows, rows-top)
		w.tile.multiply(f.isa, sums, noSums, x[top*stride:], stride, height, f.ones)
		for i := range height {
			totals[top+i] = sums[i*blockColumns]
		}
	}
	return totals
}
