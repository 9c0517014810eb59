package kernels

const (
	// maxDepth is how many rows of a panel's weights are used at a time. They
	// stay in the second-level cache with the next ones and the left operand.
	maxDepth = 512

	// minSharedWork is the number of multiplications worth a second core.
	minSharedWork = 1 << 18

	// maxChunkWork is the most multiplications to aim for in one chunk, so that a core which joins late finds some.
	maxChunkWork = 1 << 30

	// rowMultiple is a whole number of tiles at every tile height.
	rowMultiple = 24
)

// blockRows is how many rows of a product to compute before moving down.
func blockRows(depth, columns int) int {
	if depth*columns > cachedWeights {
		// The weights come from memory again for each block, so blocks are tall.
		return min(max((112<<10)/depth, 72), 384)
	}
	return min(max((48<<10)/(depth+2*columns+1), rowMultiple), 1024)
}

// grid divides a product's rows and panels into chunks.
type grid struct {
	rows, panels           int
	chunkRows, chunkPanels int
}

// newGrid makes chunks of at most maxRows, and enough of them to share evenly.
func newGrid(rows, maxRows, columns, panels, work, threads int) grid {
	if rows == 0 || panels == 0 {
		return grid{chunkRows: 1, chunkPanels: 1}
	}
	threads = max(min(threads, work/(minSharedWork/2)), 1)
	down, across := ceilDiv(rows, maxRows), 1
	if down%threads != 0 && down < 8*threads {
		// Each core reads all of the operand that is not divided, so divide the larger.
		if columns > rows/down && panels >= threads && (panels%threads == 0 || panels > 4*threads || rows < rowMultiple) {
			across = threads
		} else {
			down = ceilDiv(down, threads) * threads
		}
	}
	if work/(down*across) > maxChunkWork {
		across = min(ceilDiv(work/down, maxChunkWork*threads)*threads, panels)
	}
	chunkRows := ceilDiv(rows, down)
	if down > 8*threads && chunkRows >= rowMultiple {
		chunkRows = ceilDiv(chunkRows, rowMultiple) * rowMultiple
	}
	return grid{rows, panels, chunkRows, ceilDiv(panels, across)}
}

func (g *grid) chunks() int { return ceilDiv(g.rows, g.chunkRows) * ceilDiv(g.panels, g.chunkPanels) }

// span is the integers from first up to end.
type span struct{ first, end int }

func (s span) len() int { return s.end - s.first }

func (g *grid) chunk(i int) (rows, panels span) {
	if g.chunkPanels < g.panels {
		across := ceilDiv(g.panels, g.chunkPanels)
		i, panels.first = i/across, i%across*g.chunkPanels
	}
	rows.first = i * g.chunkRows
	rows.end = min(rows.first+g.chunkRows, g.rows)
	panels.end = min(panels.first+g.chunkPanels, g.panels)
	return rows, panels
}

// evenStep divides n into the fewest steps of at most limit, and returns their size.
func evenStep(n, limit int) int {
	if n <= limit {
		return max(n, 1)
	}
	return ceilDiv(n, ceilDiv(n, limit))
}

// computePacked computes a panel of packed weights, maxDepth rows of them at a time.
func (p *panel) computePacked(next *prefetcher) {
	a, b, taps, run, kind := p.a, p.b, p.taps, p.run, p.kind
	if len(taps)*run <= maxDepth {
		next.assign(p)
		p.compute()
		return
	}
	runStep := evenStep(run, maxDepth)
	tapStep := 1
	if runStep == run {
		tapStep = evenStep(len(taps), maxDepth/run)
	}
	p.kind = ActNone
	for t := 0; t < len(taps); t += tapStep {
		p.taps = taps[t:min(t+tapStep, len(taps))]
		for k := 0; k < run; k += runStep {
			p.a, p.b, p.run = a[k:], b[(t*run+k)*p.bStride:], min(runStep, run-k)
			if t+tapStep >= len(taps) && k+runStep >= run {
				p.kind = kind
			}
			next.assign(p)
			p.compute()
			p.resume()
		}
	}
	p.a, p.taps, p.run = a, taps, run
}
