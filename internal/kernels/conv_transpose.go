package kernels

// TransposedFilter is a convolution's weights, packed to run it backwards.
type TransposedFilter struct {
	groups []*Packed // each tap's [out, in] matrix below the last's
	merged int       // taps of a kernel row that are packed side by side instead
}

// PackTransposedFilter packs w for the transpose of any convolution with the
// channels, groups, kernel, strides and dilations of s.
func PackTransposedFilter(w []float32, s *ConvShape) *TransposedFilter {
	filter := &TransposedFilter{groups: make([]*Packed, s.Groups), merged: 1}
	if last := &s.Axes[2]; s.Groups == 1 && last.Dilation == 1 && last.Kernel%last.Stride == 0 {
		filter.merged = last.Stride // neighbouring taps then fill a line with no gap
	}
	taps, in, out := s.Taps()/filter.merged, s.In/s.Groups*filter.merged, s.Out/s.Groups
	for group := range filter.groups {
		filter.groups[group] = newPacked(taps*out, in)
		for tap := range taps {
			filter.groups[group].setRows(tap*out, Matrix{w[tap*in*s.Out+group*out:], s.Out, true}, out)
		}
	}
	return filter
}

// ConvTranspose runs a convolution backwards, from Y to X: it gives the gradient
// of the input. It is split and run as a Product is, and takes no residual. No
// size but the batch's may be zero.
type ConvTranspose struct {
	ConvShape
	X, Y   []float32
	Filter *TransposedFilter
	Epilogue

	stopFlag
	grid grid
}

// Split plans the work for a number of threads, and returns the number of chunks.
func (c *ConvTranspose) Split(threads int) int {
	lines := c.Batch * c.Axes[0].Input * c.Axes[1].Input
	work := c.OutputPixels() * c.Taps() * wholeVectors(c.In/c.Groups) * c.Out
	c.grid = newGrid(lines, max(lines*minSharedWork*4/max(work, 1), 1), 0, 1, work, threads)
	return c.grid.chunks()
}

// Run computes one chunk, which is some lines of X.
func (c *ConvTranspose) Run(chunk int) {
	d, h, w := &c.Axes[0], &c.Axes[1], &c.Axes[2]
	lines, _ := c.grid.chunk(chunk)
	work := borrowWorkspace()
	defer work.release()

	// Sums that reach into the padding need a longer line than X has.
	left := max(w.Pad, 0)
	size, paddedSize := w.Input*c.In, max(left+w.Input, left-w.Pad+w.inputExtent())*c.In
	for line := lines.first; line < lines.end && !c.stopped(); line++ {
		x := c.X[line*size:][:size]
		padded := x
		if paddedSize > size {
			padded = work.strip.sized(paddedSize)
		}
		c.startLine(padded)
		image, z, y := line/h.Input/d.Input, line/h.Input%d.Input, line%h.Input
		for tapZ := range d.Kernel {
			for tapY := range h.Kernel {
				outZ, meetsZ := d.outputAt(z, tapZ)
				outY, meetsY := h.outputAt(y, tapY)
				if meetsZ && meetsY {
					c.addKernelRow(padded[(left-w.Pad)*c.In:], (image*d.Output+outZ)*h.Output+outY, tapZ*h.Kernel+tapY)
				}
			}
		}
		if paddedSize > size {
			copy(x, padded[left*c.In:])
		}
		c.activateLine(x)
	}
}

// outputAt returns the output whose given tap meets an input, if there is one.
func (a *ConvAxis) outputAt(input, tap int) (int, bool) {
	at := input + a.Pad - tap*a.Dilation
	return at / a.Stride, at >= 0 && at%a.Stride == 0 && at/a.Stride < a.Output
}

func (c *ConvTranspose) startLine(x []float32) {
	if len(c.Bias) == 0 {
		clear(x)
		return
	}
	for done := copy(x, c.Bias[:c.In]); done < len(x); {
		done += copy(x[done:], x[:done])
	}
}

// addKernelRow adds to a padded line of X what one row of the kernel makes of a line of Y.
func (c *ConvTranspose) addKernelRow(x []float32, line, kernelRow int) {
	w := &c.Axes[2]
	in, out, taps := c.In/c.Groups, c.Out/c.Groups, w.Kernel/c.Filter.merged
	p := panel{aStride: c.Out, taps: oneTap, run: out, cStride: w.Stride * c.In, stop: c.stopFlag}
	for tap := range taps {
		for first := 0; first < w.Output && !c.stopped(); first += p.rows {
			p.rows = min(w.Output-first, 480)
			for group, weights := range c.Filter.groups {
				p.a = c.Y[(line*w.Output+first)*c.Out+group*out:]
				for column := 0; column < weights.columns; column += weights.width {
					p.b, p.columns, p.bStride = weights.panelAt(column)
					p.b = p.b[(kernelRow*taps+tap)*out*p.bStride:]
					p.c = x[(first*w.Stride+tap*c.Filter.merged*w.Dilation)*c.In+group*in+column:]
					p.resume()
					p.computePacked(&prefetcher{warmWeights: true})
				}
			}
		}
	}
}

func (c *ConvTranspose) activateLine(x []float32) {
	if c.Activation.Kind == ActNone {
		return
	}
	e := Epilogue{Activation: c.Activation}
	p, width := panel{rows: c.Axes[2].Input, cStride: c.In}, panelWidth(c.In)
	for channel := 0; channel < c.In && e.Activation.Kind <= ActHardSwish; channel += width {
		p.setOutput(x, channel, channel, &e)
		p.columns = min(width, c.In-channel)
		p.resume()
		p.compute()
	}
	e.activateLate(x, p.rows, c.In, c.In)
}
