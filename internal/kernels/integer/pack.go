package integer

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/gerun/gerun/internal/base/hugepage"
	"github.com/gerun/gerun/internal/kernels"
)

// matrix is signed weights, a row for each term of the sums.
type matrix struct {
	data                   []byte
	stride, depth, columns int
}

// A step is read as words: for every eight columns, one of each of its rows.
const wordColumns = 8

type stepWords [][stepDepth]uint64

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// read loads a step from a column on. What lies outside the matrix is zero.
func (m *matrix) read(words stepWords, step, column int) {
	if size := len(words) * wordColumns; (step+1)*stepDepth <= m.depth && column+size <= m.columns {
		data := m.data[step*stepDepth*m.stride+column:]
		r0, r1, r2, r3 := data[:size], data[m.stride:][:size], data[2*m.stride:][:size], data[3*m.stride:][:size]
		for i := range words {
			w, at := &words[i], i*wordColumns
			w[0], w[1], w[2], w[3] = word(r0[at:]), word(r1[at:]), word(r2[at:]), word(r3[at:])
		}
		return
	}
	for i := range words {
		words[i] = [stepDepth]uint64{}
		at := column + i*wordColumns
		for k := 0; k < min(stepDepth, m.depth-step*stepDepth) && at < m.columns; k++ {
			row := m.data[(step*stepDepth+k)*m.stride+at:]
			if at+wordColumns > m.columns {
				var padded [wordColumns]byte
				copy(padded[:], row[:m.columns-at])
				row = padded[:]
			}
			words[i][k] = word(row)
		}
	}
}

// write stores a step, with the weights of each column together.
func (words stepWords) write(dst []byte) {
	const bytes, pairs, halves = 0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff
	for i := range words {
		w := &words[i]
		even01, odd01 := kernels.SwapCorners(w[0], w[1], bytes, 8)
		even23, odd23 := kernels.SwapCorners(w[2], w[3], bytes, 8)
		columns04, columns26 := kernels.SwapCorners(even01, even23, pairs, 16)
		columns15, columns37 := kernels.SwapCorners(odd01, odd23, pairs, 16)
		columns01, columns45 := kernels.SwapCorners(columns04, columns15, halves, 32)
		columns23, columns67 := kernels.SwapCorners(columns26, columns37, halves, 32)
		out := dst[i*wordColumns*stepDepth:]
		binary.LittleEndian.PutUint64(out, columns01)
		binary.LittleEndian.PutUint64(out[8:], columns23)
		if len(out) > 16 { // a panel may end in the middle of a word
			binary.LittleEndian.PutUint64(out[16:], columns45)
			binary.LittleEndian.PutUint64(out[24:], columns67)
		}
	}
}

// pack lays a matrix out in panels, which follow each other in memory. It looks harder for long runs if thorough.
func (m *matrix) pack(set *isa, thorough bool) []panel {
	panels := make([]panel, ceilDiv(m.columns, set.panelColumns()))
	plans, size, allSteps := make([][]piece, len(panels)), 0, 0
	var room [blockColumns / wordColumns][stepDepth]uint64
	var planner runPlanner
	for i := range panels {
		p, column := &panels[i], i*set.panelColumns()
		p.vectors, p.steps = min(ceilDiv(m.columns-column, set.lanes), set.vectors), ceilDiv(m.depth, stepDepth)
		if set.narrow {
			plans[i], p.runs = planner.plan(m, column, room[:p.vectors*set.lanes/wordColumns], thorough)
			p.steps = len(plans[i])
		}
	}
	for some := range slices.Chunk(panels, max(set.streams, 1)) { // see row
		steps := slices.MaxFunc(some, func(a, b panel) int { return a.steps - b.steps }).steps
		for i := range some {
			some[i].steps, allSteps = steps, allSteps+steps
			size += steps * some[i].vectors * set.lanes * stepDepth
		}
	}
	free, places := alignedBytes(size), make([]uint16, allSteps)
	for i := range panels {
		p := &panels[i]
		stepSize, words := p.vectors*set.lanes*stepDepth, stepWords(room[:ceilDiv(p.vectors*set.lanes, wordColumns)])
		p.weights, free = free[:p.steps*stepSize], free[p.steps*stepSize:]
		for j := 0; !set.narrow && j < p.steps; j++ {
			m.read(words, j, i*set.panelColumns())
			words.write(p.weights[j*stepSize:][:stepSize])
		}
		p.places, places = places[:p.steps], places[p.steps:]
		for j, next := range plans[i] {
			p.places[j] = next.step
			m.read(words, int(next.step), i*set.panelColumns())
			words.keep(next.part)
			words.write(p.weights[j*stepSize:][:stepSize])
		}
	}
	return panels
}

const cacheLine = 64

// alignedBytes allocates zeros that start on a cache line, so that no vector straddles two.
func alignedBytes(n int) []byte {
	bytes := hugepage.Make[byte](n + cacheLine)
	skip := int(-uintptr(unsafe.Pointer(&bytes[0])) % cacheLine)
	return bytes[skip : skip+n : skip+n]
}
