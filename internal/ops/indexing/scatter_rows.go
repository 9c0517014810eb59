package indexing

import (
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Update says how new values change the ones that are there.
type Update uint8

// The ways to update. UpdateMin and UpdateMax pass NaN on.
const (
	UpdateSet Update = iota
	UpdateAdd
	UpdateSub
	UpdateMul
	UpdateDiv
	UpdateMin
	UpdateMax
)

func (u Update) String() string {
	return [...]string{"set", "add", "sub", "mul", "div", "min", "max"}[u]
}

// ScatterRows updates the given rows of dst, of inner elements each, with one row of src after another.
// It skips negative rows, and takes the others to be in range. If it fails, other than by being cancelled, dst is unchanged.
func ScatterRows(c *op.Call, dst, src *tensor.Tensor, rows []int64, inner int, how Update) {
	ScatterRowsAt(c, dst, 0, src, 0, rows, inner, how)
}

// ScatterRowsAt is ScatterRows on the parts of dst and src that start at offsets to and from.
func ScatterRowsAt(c *op.Call, dst *tensor.Tensor, to int, src *tensor.Tensor, from int, rows []int64, inner int, how Update) {
	kit.SameTypes(dst, src)
	s := rowScatter{dst: dst, src: src, to: to, from: from, rows: rows, inner: inner, how: how}
	switch dtype := dst.DType(); {
	case how == UpdateSet:
		s.inParts(c, setRowsFor(dtype))
	case kit.IsHalfWidth(dtype):
		s.dst, s.src = kit.AsType(c, dst, tensor.Float32), kit.AsType(c, src, tensor.Float32)
		s.inParts(c, combineRows[float32])
		kit.ConvertInto(c, dst, s.dst)
	case dtype == tensor.Bool && how != UpdateSub && how != UpdateDiv:
		s.how = UpdateMin
		if how == UpdateAdd || how == UpdateMax {
			s.how = UpdateMax
		}
		s.inParts(c, combineRows[uint8])
	default:
		if how == UpdateDiv && dtype.IsInteger() {
			op.Check(kit.CheckDivisor(src))
		}
		s.inParts(c, combineRowsFor(dtype))
	}
}

type rowScatter struct {
	dst, src        *tensor.Tensor
	rows            []int64
	to, from, inner int
	how             Update
}

// inParts applies an update to some rows at a time, between which it can be cancelled.
func (s rowScatter) inParts(c *op.Call, update func(rowScatter)) {
	p := kit.NewPoller(c)
	for lo, hi := range p.Spans(len(s.rows), kit.ScatteredCost+s.inner) {
		part := s
		part.rows, part.from = s.rows[lo:hi], s.from+lo*s.inner
		update(part)
	}
}

var setRowsFor = kit.ByElementSize(
	setRows[uint8], setRows[uint16], setRows[uint32], setRows[uint64],
	setRows[complex128], setRows[string], setRows[tensor.Object],
)

func setRows[T tensor.Element](s rowScatter) {
	dst, src := kit.Raw[T](s.dst)[s.to:], kit.Raw[T](s.src)[s.from:]
	for i, row := range s.rows {
		switch {
		case row < 0:
		case s.inner == 1:
			dst[row] = src[i]
		default:
			copy(dst[int(row)*s.inner:][:s.inner], src[i*s.inner:])
		}
	}
}

var combineRowsFor = kit.ByNumberType(
	combineRows[float32], combineRows[float64],
	combineRows[int8], combineRows[int16], combineRows[int32], combineRows[int64],
	combineRows[uint8], combineRows[uint16], combineRows[uint32], combineRows[uint64],
)

func combineRows[T kit.Number](s rowScatter) {
	dst, src := kit.Raw[T](s.dst)[s.to:], kit.Raw[T](s.src)[s.from:]
	for i, row := range s.rows {
		if row >= 0 {
			combineSpan(dst[int(row)*s.inner:][:s.inner], src[i*s.inner:], s.how)
		}
	}
}

func combineSpan[T kit.Number](values, updates []T, how Update) {
	updates = updates[:len(values)]
	switch how {
	case UpdateAdd:
		for i, u := range updates {
			values[i] += u
		}
	case UpdateSub:
		for i, u := range updates {
			values[i] -= u
		}
	case UpdateMul:
		for i, u := range updates {
			values[i] *= u
		}
	case UpdateDiv:
		for i, u := range updates {
			values[i] /= u
		}
	case UpdateMin:
		for i, u := range updates {
			values[i] = min(values[i], u)
		}
	default:
		for i, u := range updates {
			values[i] = max(values[i], u)
		}
	}
}

var firstRow = []int64{0}

// UpdateAll updates all of dst with src, which is as long.
func UpdateAll(c *op.Call, dst, src *tensor.Tensor, how Update) {
	ScatterRows(c, dst, src, firstRow, dst.Len(), how)
}
