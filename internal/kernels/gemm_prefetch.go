package kernels

// cachedWeights is the most floats of weights that stay in the second-level
// cache from one block of rows to the next.
const cachedWeights = 96 << 10

// prefetcher has the memory that the next block of rows will need. One core reads
// memory slowly unless it asks well ahead, so each panel fetches some of it.
type prefetcher struct {
	warmWeights bool // an earlier block has brought the weights into the cache
	ranges      [3][]float32
}

// within returns as much of n floats from offset on as there is.
func within(floats []float32, offset, n int) []float32 {
	return floats[min(offset, len(floats)):min(offset+n, len(floats))]
}

// assign gives a panel of packed weights the next weights to prefetch, or else some of the ranges.
func (f *prefetcher) assign(p *panel) {
	f.assignBefore(p, p.b[min(len(p.taps)*p.run*p.bStride, len(p.b)):])
}

// assignBefore is assign for a panel whose next weights do not follow its own.
func (f *prefetcher) assignBefore(p *panel, nextWeights []float32) {
	lanes, _ := tileShape()
	lines, height, turn := (p.bStride+cacheLine-1)/cacheLine, 8, 4
	if p.depthwise || p.rows <= 8 || p.bStride == cacheLine && active == avx512 {
		return
	}
	if p.bStride > 3*lanes || active != avx512 {
		height = 6
	}
	if p.paired() {
		height, turn = pairedHeight(p.columns), pairedTurn
	}
	prefetches := (p.rows + height - 1) / height * len(p.taps) * (p.run / turn) * lines
	if prefetches == 0 {
		return
	}
	if !f.warmWeights && len(nextWeights) > 0 {
		p.ahead = within(nextWeights, 0, min(len(p.taps)*p.run*p.bStride, prefetches*cacheLine))
	} else {
		longest := &f.ranges[0]
		for i := range f.ranges {
			if len(f.ranges[i]) > len(*longest) {
				longest = &f.ranges[i]
			}
		}
		p.ahead = within(*longest, 0, prefetches*cacheLine)
		*longest = (*longest)[len(p.ahead):]
	}
	p.aheadStep = ceilDiv(4*len(p.ahead)*lines, prefetches)
}

// rowsAfter names the rows of the output and the residual that follow a block.
func (f *prefetcher) rowsAfter(block span, out, residual []float32, stride int) {
	f.ranges[0] = within(out, block.end*stride, block.len()*stride)
	if len(residual) > 0 && &residual[0] != &out[0] {
		f.ranges[1] = within(residual, block.end*stride, block.len()*stride)
	}
}
