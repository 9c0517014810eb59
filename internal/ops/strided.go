package ops

import (
	"slices"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// A course is one dimension of a strided copy: count elements, which lie from apart in the source and to apart in the result.
// Transposes, slices, broadcasts, pads and joins are all lists of courses, outermost first.
type course struct{ count, from, to int }

// courses is room on the stack for such a list.
type courses [8]course

// appendCourses appends the courses that read a tensor of the given shape in order, and write another like it.
func appendCourses(walk []course, shape []int) []course {
	first := len(walk)
	for _, dim := range shape {
		walk = append(walk, course{count: dim})
	}
	for i, step := len(walk)-1, 1; i >= first; i-- {
		walk[i].from, walk[i].to = step, step
		step *= walk[i].count
	}
	return walk
}

// readStrided returns, under the given shape, the elements of x that walk reads from offset at on.
// It is a view when they are contiguous. Walk's own steps in the result are ignored, and walk is overwritten.
func readStrided(c *op.Call, x *tensor.Tensor, at int, walk []course, shape []int) *tensor.Tensor {
	if op.Must(tensor.Shape(shape).Count()) == 0 {
		return c.View(x, 0, shape...)
	}
	for i, step := len(walk)-1, 1; i >= 0; i-- {
		walk[i].to = step
		step *= walk[i].count
	}
	if walk = collapseCourses(walk); len(walk) == 0 || len(walk) == 1 && walk[0].from == 1 {
		return c.View(x, at, shape...)
	}
	result := c.Alloc(x.DType(), shape...)
	copyStrided(c, result, 0, x, at, walk)
	return result
}

// collapseCourses drops the courses of one element and joins those that continue each other, in place.
func collapseCourses(walk []course) []course {
	n := 0
	for _, next := range walk {
		switch {
		case next.count == 1:
		case n > 0 && walk[n-1].from == next.count*next.from && walk[n-1].to == next.count*next.to:
			walk[n-1] = course{walk[n-1].count * next.count, next.from, next.to}
		default:
			walk[n] = next
			n++
		}
	}
	return walk[:n]
}

// copyStrided copies along walk, which it overwrites, from offset from of src to offset to of dst. Both have one type.
func copyStrided(c *op.Call, dst *tensor.Tensor, to int, src *tensor.Tensor, from int, walk []course) {
	total := 1
	for _, w := range walk {
		total *= w.count
	}
	if total == 0 {
		return
	}
	walk = collapseCourses(walk)
	pairTransposed(walk)
	if cost := movingCost(total, dst.DType()); c.Small(cost) {
		copyCourses(dst, to, src, from, walk)
	} else {
		copyCoursesInParallel(c, dst, to, src, from, slices.Clone(walk), cost)
	}
}

// movingCost is the cost, for Parallel, of copying n elements.
func movingCost(n int, dtype tensor.DType) int { return n * dtype.Size() / 16 }

// pairTransposed puts the course that is contiguous in the source next to the last one, if that is not.
func pairTransposed(walk []course) {
	last := len(walk) - 1
	if last < 2 || walk[last].from <= 1 {
		return
	}
	for i, w := range walk[:last] {
		if w.from == 1 {
			copy(walk[i:], walk[i+1:last])
			walk[last-1] = w
			return
		}
	}
}

// copyCoursesInParallel splits the outermost course that is long enough, or else the longest.
func copyCoursesInParallel(c *op.Call, dst *tensor.Tensor, to int, src *tensor.Tensor, from int, walk []course, cost int) {
	const tile = 16
	if cost > longestPass { // far beyond the caches, and perhaps into pages that are new
		cost *= 16
	}
	enough := max(4, cost/longestPass)
	unit := func(i int) int {
		if walk[i].from == 1 || walk[i].to == 1 {
			return tile // whole cache lines, and whole tiles of a transpose
		}
		return 1
	}
	split := 0
	for i := 1; i < len(walk) && walk[split].count < enough*unit(split); i++ {
		if walk[i].count/unit(i) > walk[split].count/unit(split) {
			split = i
		}
	}
	whole, size := walk[split], unit(split)
	pieces := (whole.count + size - 1) / size
	c.Parallel(pieces, cost/pieces, func(lo, hi int) {
		var room courses
		part := append(room[:0], walk...)
		lo, hi = lo*size, min(hi*size, whole.count)
		part[split].count = hi - lo
		copyCourses(dst, to+lo*whole.to, src, from+lo*whole.from, part)
	})
}

// copyCourses picks the element type with a switch, since forElements would move walk to the heap.
func copyCourses(dst *tensor.Tensor, to int, src *tensor.Tensor, from int, walk []course) {
	switch dtype := dst.DType(); {
	case dtype == tensor.String:
		followCourses(raw[string](dst), to, raw[string](src), from, walk)
	case dtype == tensor.Opaque:
		followCourses(raw[tensor.Object](dst), to, raw[tensor.Object](src), from, walk)
	case dtype.Size() == 4:
		followCourses(raw[uint32](dst), to, raw[uint32](src), from, walk)
	case dtype.Size() == 8:
		followCourses(raw[uint64](dst), to, raw[uint64](src), from, walk)
	case dtype.Size() == 1:
		followCourses(raw[uint8](dst), to, raw[uint8](src), from, walk)
	case dtype.Size() == 2:
		followCourses(raw[uint16](dst), to, raw[uint16](src), from, walk)
	default:
		followCourses(raw[complex128](dst), to, raw[complex128](src), from, walk)
	}
}

func followCourses[T any](dst []T, to int, src []T, from int, walk []course) {
	switch len(walk) {
	case 0:
		dst[to] = src[from]
	case 1:
		copyPlane(dst, to, src, from, course{count: 1}, walk[0])
	case 2:
		copyPlane(dst, to, src, from, walk[0], walk[1])
	default:
		for i := range walk[0].count {
			followCourses(dst, to+i*walk[0].to, src, from+i*walk[0].from, walk[1:])
		}
	}
}

func copyPlane[T any](dst []T, to int, src []T, from int, rows, line course) {
	const shortestFill = 8
	switch {
	case line.to == 1 && line.from == 1:
		copyRuns(dst, to, src, from, rows, line.count)
	case line.to == 1 && line.from == 0 && line.count >= shortestFill:
		for i := range rows.count {
			fillRun(dst[to+i*rows.to:][:line.count], src[from+i*rows.from])
		}
	case line.to == 1 && line.from > 0 && rows.from == 1 && rows.to > 0:
		kernels.Transpose(dst[to:], rows.to, src[from:], line.from, line.count, rows.count)
	case line.count <= 4 && rows.count > line.count:
		// Short lines go column by column, in blocks that stay in cache.
		const block = 128
		for i := 0; i < rows.count; i += block {
			column := course{min(block, rows.count-i), rows.from, rows.to}
			for j := range line.count {
				copyCourse(dst, to+i*rows.to+j*line.to, src, from+i*rows.from+j*line.from, column)
			}
		}
	default:
		for i := range rows.count {
			copyCourse(dst, to+i*rows.to, src, from+i*rows.from, line)
		}
	}
}

func copyCourse[T any](dst []T, to int, src []T, from int, line course) {
	for range line.count {
		dst[to] = src[from]
		to, from = to+line.to, from+line.from
	}
}

// copyRuns copies rows of n contiguous elements. The shortest are not worth a call to copy.
func copyRuns[T any](dst []T, to int, src []T, from int, rows course, n int) {
	switch n {
	case 2:
		for range rows.count {
			d, s := dst[to:to+2], src[from:from+2]
			d[0], d[1] = s[0], s[1]
			to, from = to+rows.to, from+rows.from
		}
	case 3:
		for range rows.count {
			d, s := dst[to:to+3], src[from:from+3]
			d[0], d[1], d[2] = s[0], s[1], s[2]
			to, from = to+rows.to, from+rows.from
		}
	case 4:
		for range rows.count {
			d, s := dst[to:to+4], src[from:from+4]
			d[0], d[1], d[2], d[3] = s[0], s[1], s[2], s[3]
			to, from = to+rows.to, from+rows.from
		}
	default:
		for range rows.count {
			copy(dst[to:to+n], src[from:from+n])
			to, from = to+rows.to, from+rows.from
		}
	}
}

// fillRun sets every element. It doubles what it has, up to a piece that stays in cache, since copy is the only vector loop that Go has.
func fillRun[T any](run []T, value T) {
	const seed, piece = 16, 2048
	done := min(seed, len(run))
	for i := range run[:done] {
		run[i] = value
	}
	for done < len(run) {
		done += copy(run[done:], run[:min(done, piece)])
	}
}

// copyRange copies n elements from offset from of src to offset to of dst.
func copyRange(c *op.Call, dst *tensor.Tensor, to int, src *tensor.Tensor, from, n int) {
	copyStrided(c, dst, to, src, from, []course{{n, 1, 1}})
}
