package kernels

// splitDepthwise plans chunks of whole pixels, since the layers on either side divide theirs that way.
func (c *Conv) splitDepthwise(threads int) {
	c.input = newPaddedInput(c.X, c.Axes, c.In, c.Out/c.In, true)
	width := c.Out
	if c.bandsByPanel() {
		width = c.Filter.groups[0].width
	}
	c.blockRows = max((32<<10)/(width*c.Axes[1].Stride*c.Axes[2].Stride), 2*rowMultiple)
	rows := c.OutputPixels()
	work := 4 * rows * c.Taps() * wholeVectors(c.Out) // memory sets the pace, not multiplications
	c.grid = newGrid(rows, max(c.blockRows, c.input.minChunk()), 0, c.groupPanels, work, threads)
}

// bandsByPanel reports whether each panel of a depthwise convolution pads just
// its own channels. Whole lines of many channels would not stay in the cache.
func (c *Conv) bandsByPanel() bool {
	// Pixels a multiple of 2 KB apart also crowd into a few of the cache's sets.
	crowded := c.input.halo()*c.Out > 32<<10 || c.Out%512 == 0
	return crowded && c.depthwise() && c.input.copied && c.input.repeat == 1 && c.lineGap == 0 && c.groupPanels > 1
}

func (c *Conv) runByPanel(pixels, panels span, w *workspace) {
	weights, input := &c.Filter.groups[0], c.input
	input.pixelSize = weights.width
	w.taps = input.tapOffsets(w.taps[:0], c.Axes[2].Kernel)
	w.rowOffsets = input.rowOffsets(w.rowOffsets[:0], pixels, input.origin(pixels.first))
	p := panel{rows: pixels.len(), depthwise: true, rowOffsets: w.rowOffsets, taps: w.taps, run: 1, cStride: c.Out, stop: c.stopFlag}
	for i := panels.first; i < panels.end && !c.stopped(); i++ {
		channel := i * weights.width
		p.b, p.columns, p.bStride = weights.panelAt(channel)
		input.only = span{channel, channel + p.columns}
		p.a, _ = input.band(pixels, &w.band)
		p.setOutput(c.Y, pixels.first*c.Out+channel, channel, &c.Epilogue)
		p.computePacked(&prefetcher{})
		c.activateLate(p.c, p.rows, p.columns, c.Out)
	}
}
