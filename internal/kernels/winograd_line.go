package kernels

// lineWinograd is Winograd's method for a kernel that extends along one axis
// only. A tile of outputs is Aᵀ[(G w) ⊙ (Bᵀ x)], which takes one product for each
// of the inputs x under it. The transforms are small products themselves.
type lineWinograd struct {
	axis         int
	tile, points int
	input        []float32 // Bᵀ, points×points
	filter       []float32 // G, points×kernel
	output       []float32 // Aᵀ, tile×points
}

// chooseLineWinograd returns nil if the direct method is as fast.
func chooseLineWinograd(s *ConvShape) *lineWinograd {
	if s.Groups > 1 || s.In < 64 || s.Out < 64 {
		return nil
	}
	for i, axis := range s.Axes {
		// A length that is not known may be tiny, and then a filter of twice the size is a loss.
		long := axis.Output >= 16 || axis.Output == 0 && axis.Kernel >= 5
		if axis.Kernel == s.Taps() && axis.Kernel >= 3 && axis.Kernel <= 7 && axis.Stride == 1 && axis.Dilation == 1 && long {
			return newLineWinograd(i, axis.Kernel)
		}
	}
	return nil
}

// newLineWinograd builds the matrices by Lagrange interpolation at some points and infinity.
func newLineWinograd(axis, kernel int) *lineWinograd {
	finite := []float64{0, 1, -1, 2, -2, 0.5, -0.5}
	if kernel == 3 {
		finite = []float64{0, 0.625, -0.625, 1.5, -1.5}
	}
	n := len(finite) + 1
	m := &lineWinograd{axis: axis, tile: n - kernel + 1, points: n}
	m.input, m.filter, m.output = make([]float32, n*n), make([]float32, n*kernel), make([]float32, m.tile*n)
	for j := range n {
		// The polynomial that is zero at every other finite point, and its value at this one.
		polynomial, value := make([]float64, n), 1.0
		polynomial[0] = 1
		for l, root := range finite {
			if l == j {
				continue
			}
			for k := n - 1; k > 0; k-- {
				polynomial[k] = polynomial[k-1] - root*polynomial[k]
			}
			polynomial[0] *= -root
			if j < len(finite) {
				value *= finite[j] - root
			}
		}
		for k, power := 0, 1.0; k < n; k++ {
			m.input[j*n+k] = float32(polynomial[k])
			if j < len(finite) && k < kernel {
				m.filter[j*kernel+k] = float32(power / value)
			}
			if j < len(finite) && k < m.tile {
				m.output[k*n+j] = float32(power)
			}
			power *= finite[j%len(finite)]
		}
	}
	m.filter[len(m.filter)-1], m.output[len(m.output)-1] = 1, 1
	return m
}

// tilesAlong returns the output's size along an axis, counting a tile as one.
func (c *Conv) tilesAlong(axis int) int {
	if m := c.Filter.line; axis == m.axis {
		return ceilDiv(c.Axes[axis].Output, m.tile)
	}
	return c.Axes[axis].Output
}

func (c *Conv) splitLineWinograd(threads int) {
	rows := c.Batch * c.tilesAlong(0) * c.tilesAlong(1) * c.tilesAlong(2)
	maxRows := min(max((128<<10)/(c.Filter.line.points*(c.In+64)), 48), 192)
	c.grid = newGrid(rows, maxRows, c.Out, c.groupPanels, rows*c.Filter.line.points*c.In*c.Out, threads)
}

// lineTile is where a tile lies, in pixels.
type lineTile struct {
	input, inputStep   int
	inside             span // its inputs that are not padding
	output, outputStep int
	outputs            int
}

func (c *Conv) lineTile(index int) (t lineTile) {
	m, inputStep, outputStep, padding := c.Filter.line, 1, 1, false
	for i := len(c.Axes) - 1; i >= 0; i-- {
		a, count := &c.Axes[i], c.tilesAlong(i)
		output := index % count
		input := output*a.Stride - a.Pad
		if i == m.axis {
			output *= m.tile
			input = output - a.Pad
			t.inside = span{max(-input, 0), min(a.Input-input, m.points)}
			t.inputStep, t.outputStep, t.outputs = inputStep, outputStep, min(m.tile, a.Output-output)
		} else if input < 0 || input >= a.Input {
			padding = true
		}
		t.input, t.output = t.input+input*inputStep, t.output+output*outputStep
		index, inputStep, outputStep = index/count, inputStep*a.Input, outputStep*a.Output
	}
	t.input, t.output = t.input+index*inputStep, t.output+index*outputStep
	if padding {
		t.inside = span{}
	}
	return t
}

func (c *Conv) runLineWinograd(tiles, panels span, w *workspace) {
	m, weights := c.Filter.line, &c.Filter.groups[0]
	in := wholeVectors(c.In)
	inputStep, sumStep := paddedStride(tiles.len()*in), paddedStride(tiles.len()*weights.width)
	inputs, sums := w.strip.sized(m.points*inputStep), w.sums.sized(m.points*sumStep)
	w.lineTiles = w.lineTiles[:0]
	for i := range tiles.len() {
		w.lineTiles = append(w.lineTiles, c.lineTile(tiles.first+i))
		c.loadLineTile(inputs[i*in:], inputStep, &w.lineTiles[i], w)
	}
	var next prefetcher
	for i := panels.first; i < panels.end; i++ {
		channel := i * weights.width
		filter, columns, stride := weights.panelAt(channel)
		p := panel{rows: tiles.len(), columns: stride, aStride: in, taps: oneTap, run: c.In, bStride: stride, cStride: stride, stop: c.stopFlag}
		for point := range m.points {
			p.a, p.b, p.c, p.start = inputs[point*inputStep:], filter[point*c.In*stride:], sums[point*sumStep:], nil
			p.computePacked(&next)
		}
		p = panel{columns: columns, a: m.output, aStride: m.points, taps: oneTap, run: m.points, bStride: sumStep}
		for j, t := range w.lineTiles {
			p.rows, p.b, p.cStride = t.outputs, sums[j*stride:], t.outputStep*c.Out
			p.setOutput(c.Y, t.output*c.Out+channel, channel, &c.Epilogue)
			p.compute()
			c.activateLate(p.c, p.rows, columns, p.cStride)
		}
	}
}

// loadLineTile transforms the input under a tile into a row of each point's matrix.
func (c *Conv) loadLineTile(rows []float32, step int, t *lineTile, w *workspace) {
	m, width := c.Filter.line, panelWidth(c.In)
	p := panel{rows: m.points, aStride: m.points, cStride: step}
	for channel := 0; channel < c.In; channel += width {
		p.c, p.columns = rows[channel:], min(width, c.In-channel)
		if t.inside.len() > 0 {
			p.a, p.taps, p.run = m.input[t.inside.first:], oneTap, t.inside.len()
			x := c.X[(t.input+t.inside.first*t.inputStep)*c.In+channel:]
			p.useWeights(Matrix{Data: x, Stride: t.inputStep * c.In}, p.run, w)
		}
		p.compute()
	}
}
