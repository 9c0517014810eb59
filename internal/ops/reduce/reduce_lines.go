package reduce

import (
	"math"
	"unsafe"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

var reduceLinesFor = kit.ByNumberType(
	reduceLines[float32], reduceLines[float64],
	reduceLines[int8], reduceLines[int16], reduceLines[int32], reduceLines[int64],
	reduceLines[uint8], reduceLines[uint16], reduceLines[uint32], reduceLines[uint64],
)

// reduceLines leaves a mean as a sum.
func reduceLines[T kit.Number](c *op.Call, kind ReduceKind, dst, src *tensor.Tensor, l kit.AxisLines) {
	to, from := op.Values[T](dst), op.Values[T](src)
	if l.Length == 0 {
		for i := range to {
			to[i] = reducedNothing[T](kind)
		}
		return
	}
	if dst.DType() == tensor.Float32 && kind != ReduceProd && len(to) > 0 {
		reduceFloat32(c, kind, kit.Raw[float32](dst), kit.Raw[float32](src), l)
	} else if c.Small(len(from)) {
		reduceEachLine(kind, to, from, l, 0, len(to))
	} else if p := kit.NewPoller(c); l.Length > kit.MostUnpolled {
		c.Parallel(len(to), l.Length, func(lo, hi int) {
			for line := lo; line < hi; line++ {
				to[line] = LongLine(p, kind, from[l.Start(line):], l.Length, l.Inner)
			}
		})
	} else {
		c.Parallel(len(to), l.Length, func(lo, hi int) { reduceEachLine(kind, to, from, l, lo, hi) })
	}
}

func reduceEachLine[T kit.Number](kind ReduceKind, dst, src []T, l kit.AxisLines, lo, hi int) {
	for line := lo; line < hi; line++ {
		dst[line] = reduceLine(kind, src[l.Start(line):], l.Length, l.Inner)
	}
}

// LongLine is reduceLine by halves, between which it can be cancelled.
func LongLine[T kit.Number](p kit.Poller, kind ReduceKind, src []T, length, step int) T {
	if length <= kit.MostUnpolled {
		return reduceLine(kind, src, length, step)
	}
	p.Poll()
	half := length / 2
	halves := [...]T{LongLine(p, kind, src, half, step), LongLine(p, kind, src[half*step:], length-half, step)}
	return reduceLine(kind, halves[:], len(halves), 1)
}

func reduceLine[T kit.Number](kind ReduceKind, src []T, length, step int) T {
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

func reducedNothing[T kit.Number](kind ReduceKind) T {
	least, most := extremes[T]()
	return [...]T{ReduceProd: 1, ReduceMax: least, ReduceMin: most}[kind]
}

// extremes returns T's least and greatest values.
func extremes[T kit.Number]() (least, most T) {
	dtype := tensor.DTypeOf[T]()
	if dtype.IsFloat() {
		return T(math.Inf(-1)), T(math.Inf(1))
	}
	most--
	if most > 0 {
		return 0, most
	}
	most = T(uint64(1)<<(8*unsafe.Sizeof(most)-1) - 1)
	return -most - 1, most
}

var divideAllFor = kit.ByNumberType(
	divideAll[float32], divideAll[float64],
	divideAll[int8], divideAll[int16], divideAll[int32], divideAll[int64],
	divideAll[uint8], divideAll[uint16], divideAll[uint32], divideAll[uint64],
)

// divideAll turns sums into means. The mean of no integers is 0.
func divideAll[T kit.Number](x *tensor.Tensor, count int) {
	if count == 0 && x.DType().IsInteger() {
		return
	}
	if x.DType() == tensor.Float32 {
		kernels.OpDiv.EachWith(kit.Raw[float32](x), kit.Raw[float32](x), float32(count))
		return
	}
	values := op.Values[T](x)
	for i := range values {
		values[i] /= T(count)
	}
}
