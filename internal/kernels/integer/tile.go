package integer

// The generator has these three too.
const (
	stepDepth    = 4  // terms of each sum in one step
	tileRows     = 6  // the most rows whose sums are in registers
	blockColumns = 64 // the distance between rows of sums
)

// tile asks for the sums of a column of tiles: rows of x times one panel of weights.
type tile struct {
	x      []byte
	stride int
	panel
	sums          []int32
	height, count int // rows in each tile, and tiles

	// Each step or run fetches one line into the cache, from this many bytes after the panel's start, and then moves on.
	ahead, aheadStep int
	zeros            *[tileRows * blockColumns]int32
}

// panel is the weights of a few columns, as steps. A step has stepDepth consecutive weights of each column in turn.
type panel struct {
	weights []byte
	vectors int // registers across
	steps   int
	// runs is for narrow instruction sets, whose steps are in any order. Each run is its length, and then the place
	// of each of its steps in a row of x, in units of stepDepth. A zero ends the list.
	runs []uint16
}

var noSums [tileRows * blockColumns]int32

// multiply sets sums to rows of x times the panel. Meanwhile it fetches what follows the panel in memory.
func (t *tile) multiply(set *isa, sums []int32, x []byte, stride, rows int, p *panel) {
	t.panel, t.stride, t.zeros = *p, stride, &noSums
	const fetchDistance = 2048
	tiles := ceilDiv(rows, tileRows)
	turns := p.steps
	if set.narrow {
		turns = len(p.runs) - p.steps - 1
	}
	t.ahead, t.aheadStep = max(len(p.weights), fetchDistance), min(len(p.weights)/(tiles*turns)+1, 64)
	// Tiles of nearly equal height, since a low one wastes most of what it loads.
	low, taller := rows/tiles, rows%tiles
	if taller > 0 {
		t.x, t.sums, t.height, t.count = x, sums, low+1, taller
		set.sums(t)
		x, sums = x[taller*(low+1)*stride:], sums[taller*(low+1)*blockColumns:]
		t.ahead += taller * turns * t.aheadStep
	}
	t.x, t.sums, t.height, t.count = x, sums, low, tiles-taller
	set.sums(t)
}

func sumsGo(t *tile) {
	columns := len(t.weights) / (t.steps * stepDepth)
	for row := range t.height * t.count {
		sums, weights := t.sums[row*blockColumns:][:columns], t.weights
		clear(sums)
		for step := range t.steps {
			x := (*[stepDepth]byte)(t.x[row*t.stride+step*stepDepth:])
			x0, x1, x2, x3 := int32(x[0]), int32(x[1]), int32(x[2]), int32(x[3])
			for i := range sums {
				w := (*[stepDepth]byte)(weights)
				sums[i] += x0*int32(int8(w[0])) + x1*int32(int8(w[1])) + x2*int32(int8(w[2])) + x3*int32(int8(w[3]))
				weights = weights[stepDepth:]
			}
		}
	}
}
