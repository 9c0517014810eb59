package kernels

// MaxChain is the most convolutions in a ConvChain.
const MaxChain = 4

// ConvChain runs two-dimensional convolutions that each feed the next, a strip of
// lines at a time, so that the images between them never leave the cache and need
// no copy to be padded. Only the first's X and the last's Y and residual are set.
//
// It is split and run as a Product is, and gives the same bits as its stages would alone.
type ConvChain struct {
	Stages [MaxChain]Conv
	Len    int
	Planar bool // the first stage, which has one group, takes images whose channels come first

	stopFlag
	stripLines int // of the last stage's output
	grid       grid
}

const (
	// stripFloats is the cache that a strip of every intermediate image may take together.
	stripFloats = 96 << 10

	// leastChainedImage is the size from which an image is slow to write out and read back.
	leastChainedImage = 64 << 10
)

// Pays reports whether the stages can be chained, and would gain by it.
func (c *ConvChain) Pays() bool {
	largest := 0
	for i := range c.Stages[:c.Len] {
		s := &c.Stages[i]
		if s.Filter.winograd != nil || s.Filter.line != nil || s.Filter.abreast != nil || s.Axes[0] != UnitAxis || s.OutputPixels() == 0 || s.Axes[2].Pad < 0 {
			return false
		}
		if i > 0 {
			largest = max(largest, s.Axes[1].Input*s.Axes[2].Input*s.In)
		}
	}
	return largest >= leastChainedImage
}

// paddedWidth is the pixels in a line of the stage's input with its padding.
func (c *Conv) paddedWidth() int { return max(c.Axes[2].inputExtent(), c.Axes[2].Pad+c.Axes[2].Input) }

// inputLines returns the input lines, padding included, that some output lines read.
func (c *Conv) inputLines(outputs span) span {
	if outputs.len() <= 0 {
		return span{}
	}
	h := &c.Axes[1]
	return span{outputs.first*h.Stride - h.Pad, (outputs.end-1)*h.Stride + (h.Kernel-1)*h.Dilation + 1 - h.Pad}
}

// Split plans the work for a number of threads, and returns the number of chunks.
func (c *ConvChain) Split(threads int) int {
	last := &c.Stages[c.Len-1]
	lines, perLine, work := 1, 0, 0
	for i := c.Len - 1; i >= 0; i-- {
		s := &c.Stages[i]
		work += s.OutputPixels() * s.Taps() * s.In / s.Groups * s.Out
		lines = min(lines*s.Axes[1].Stride, stripFloats)
		if i > 0 {
			perLine += lines * s.paddedWidth() * s.In
		}
	}
	c.stripLines = max(stripFloats/perLine, 1)

	// Each chunk computes again the lines that it shares with the one before, so chunks are few.
	total := last.Batch * last.Axes[1].Output
	chunks := min(ceilDiv(work, 128<<20), ceilDiv(total, 8))
	c.grid = newGrid(total, ceilDiv(total, chunks), 0, 1, work, threads)
	return c.grid.chunks()
}

// strip is some padded lines of the image that a stage reads.
type strip struct {
	data  []float32
	lines span
}

// Run computes one chunk, which is some lines of the result.
func (c *ConvChain) Run(chunk int) {
	w := borrowWorkspace()
	defer w.release()
	var strips [MaxChain]strip
	tallest := span{0, c.stripLines}
	for i := c.Len - 1; i > 0; i-- {
		s := &c.Stages[i]
		tallest = s.inputLines(tallest)
		lineSize := s.paddedWidth() * s.In
		strips[i].data = w.chained[i].sized(tallest.len() * lineSize)
		for line := range tallest.len() {
			clear(strips[i].data[line*lineSize:][:s.Axes[2].Pad*s.In])
			clear(strips[i].data[line*lineSize:][(s.Axes[2].Pad+s.Axes[2].Input)*s.In : lineSize])
		}
	}
	lines, _ := c.grid.chunk(chunk)
	last := &c.Stages[c.Len-1]
	height, lineSize := last.Axes[1].Output, last.Axes[2].Output*last.Out
	for line := lines.first; line < lines.end && !c.stopped(); {
		image, top := line/height, line%height
		for i := 0; top == 0 && i < c.Len; i++ {
			strips[i].lines = span{}
		}
		count := evenStep(min(height-top, lines.end-line), c.stripLines)
		stage := *last
		stage.Y = last.Y[line*lineSize:]
		if len(last.Residual) > 0 {
			stage.Residual = last.Residual[line*lineSize:]
		}
		c.compute(&stage, strips[:c.Len], image, span{top, top + count}, w)
		line += count
	}
}

// compute runs a copy of a stage on some lines of its output. The last of the strips is its input.
func (c *ConvChain) compute(stage *Conv, strips []strip, image int, lines span, w *workspace) {
	height, width := &stage.Axes[1], &stage.Axes[2]
	needed := stage.inputLines(lines)
	if len(strips) == 1 {
		first := min(max(needed.first, 0), height.Input)
		pixels := height.Input * width.Input
		if c.Planar {
			stage.X, stage.planeSize = stage.X[image*pixels*stage.In+first*width.Input:], pixels
		} else {
			stage.X = stage.X[(image*pixels+first*width.Input)*stage.In:]
		}
		height.Input, height.Pad = height.Input-first, first-needed.first
	} else {
		c.refill(strips, image, needed, w)
		stage.X = strips[len(strips)-1].data
		height.Input, height.Pad = needed.len(), 0
		width.Input, width.Pad = stage.paddedWidth(), 0
	}
	stage.Batch, height.Output, stage.stopFlag = 1, lines.len(), c.stopFlag
	for chunk := range stage.Split(1) {
		stage.run(chunk, w)
	}
}

// refill makes the last of the strips hold the given lines, keeping those that it has.
func (c *ConvChain) refill(strips []strip, image int, lines span, w *workspace) {
	i := len(strips) - 1
	s, reader := &strips[i], &c.Stages[i]
	lineSize := reader.paddedWidth() * reader.In
	at := func(line int) int { return (line - lines.first) * lineSize }
	missing := lines
	if s.lines.first <= lines.first && lines.first < s.lines.end {
		missing.first = min(s.lines.end, lines.end)
		copy(s.data[:at(missing.first)], s.data[(lines.first-s.lines.first)*lineSize:])
	}
	s.lines = lines
	inside := span{min(max(missing.first, 0), missing.end), 0}
	inside.end = max(min(missing.end, reader.Axes[1].Input), inside.first)
	clear(s.data[at(missing.first):at(inside.first)])
	clear(s.data[at(inside.end):at(missing.end)])
	if inside.len() > 0 {
		writer := c.Stages[i-1]
		writer.Y = s.data[at(inside.first)+reader.Axes[2].Pad*reader.In : at(inside.end)]
		writer.lineGap = lineSize - reader.Axes[2].Input*reader.In
		c.compute(&writer, strips[:i], image, inside, w)
	}
}
