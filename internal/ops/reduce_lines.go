package ops

import (
	"math"
	"unsafe"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// axisLines sees a tensor as outer*inner lines along one axis, whose elements lie inner apart.
type axisLines struct{ outer, length, inner int }

func linesAlong(shape tensor.Shape, axis int) axisLines {
	outer, length, inner := around(shape, axisOf(axis, len(shape)))
	return axisLines{outer, length, inner}
}

func (l axisLines) count() int { return l.outer * l.inner }

// start is the offset of a line's first element.
func (l axisLines) start(line int) int {
	if l.inner == 1 {
		return line * l.length
	}
	return line/l.inner*l.length*l.inner + line%l.inner
}

// throughLast joins the axis with all that follow it.
func (l axisLines) throughLast() axisLines { return axisLines{l.outer, l.length * l.inner, 1} }

type lineReducer interface {
	reduceLines(c *op.Call, kind ReduceKind, dst, src *tensor.Tensor, l axisLines)
	divideAll(x *tensor.Tensor, count int)
}

// reduceLines leaves a mean as a sum.
func (numbers[T]) reduceLines(c *op.Call, kind ReduceKind, dst, src *tensor.Tensor, l axisLines) {
	to, from := op.Values[T](dst), op.Values[T](src)
	if l.length == 0 {
		for i := range to {
			to[i] = reducedNothing[T](kind)
		}
		return
	}
	if dst.DType() == tensor.Float32 && kind != ReduceProd && len(to) > 0 {
		reduceFloat32(c, kind, raw[float32](dst), raw[float32](src), l)
	} else if c.Small(len(from)) {
		reduceEachLine(kind, to, from, l, 0, len(to))
	} else if p := paceOf(c); l.length > longestPass {
		c.Parallel(len(to), l.length, func(lo, hi int) {
			for line := lo; line < hi; line++ {
				to[line] = reduceLongLine(p, kind, from[l.start(line):], l.length, l.inner)
			}
		})
	} else {
		c.Parallel(len(to), l.length, func(lo, hi int) { reduceEachLine(kind, to, from, l, lo, hi) })
	}
}

func reduceEachLine[T number](kind ReduceKind, dst, src []T, l axisLines, lo, hi int) {
	for line := lo; line < hi; line++ {
		dst[line] = reduceLine(kind, src[l.start(line):], l.length, l.inner)
	}
}

// reduceLongLine is reduceLine by halves, between which it can be cancelled.
func reduceLongLine[T number](p pace, kind ReduceKind, src []T, length, step int) T {
	if length <= longestPass {
		return reduceLine(kind, src, length, step)
	}
	p.look()
	half := length / 2
	halves := [...]T{reduceLongLine(p, kind, src, half, step), reduceLongLine(p, kind, src[half*step:], length-half, step)}
	return reduceLine(kind, halves[:], len(halves), 1)
}

func reduceLine[T number](kind ReduceKind, src []T, length, step int) T {
	const longestPlainSum = 64 // longer lines are summed in halves, which bounds the rounding error
	if length > longestPlainSum && (kind == ReduceSum || kind == ReduceMean) {
		half := length / 2
		return reduceLine(kind, src, half, step) + reduceLine(kind, src[half*step:], length-half, step)
	}
	result := src[0]
	for i := 1; i < length; i++ {
		switch v := src[i*step]; kind {
		case ReduceProd:
			result *= v
		case ReduceMax:
			result = max(result, v)
		case ReduceMin:
			result = min(result, v)
		default:
			result += v
		}
	}
	return result
}

func reducedNothing[T number](kind ReduceKind) T {
	least, most := extremes[T]()
	return [...]T{ReduceProd: 1, ReduceMax: least, ReduceMin: most}[kind]
}

// extremes returns T's least and greatest values.
func extremes[T number]() (least, most T) {
	dtype := tensor.DTypeOf[T]()
	if dtype.IsFloat() {
		return T(math.Inf(-1)), T(math.Inf(1))
	}
	if most--; most > 0 {
		return 0, most
	}
	most = T(uint64(1)<<(8*unsafe.Sizeof(most)-1) - 1)
	return -most - 1, most
}

// divideAll turns sums into means. The mean of no integers is 0.
func (numbers[T]) divideAll(x *tensor.Tensor, count int) {
	if count == 0 && x.DType().IsInteger() {
		return
	}
	if x.DType() == tensor.Float32 {
		kernels.OpDiv.EachWith(raw[float32](x), raw[float32](x), float32(count))
		return
	}
	values := op.Values[T](x)
	for i := range values {
		values[i] /= T(count)
	}
}
