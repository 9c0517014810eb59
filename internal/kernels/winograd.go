package kernels

// winograd is one of Winograd's methods for 3×3 kernels. It computes a tile of
// m×m outputs as Aᵀ[(G w Gᵀ) ⊙ (Bᵀ x B)]A from the (m+2)² inputs x under it. Over
// all channels that is (m+2)² matrix products, where the direct way takes 9m².
type winograd struct {
	tile   int         // m
	input  [][]float32 // Bᵀ
	filter [][]float64 // G
	output [][]float32 // Aᵀ
}

var winograd2 = winograd{
	tile:   2,
	input:  [][]float32{{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}},
	filter: [][]float64{{1, 0, 0}, {.5, .5, .5}, {.5, -.5, .5}, {0, 0, 1}},
	output: [][]float32{{1, 1, 1, 0}, {0, 1, -1, 1}},
}

// winograd4 interpolates at 0, ±a, ±b and infinity. These points lose less to
// rounding than the textbook's ±1 and ±2. The assembly has them too.
var winograd4 = func() winograd {
	const (
		a, b   = 0.625, 1.5
		aa, bb = a * a, b * b
		ga, gb = 1 / (2 * aa * (aa - bb)), 1 / (2 * bb * (bb - aa))
	)
	return winograd{
		tile: 4,
		input: [][]float32{
			{aa * bb, 0, -aa - bb, 0, 1, 0},
			{0, -a * bb, -bb, a, 1, 0},
			{0, a * bb, -bb, -a, 1, 0},
			{0, -b * aa, -aa, b, 1, 0},
			{0, b * aa, -aa, -b, 1, 0},
			{0, aa * bb, 0, -aa - bb, 0, 1},
		},
		filter: [][]float64{
			{1 / (aa * bb), 0, 0},
			{ga, ga * a, ga * aa},
			{ga, -ga * a, ga * aa},
			{gb, gb * b, gb * bb},
			{gb, -gb * b, gb * bb},
			{0, 0, 1},
		},
		output: [][]float32{
			{1, 1, 1, 1, 1, 0},
			{0, a, -a, b, -b, 0},
			{0, aa, aa, bb, bb, 0},
			{0, aa * a, -aa * a, bb * b, -bb * b, 1},
		},
	}
}()

// chooseWinograd returns the method that is fastest for s, or nil for the direct
// one. Larger tiles save more products but have larger filters, and wide layers,
// whose images are small, are bound by reading those.
func chooseWinograd(s *ConvShape) *winograd {
	for _, axis := range s.Axes[1:] {
		if axis.Kernel != 3 || axis.Stride != 1 || axis.Dilation != 1 || axis.Output > 0 && axis.Output < 6 {
			return nil
		}
	}
	pixels, weights := s.Axes[1].Output*s.Axes[2].Output, s.In*s.Out
	switch {
	case s.Axes[0] != UnitAxis || s.Groups > 1 || s.In < 16 || s.Out < 16 || active == neon:
		return nil
	case pixels > 0 && pixels*weights < 1<<17:
		return nil
	case pixels >= 24*24 && weights <= 512*512, weights <= 192*192 && (pixels == 0 || pixels >= 12*12):
		return &winograd4
	case pixels >= 12*12 && weights <= 512*512, weights <= 384*256:
		return &winograd2
	default:
		return nil
	}
}

// side is the length of a tile's input.
func (m *winograd) side() int { return m.tile + 2 }

// packFilter returns the [in, out] matrix for each element of G w Gᵀ, each below the last.
func (m *winograd) packFilter(w []float32, in, out int) *Packed {
	points := m.side() * m.side()
	mix := make([]float32, 0, points*9)
	for _, down := range m.filter {
		for _, across := range m.filter {
			for tap := range 9 {
				mix = append(mix, float32(down[tap/3]*across[tap%3]))
			}
		}
	}
	packed := newPacked(points*in, out)
	for column := 0; column < out; column += packed.width {
		data, columns, stride := packed.panelAt(column)
		for channel := range in {
			product := Product{
				Rows: points, Depth: 9, Columns: columns,
				A: Matrix{Data: mix, Stride: 9}, B: Matrix{Data: w[channel*out+column:], Stride: in * out},
				C: data[channel*stride:], CStride: in * stride,
			}
			product.RunAll()
		}
	}
	return packed
}

// planWinograd treats each tile as a pixel of a strided convolution, and returns their number.
func (c *Conv) planWinograd() int {
	m, axes := c.Filter.winograd, c.Axes
	for i := 1; i < len(axes); i++ {
		axes[i].Output, axes[i].Kernel, axes[i].Stride = ceilDiv(axes[i].Output, m.tile), m.side(), m.tile
	}
	c.input = newPaddedInput(c.X, axes, c.In, 1, true)
	points := m.side() * m.side()
	c.blockRows = max((96<<10)/(points*(c.In+min(c.Out, 64)))/rowMultiple*rowMultiple, rowMultiple)
	if points*c.In*c.Out > 160<<10 {
		c.blockRows = max(c.blockRows, 56) // each block reads the filter from memory
	}
	return c.Batch * axes[1].Output * axes[2].Output
}

func (c *Conv) runWinograd(band []float32, tiles, panels span, w *workspace) {
	m, weights := c.Filter.winograd, &c.Filter.groups[0]
	side, points, in := m.side(), m.side()*m.side(), wholeVectors(c.In)

	// An odd number of cache lines between the points' matrices spreads them over the cache's sets.
	inputStep := (ceilDiv(tiles.len()*in, cacheLine) | 1) * cacheLine
	inputs := w.operand.sized(points * inputStep)
	for i, offset := range w.rowOffsets {
		m.transformInput(
			pixelGrid{inputs[i*in:], side * inputStep, inputStep},
			pixelGrid{band[offset:], c.input.extent[2] * c.In, c.In}, in)
	}

	sumStep := (ceilDiv(tiles.len()*weights.width, cacheLine) | 1) * cacheLine
	sums := w.sums.sized(points * sumStep)
	p := panel{rows: tiles.len(), aStride: in, taps: oneTap, run: c.In}
	for i := panels.first; i < panels.end; i++ {
		filter, columns, stride := weights.panelAt(i * weights.width)
		p.columns, p.bStride, p.cStride = stride, stride, stride
		for point := range points {
			p.a, p.b, p.c, p.start = inputs[point*inputStep:], filter[point*c.In*stride:], sums[point*sumStep:], nil
			p.computePacked()
		}
		c.storeTiles(pixelGrid{sums, side * sumStep, sumStep}, tiles, span{i * weights.width, i*weights.width + columns}, w)
	}
}

// storeTiles transforms a panel's sums back into pixels, a strip of neighbouring
// tiles at a time, and passes those inside the image through the epilogue.
func (c *Conv) storeTiles(sums pixelGrid, tiles, channels span, w *workspace) {
	const maxStrip = 4 // tiles, which then stay in the first-level cache
	m, stride := c.Filter.winograd, wholeVectors(channels.len())
	height, width := c.Axes[1].Output, c.Axes[2].Output
	down, across := c.input.axes[1].Output, c.input.axes[2].Output
	var bias [64]float32
	if len(c.Bias) > 0 {
		copy(bias[:], c.Bias[channels.first:channels.end])
	}
	lineSize := maxStrip * 4 * stride
	strip := w.strip.sized(m.tile * lineSize)
	p := panel{columns: channels.len(), cStride: c.Out}
	for tile := tiles.first; tile < tiles.end; {
		image, top, left := tile/across/down, tile/across%down*m.tile, tile%across*m.tile
		count := min(across-tile%across, tiles.end-tile, maxStrip*4/m.tile)
		for i := range count {
			source := pixelGrid{sums.data[(tile+i-tiles.first)*stride:], sums.rowStep, sums.columnStep}
			m.transformOutput(pixelGrid{strip[i*m.tile*stride:], lineSize, stride}, source, bias[:stride])
		}
		p.rows = min(count*m.tile, width-left)
		for y := range min(m.tile, height-top) {
			p.aim(c.Y, ((image*height+top+y)*width+left)*c.Out+channels.first, channels.first, &c.Epilogue)
			p.start, p.startStride = strip[y*lineSize:], stride
			p.compute()
			c.activateLate(p.c, p.rows, p.columns, c.Out)
		}
		tile += count
	}
}
