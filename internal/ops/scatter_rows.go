package ops

import (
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

// scatterRows updates the given rows of dst, of inner elements each, with one row of src after another.
// It skips negative rows, and takes the others to be in range. If it fails, other than by being cancelled, dst is unchanged.
func scatterRows(c *op.Call, dst, src *tensor.Tensor, rows []int64, inner int, how Update) {
	scatterRowsAt(c, dst, 0, src, 0, rows, inner, how)
}

// scatterRowsAt is scatterRows on the parts of dst and src that start at offsets to and from.
func scatterRowsAt(c *op.Call, dst *tensor.Tensor, to int, src *tensor.Tensor, from int, rows []int64, inner int, how Update) {
	sameTypes(dst, src)
	s := scattering{dst: dst, src: src, to: to, from: from, rows: rows, inner: inner, how: how}
	switch dtype := dst.DType(); {
	case how == UpdateSet:
		s.inParts(c, forElements[rowSetter](dtype).setRows)
	case isHalfWidth(dtype):
		s.dst, s.src = inType(c, dst, tensor.Float32), inType(c, src, tensor.Float32)
		s.inParts(c, numbers[float32]{}.combineRows)
		convertInto(c, dst, s.dst)
	case dtype == tensor.Bool && how != UpdateSub && how != UpdateDiv:
		if s.how = UpdateMin; how == UpdateAdd || how == UpdateMax {
			s.how = UpdateMax
		}
		s.inParts(c, numbers[uint8]{}.combineRows)
	default:
		if how == UpdateDiv && dtype.IsInteger() && forIntegers[integerChecker](dtype).hasZero(src) {
			op.Check(errDivisionByZero)
		}
		s.inParts(c, forNumbers[rowCombiner](dtype).combineRows)
	}
}

type scattering struct {
	dst, src        *tensor.Tensor
	rows            []int64
	to, from, inner int
	how             Update
}

// inParts applies an update to some rows at a time, between which it can be cancelled.
func (s scattering) inParts(c *op.Call, update func(scattering)) {
	p := paceOf(c)
	for lo, hi := range p.spans(len(s.rows), scatteredCost+s.inner) {
		part := s
		part.rows, part.from = s.rows[lo:hi], s.from+lo*s.inner
		update(part)
	}
}

type (
	rowSetter   interface{ setRows(scattering) }
	rowCombiner interface{ combineRows(scattering) }
)

func (elements[T]) setRows(s scattering) {
	dst, src := raw[T](s.dst)[s.to:], raw[T](s.src)[s.from:]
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

func (numbers[T]) combineRows(s scattering) {
	dst, src := raw[T](s.dst)[s.to:], raw[T](s.src)[s.from:]
	for i, row := range s.rows {
		if row >= 0 {
			combineSpan(dst[int(row)*s.inner:][:s.inner], src[i*s.inner:], s.how)
		}
	}
}

func combineSpan[T number](values, updates []T, how Update) {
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
