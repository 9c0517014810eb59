package kernels

// Conv is the convolution of X by a filter into Y, followed by its epilogue. It
// is split and run as a Product is. No size but the batch's may be zero.
type Conv struct {
	ConvShape
	X, Y   []float32
	Filter *ConvFilter
	Epilogue

	lineGap   int // elements of Y to skip after each line, for a ConvChain
	planeSize int // unless zero, X is one image with a plane for each channel, this far apart; also for a ConvChain

	stopFlag
	input       paddedInput
	grid        grid
	blockRows   int
	groupPanels int
}

// Split plans the work for a number of threads, and returns the number of chunks.
func (c *Conv) Split(threads int) int {
	c.goAbreast()
	weights := &c.Filter.groups[0]
	c.groupPanels = ceilDiv(weights.columns, weights.width)
	switch {
	case c.Filter.winograd != nil:
		c.splitWinograd(threads)
	case c.Filter.line != nil:
		c.splitLineWinograd(threads)
	case c.depthwise():
		c.splitDepthwise(threads)
	default:
		c.splitDense(threads)
	}
	return c.grid.chunks()
}

func (c *Conv) splitDense(threads int) {
	rows, depth := c.OutputPixels(), c.Filter.groups[0].depth
	c.input = newPaddedInput(c.X, c.Axes, c.In, 1, false)
	if c.planeSize > 0 {
		c.input.readPlanes(c.planeSize)
	}
	c.blockRows = blockRows(depth, c.Out)
	if c.Filter.groups[0].pairing.allowed {
		c.blockRows = pairedBlockRows(depth, c.Out)
	} else if c.Taps() > 1 {
		// Neighbouring rows share most of their input.
		c.blockRows = max(c.blockRows, min((64<<10)/(c.In+c.Out), 240))
	}
	work := max(rows, 4) * depth * wholeVectors(c.Out)
	c.grid = newGrid(rows, max(c.blockRows, c.input.minChunk()), c.Out, c.Groups*c.groupPanels, work, threads)
}

// Run computes one chunk.
func (c *Conv) Run(chunk int) {
	w := borrowWorkspace()
	defer w.release()
	c.run(chunk, w)
}

func (c *Conv) run(chunk int, w *workspace) {
	rows, panels := c.grid.chunk(chunk)
	switch {
	case c.Filter.winograd != nil:
		c.runWinograd(rows, panels, w)
	case c.Filter.line != nil:
		c.runLineWinograd(rows, panels, w)
	default:
		c.runBands(rows, panels, w)
	}
}

func (c *Conv) runBands(rows, panels span, w *workspace) {
	for rows.len() > 0 && !c.stopped() {
		pixels := c.input.oneBand(rows)
		rows.first = pixels.end
		if c.bandsByPanel() {
			c.runByPanel(pixels, panels, w)
		} else {
			c.runBlocks(pixels, panels, w)
		}
	}
}

func (c *Conv) runBlocks(rows, panels span, w *workspace) {
	band, base := c.input.band(rows, &w.band)
	step := evenStep(rows.len(), c.blockRows+rowMultiple)
	if c.lineGap > 0 {
		step = evenStep(c.Axes[2].Output, c.blockRows+rowMultiple)
	}
	for block := (span{end: rows.first}); block.end < rows.end && !c.stopped(); {
		block = span{block.end, min(block.end+step, rows.end)}
		if width := c.Axes[2].Output; c.lineGap > 0 {
			block.end = min(block.end, (block.first/width+1)*width)
		}
		c.runDirect(band, base, block, panels, w)
	}
}

func (c *Conv) runDirect(band []float32, base int, pixels, panels span, w *workspace) {
	p := panel{rows: pixels.len(), depthwise: c.depthwise(), run: c.In / c.Groups, cStride: c.Out, stop: c.stopFlag}
	first, last := c.input.origin(pixels.first), c.input.origin(pixels.end-1)
	if c.input.evenlySpaced(pixels, last-first) {
		band, p.aStride = band[(first-base)*c.input.pixelSize:], c.Axes[2].Stride*c.input.pixelSize
	} else {
		w.rowOffsets = c.input.rowOffsets(w.rowOffsets[:0], pixels, base)
		p.rowOffsets = w.rowOffsets
	}
	perRow := c.Axes[2].Kernel
	if c.Groups == 1 && c.Axes[2].Dilation == 1 {
		// A row of the kernel is one run, which matters when channels are few.
		p.run, perRow = perRow*c.In, 1
	}
	w.taps = c.input.tapOffsets(w.taps[:0], perRow)
	p.taps = w.taps
	var next prefetcher
	if c.Filter.groups[0].depth*c.Out <= cachedWeights {
		next.warmWeights = pixels.first > 0
		next.rowsAfter(pixels, c.Y, c.Residual, c.Out)
		if !c.input.copied {
			next.ranges[2] = within(c.X, (last+1+c.input.halo())*c.In, (last+1-first)*c.In)
		}
	}
	channels, at := span{first: c.Out}, pixels.first*c.Out+pixels.first/c.Axes[2].Output*c.lineGap
	if weights := &c.Filter.groups[0]; weights.pairing.allowed {
		p.a = band
		m := Product{Depth: weights.depth, PackedB: weights, C: c.Y[at:], CStride: c.Out, Epilogue: c.Epilogue, stopFlag: c.stopFlag}
		m.Residual = within(c.Residual, at, len(c.Residual))
		m.runPaired(&p, 0, span{panels.first * weights.width, min(panels.end*weights.width, c.Out)}, &next)
		return
	}
	epilogue := c.repeatedEpilogue(w)
	for i := panels.first; i < panels.end; i++ {
		group := i / c.groupPanels
		weights := &c.Filter.groups[group]
		column := (i - group*c.groupPanels) * weights.width
		channel := group*weights.columns + column
		p.b, p.columns, p.bStride = weights.panelAt(column)
		p.a = band[group*p.run:]
		if p.depthwise {
			p.a = band[channel:]
		}
		p.setOutput(c.Y, at+channel, channel, &epilogue)
		p.computePacked(&next)
		channels = span{min(channels.first, channel), channel + p.columns}
	}
	c.activateLate(c.Y[at+channels.first:], p.rows, channels.len(), c.Out)
}
