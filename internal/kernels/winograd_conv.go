package kernels

// tiles returns how many tiles cover an image of the output, down and across.
func (c *Conv) tiles() (down, across int) {
	return ceilDiv(c.Axes[1].Output, c.Filter.winograd.tile), ceilDiv(c.Axes[2].Output, c.Filter.winograd.tile)
}

// tileCorner returns the first output pixel of a tile.
func (c *Conv) tileCorner(tile int) (image, top, left int) {
	down, across := c.tiles()
	return tile / across / down, tile / across % down * c.Filter.winograd.tile, tile % across * c.Filter.winograd.tile
}

// splitWinograd plans products whose rows are tiles.
func (c *Conv) splitWinograd(threads int) {
	down, across := c.tiles()
	rows, points := c.Batch*down*across, c.Filter.winograd.side()*c.Filter.winograd.side()
	maxRows := max((96<<10)/(points*(c.In+min(c.Out, 64)))/rowMultiple*rowMultiple, rowMultiple)
	if points*c.In*c.Out > cachedWeights {
		maxRows = max(maxRows, 56) // each block reads the filter from memory
	}
	c.grid = newGrid(rows, maxRows, c.Out, c.groupPanels, rows*points*c.In*c.Out, threads)
}

// paddedStride rounds the size of each point's matrix up to an odd number of cache
// lines, which spreads the matrices over the cache's sets.
func paddedStride(size int) int { return (ceilDiv(size, cacheLine) | 1) * cacheLine }

func (c *Conv) runWinograd(tiles, panels span, w *workspace) {
	m, weights := c.Filter.winograd, &c.Filter.groups[0]
	side, points, in := m.side(), m.side()*m.side(), wholeVectors(c.In)
	inputStep := paddedStride(tiles.len() * in)
	inputs := w.operand.sized(points * inputStep)
	c.loadTiles(pixelGrid{inputs, side * inputStep, inputStep}, tiles, w)

	sumStep := paddedStride(tiles.len() * weights.width)
	sums := w.sums.sized(points * sumStep)
	next := c.afterTiles(tiles)
	p := panel{rows: tiles.len(), aStride: in, taps: oneTap, run: c.In, stop: c.stopFlag}
	for i := panels.first; i < panels.end; i++ {
		filter, columns, stride := weights.panelAt(i * weights.width)
		p.columns, p.bStride, p.cStride = stride, stride, stride
		for point := range points {
			p.a, p.b, p.c, p.start = inputs[point*inputStep:], filter[point*c.In*stride:], sums[point*sumStep:], nil
			p.computePacked(&next)
		}
		c.storeTiles(pixelGrid{sums, side * sumStep, sumStep}, tiles, span{i * weights.width, i*weights.width + columns}, w)
	}
}

// afterTiles names, roughly, the output of some tiles and the input of the next.
func (c *Conv) afterTiles(tiles span) (next prefetcher) {
	m, h, w := c.Filter.winograd, &c.Axes[1], &c.Axes[2]
	if len(c.Filter.groups[0].data) > cachedWeights {
		return next
	}
	pixels := tiles.len() * m.tile * m.tile
	image, top, left := c.tileCorner(tiles.first)
	next.ranges[0] = within(c.Y, ((image*h.Output+top)*w.Output+left*m.tile)*c.Out, pixels*c.Out)
	image, top, left = c.tileCorner(tiles.end)
	next.ranges[1] = within(c.X, ((image*h.Input+top+1)*w.Input+left*m.tile)*c.In, pixels*c.In)
	next.warmWeights = tiles.first > 0
	return next
}

// loadTiles transforms the input under each tile into one row of every point's matrix.
func (c *Conv) loadTiles(inputs pixelGrid, tiles span, work *workspace) {
	m, h, w := c.Filter.winograd, &c.Axes[1], &c.Axes[2]
	side, in, lineSize := m.side(), wholeVectors(c.In), w.Input*c.In
	image, top, left := c.tileCorner(tiles.first)
	for range tiles.len() {
		y, x := top-h.Pad, left-w.Pad
		at := (image*h.Input+y)*lineSize + x*c.In
		inside := y >= 0 && y+side <= h.Input && x >= 0 && x+side <= w.Input
		if inside && at+(side-1)*(lineSize+c.In)+in <= len(c.X) {
			m.transformInput(inputs, pixelGrid{c.X[at:], lineSize, c.In}, in)
		} else {
			padded := work.band.sized(side*side*c.In + cacheLine)
			clear(padded)
			first, end := max(-x, 0)*c.In, min(w.Input-x, side)*c.In
			for i := max(-y, 0); i < min(h.Input-y, side) && first < end; i++ {
				copy(padded[i*side*c.In+first:], c.X[at+i*lineSize+first:at+i*lineSize+end])
			}
			m.transformInput(inputs, pixelGrid{padded, side * c.In, c.In}, in)
		}
		inputs.data = inputs.data[in:]
		left += m.tile
		if left >= w.Output {
			left, top = 0, top+m.tile
			if top >= h.Output {
				top, image = 0, image+1
			}
		}
	}
}

// storeTiles transforms a panel's sums back into pixels, a strip of neighbouring
// tiles at a time, and passes those inside the image through the epilogue.
func (c *Conv) storeTiles(sums pixelGrid, tiles, channels span, w *workspace) {
	const maxStrip = 4 // tiles, which then stay in the first-level cache
	m, stride := c.Filter.winograd, wholeVectors(channels.len())
	height, width := c.Axes[1].Output, c.Axes[2].Output
	var bias [64]float32
	if len(c.Bias) > 0 {
		copy(bias[:], c.Bias[channels.first:channels.end])
	}
	lineSize := maxStrip * 4 * stride
	strip := w.strip.sized(m.tile * lineSize)
	p := panel{columns: channels.len(), cStride: c.Out}
	for tile := tiles.first; tile < tiles.end; {
		image, top, left := c.tileCorner(tile)
		count := min(ceilDiv(width-left, m.tile), tiles.end-tile, maxStrip*4/m.tile)
		for i := range count {
			source := pixelGrid{sums.data[(tile+i-tiles.first)*stride:], sums.rowStep, sums.columnStep}
			m.transformOutput(pixelGrid{strip[i*m.tile*stride:], lineSize, stride}, source, bias[:stride])
		}
		p.rows = min(count*m.tile, width-left)
		for y := range min(m.tile, height-top) {
			p.setOutput(c.Y, ((image*height+top+y)*width+left)*c.Out+channels.first, channels.first, &c.Epilogue)
			p.start, p.startStride = strip[y*lineSize:], stride
			p.compute()
			c.activateLate(p.c, p.rows, p.columns, c.Out)
		}
		tile += count
	}
}
