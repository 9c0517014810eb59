package integer

import "iter"

// The generator has these three too.
const (
	stepDepth    = 4  // terms of each sum in one step
	tileRows     = 6  // the most rows whose sums are in registers
	blockColumns = 64 // the distance between rows of sums
)

// panel is the weights of a few columns, as steps. A step has stepDepth consecutive weights of each column in turn.
type panel struct {
	weights []byte
	vectors int // registers across
	steps   int

	// A narrow instruction set has its steps in any order. These are the place of each in a row of x, in units of
	// stepDepth, and the length of each run. A zero ends the runs, and any steps after that are zeros.
	places, runs []uint16
}

// tile asks for the sums of a column of tiles: rows of x times one panel of weights.
type tile struct {
	x      []byte
	stride int
	panel
	sums          []int32
	start         []int32 // what each tile's sums start from, laid out as they are
	height, count int     // rows in each tile, and tiles

	// Each step or run fetches one line into the cache, from this many bytes after the panel's start, and then moves on.
	ahead, aheadStep int
	run              int // for the routine's own use

	block *block // takes the place of sums for a direct routine, which reads only one row of start
}

// noSums is the start of sums that have no offsets.
var noSums = make([]int32, tileRows*blockColumns)

// multiply sets sums to rows of x times the panel, plus start.
func (t *tile) multiply(set *isa, sums, start []int32, x []byte, stride, rows int, p *panel) {
	t.start = start
	for top := range t.heights(set, x, stride, rows, p) {
		t.sums = sums[top*blockColumns:]
		set.sums(t)
	}
}

// heights covers rows with tiles of nearly equal height, since a low one wastes most of what it loads. It readies t for
// those of each height in turn, and yields their first row. Together they fetch what follows the panel in memory.
func (t *tile) heights(set *isa, x []byte, stride, rows int, p *panel) iter.Seq[int] {
	return func(yield func(top int) bool) {
		tiles, turns := ceilDiv(rows, tileRows), p.steps
		if set.narrow {
			turns = len(p.runs) - 1
		}
		t.panel, t.stride = *p, stride
		t.ahead, t.aheadStep = len(p.weights), min(len(p.weights)/(tiles*turns)+1, cacheLine)
		low, taller := rows/tiles, rows%tiles
		t.x, t.height, t.count = x, low+1, taller
		if taller > 0 && !yield(0) {
			return
		}
		top := taller * (low + 1)
		t.x, t.height, t.count = x[top*stride:], low, tiles-taller
		t.ahead += taller * turns * t.aheadStep
		yield(top)
	}
}

func sumsGo(t *tile) {
	for row := range t.height * t.count {
		t.addUp(t.sums[row*blockColumns:], t.start[row%t.height*blockColumns:], t.x[row*t.stride:])
	}
}

// addUp sets sums to one row of x times the panel, plus start.
func (p *panel) addUp(sums, start []int32, x []byte) {
	weights := p.weights
	sums = sums[:copy(sums, start[:len(weights)/(p.steps*stepDepth)])]
	for step := range p.steps {
		x := (*[stepDepth]byte)(x[step*stepDepth:])
		x0, x1, x2, x3 := int32(x[0]), int32(x[1]), int32(x[2]), int32(x[3])
		for i := range sums {
			w := (*[stepDepth]byte)(weights)
			sums[i] += x0*int32(int8(w[0])) + x1*int32(int8(w[1])) + x2*int32(int8(w[2])) + x3*int32(int8(w[3]))
			weights = weights[stepDepth:]
		}
	}
}
