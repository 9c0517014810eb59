package kernels

// ConvFilterGradient computes into W the gradient of a convolution's filter, from
// its input X and its output's gradient Y. It is split and run as a Product is.
// No size may be zero.
//
// It is a product whose rows are the filter's and whose taps are the output's pixels.
type ConvFilterGradient struct {
	ConvShape
	X, Y, W []float32

	stopFlag
	input paddedInput
	grid  grid
	width int
}

// groupShape returns the number of separate products, with the rows for each tap and the columns of each.
func (g *ConvFilterGradient) groupShape() (groups, in, out int) {
	if g.depthwise() {
		return 1, 1, g.Out
	}
	return g.Groups, g.In / g.Groups, g.Out / g.Groups
}

// Split plans the work for a number of threads, and returns the number of chunks.
func (g *ConvFilterGradient) Split(threads int) int {
	groups, in, out := g.groupShape()
	g.input = newPaddedInput(g.X, g.Axes, g.In, 1, false)
	if g.depthwise() {
		g.input = newPaddedInput(g.X, g.Axes, g.In, g.Out/g.In, true)
	}
	g.width = panelWidth(out)
	rows := g.Taps() * in
	g.grid = newGrid(rows, 384, g.Out, groups*ceilDiv(out, g.width), rows*g.Out*g.OutputPixels(), threads)
	return g.grid.chunks()
}

// Run computes one chunk.
func (g *ConvFilterGradient) Run(chunk int) {
	w := borrowWorkspace()
	defer w.release()
	_, in, out := g.groupShape()
	rows, panels := g.grid.chunk(chunk)
	w.taps, w.rowOffsets = g.input.tapOffsets(w.taps[:0], g.Axes[2].Kernel), w.rowOffsets[:0]
	for row := rows.first; row < rows.end; row++ {
		w.rowOffsets = append(w.rowOffsets, w.taps[row/in]+row%in)
	}
	p := panel{rows: rows.len(), depthwise: g.depthwise(), rowOffsets: w.rowOffsets, run: 1, cStride: g.Out, stop: g.stopFlag}
	groupPanels, total := ceilDiv(out, g.width), g.OutputPixels()
	for pixels := (span{}); pixels.end < total && !g.stopped(); {
		first := pixels.end
		pixels = g.input.oneBand(span{first, min(first+maxDepth, total)})
		band, base := g.input.band(pixels, &w.band)
		w.taps = g.input.rowOffsets(w.taps[:0], pixels, base)
		p.taps = w.taps
		for i := panels.first; i < panels.end; i++ {
			group, column := i/groupPanels, i%groupPanels*g.width
			channel := group*out + column
			p.a, p.columns, p.c = band[group*in:], min(g.width, out-column), g.W[rows.first*g.Out+channel:]
			if p.depthwise {
				p.a = band[channel:]
			}
			p.useWeights(Matrix{Data: g.Y[first*g.Out+channel:], Stride: g.Out}, pixels.len(), w)
			if first > 0 {
				p.resume()
			}
			p.compute()
		}
	}
}
