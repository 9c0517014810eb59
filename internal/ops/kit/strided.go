package kit

import (
	"slices"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// A StridedDim is one dimension of a strided copy: count elements, which lie from apart in the source and to apart in the result.
// Transposes, slices, broadcasts, pads and joins are all lists of these, outermost first.
type StridedDim struct{ Count, From, To int }

// StridedDims is room on the stack for such a list.
type StridedDims [8]StridedDim

// AppendStridedDims appends the dimensions that read a tensor of the given shape in order, and write another like it.
func AppendStridedDims(walk []StridedDim, shape []int) []StridedDim {
	first := len(walk)
	for _, dim := range shape {
		walk = append(walk, StridedDim{Count: dim})
	}
	for i, step := len(walk)-1, 1; i >= first; i-- {
		walk[i].From, walk[i].To = step, step
		step *= walk[i].Count
	}
	return walk
}

// ReadStrided returns, under the given shape, the elements of x that walk reads from offset at on.
// It is a view when they are contiguous. Walk's own steps in the result are ignored, and walk is overwritten.
func ReadStrided(c *op.Call, x *tensor.Tensor, at int, walk []StridedDim, shape []int) *tensor.Tensor {
	if op.Must(tensor.Shape(shape).Count()) == 0 {
		return c.View(x, 0, shape...)
	}
	for i, step := len(walk)-1, 1; i >= 0; i-- {
		walk[i].To = step
		step *= walk[i].Count
	}
	walk = collapseDims(walk)
	if len(walk) == 0 || len(walk) == 1 && walk[0].From == 1 {
		return c.View(x, at, shape...)
	}
	result := c.Alloc(x.DType(), shape...)
	CopyStrided(c, result, 0, x, at, walk)
	return result
}

// collapseDims drops the dimensions of one element and joins those that continue each other, in place.
func collapseDims(walk []StridedDim) []StridedDim {
	n := 0
	for _, next := range walk {
		switch {
		case next.Count == 1:
		case n > 0 && walk[n-1].From == next.Count*next.From && walk[n-1].To == next.Count*next.To:
			walk[n-1] = StridedDim{walk[n-1].Count * next.Count, next.From, next.To}
		default:
			walk[n] = next
			n++
		}
	}
	return walk[:n]
}

// CopyStrided copies along walk, which it overwrites, from offset from of src to offset to of dst. Both have one type.
func CopyStrided(c *op.Call, dst *tensor.Tensor, to int, src *tensor.Tensor, from int, walk []StridedDim) {
	total := 1
	for _, w := range walk {
		total *= w.Count
	}
	if total == 0 {
		return
	}
	walk = collapseDims(walk)
	pairTransposed(walk)
	if cost := MovingCost(total, dst.DType()); c.Small(cost) {
		CopyByType(dst, to, src, from, walk)
	} else {
		copyInParallel(c, dst, to, src, from, slices.Clone(walk), cost)
	}
}

// MovingCost is the cost, for Parallel, of copying n elements.
func MovingCost(n int, dtype tensor.DType) int { return n * dtype.Size() / 16 }

// pairTransposed puts the dimension that is contiguous in the source next to the last one, if that is not.
func pairTransposed(walk []StridedDim) {
	last := len(walk) - 1
	if last < 2 || walk[last].From <= 1 {
		return
	}
	for i, w := range walk[:last] {
		if w.From == 1 {
			copy(walk[i:], walk[i+1:last])
			walk[last-1] = w
			return
		}
	}
}

// copyInParallel splits the outermost dimension that is long enough, or else the longest.
func copyInParallel(c *op.Call, dst *tensor.Tensor, to int, src *tensor.Tensor, from int, walk []StridedDim, cost int) {
	const tile = 16
	if cost > MostUnpolled { // far beyond the caches, and perhaps into pages that are new
		cost *= 16
	}
	enough := max(4, cost/MostUnpolled)
	unit := func(i int) int {
		if walk[i].From == 1 || walk[i].To == 1 {
			return tile // whole cache lines, and whole tiles of a transpose
		}
		return 1
	}
	split := 0
	for i := 1; i < len(walk) && walk[split].Count < enough*unit(split); i++ {
		if walk[i].Count/unit(i) > walk[split].Count/unit(split) {
			split = i
		}
	}
	whole, size := walk[split], unit(split)
	pieces := (whole.Count + size - 1) / size
	c.Parallel(pieces, cost/pieces, func(lo, hi int) {
		var room StridedDims
		part := append(room[:0], walk...)
		lo, hi = lo*size, min(hi*size, whole.Count)
		part[split].Count = hi - lo
		CopyByType(dst, to+lo*whole.To, src, from+lo*whole.From, part)
	})
}

// CopyByType picks the element type with a switch, since a call through ByElementSize would move walk to the heap.
func CopyByType(dst *tensor.Tensor, to int, src *tensor.Tensor, from int, walk []StridedDim) {
	switch dtype := dst.DType(); {
	case dtype == tensor.String:
		copyDims(Raw[string](dst), to, Raw[string](src), from, walk)
	case dtype == tensor.Opaque:
		copyDims(Raw[tensor.Object](dst), to, Raw[tensor.Object](src), from, walk)
	case dtype.Size() == 4:
		copyDims(Raw[uint32](dst), to, Raw[uint32](src), from, walk)
	case dtype.Size() == 8:
		copyDims(Raw[uint64](dst), to, Raw[uint64](src), from, walk)
	case dtype.Size() == 1:
		copyDims(Raw[uint8](dst), to, Raw[uint8](src), from, walk)
	case dtype.Size() == 2:
		copyDims(Raw[uint16](dst), to, Raw[uint16](src), from, walk)
	default:
		copyDims(Raw[complex128](dst), to, Raw[complex128](src), from, walk)
	}
}

func copyDims[T any](dst []T, to int, src []T, from int, walk []StridedDim) {
	switch len(walk) {
	case 0:
		dst[to] = src[from]
	case 1:
		copyPlane(dst, to, src, from, StridedDim{Count: 1}, walk[0])
	case 2:
		copyPlane(dst, to, src, from, walk[0], walk[1])
	default:
		for i := range walk[0].Count {
			copyDims(dst, to+i*walk[0].To, src, from+i*walk[0].From, walk[1:])
		}
	}
}

func copyPlane[T any](dst []T, to int, src []T, from int, rows, line StridedDim) {
	const shortestFill, fewestRows = 8, 4
	switch {
	case line.To == 1 && line.From == 1 && line.Count >= 4 && rows.Count >= fewestRows && min(rows.From, rows.To) >= 0:
		kernels.CopyRows(dst[to:], rows.To, src[from:], rows.From, rows.Count, line.Count)
	case line.To == 1 && line.From == 0 && line.Count >= 4 && line.Count <= kernels.ShortRun && rows.Count >= fewestRows && rows.From == 0 && rows.To > 0:
		FillRun(dst[to:][:line.Count], src[from])
		kernels.CopyRows(dst[to+rows.To:], rows.To, dst[to:], 0, rows.Count-1, line.Count)
	case line.To == 1 && line.From == 1:
		copyRuns(dst, to, src, from, rows, line.Count)
	case line.To == 1 && line.From == 0 && line.Count >= shortestFill:
		for i := range rows.Count {
			FillRun(dst[to+i*rows.To:][:line.Count], src[from+i*rows.From])
		}
	case line.To == 1 && line.From > 0 && rows.From == 1 && rows.To > 0:
		kernels.Transpose(dst[to:], rows.To, src[from:], line.From, line.Count, rows.Count)
	case line.Count <= 4 && rows.Count > line.Count:
		// Short lines go column by column, in blocks that stay in cache.
		const block = 128
		for i := 0; i < rows.Count; i += block {
			column := StridedDim{min(block, rows.Count-i), rows.From, rows.To}
			for j := range line.Count {
				copyLine(dst, to+i*rows.To+j*line.To, src, from+i*rows.From+j*line.From, column)
			}
		}
	default:
		for i := range rows.Count {
			copyLine(dst, to+i*rows.To, src, from+i*rows.From, line)
		}
	}
}

func copyLine[T any](dst []T, to int, src []T, from int, line StridedDim) {
	for range line.Count {
		dst[to] = src[from]
		to, from = to+line.To, from+line.From
	}
}

// copyRuns copies rows of n contiguous elements. The shortest are not worth a call to copy.
func copyRuns[T any](dst []T, to int, src []T, from int, rows StridedDim, n int) {
	switch n {
	case 2:
		for range rows.Count {
			d, s := dst[to:to+2], src[from:from+2]
			d[0], d[1] = s[0], s[1]
			to, from = to+rows.To, from+rows.From
		}
	case 3:
		for range rows.Count {
			d, s := dst[to:to+3], src[from:from+3]
			d[0], d[1], d[2] = s[0], s[1], s[2]
			to, from = to+rows.To, from+rows.From
		}
	case 4:
		for range rows.Count {
			d, s := dst[to:to+4], src[from:from+4]
			d[0], d[1], d[2], d[3] = s[0], s[1], s[2], s[3]
			to, from = to+rows.To, from+rows.From
		}
	default:
		for range rows.Count {
			copy(dst[to:to+n], src[from:from+n])
			to, from = to+rows.To, from+rows.From
		}
	}
}

// FillRun sets every element. It doubles what it has, up to a piece that stays in cache, since copy is the only vector loop that Go has.
func FillRun[T any](run []T, value T) {
	const seed, piece = 16, 2048
	done := min(seed, len(run))
	for i := range run[:done] {
		run[i] = value
	}
	for done < len(run) {
		done += copy(run[done:], run[:min(done, piece)])
	}
}

// CopyRange copies n elements from offset from of src to offset to of dst.
func CopyRange(c *op.Call, dst *tensor.Tensor, to int, src *tensor.Tensor, from, n int) {
	CopyStrided(c, dst, to, src, from, []StridedDim{{n, 1, 1}})
}
