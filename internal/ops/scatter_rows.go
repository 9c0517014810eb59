package ops

import (
	"slices"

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
// It skips negative rows, and takes the others to be in range. If it fails, dst is unchanged.
func scatterRows(c *op.Call, dst, src *tensor.Tensor, rows []int64, inner int, how Update) {
	scatterRowsAt(c, dst, 0, src, 0, rows, inner, how)
}

// scatterRowsAt is scatterRows on the parts of dst and src that start at offsets to and from.
func scatterRowsAt(c *op.Call, dst *tensor.Tensor, to int, src *tensor.Tensor, from int, rows []int64, inner int, how Update) {
	sameTypes(dst, src)
	s := scattering{pace: paceOf(c), dst: dst, src: src, to: to, from: from, rows: rows, inner: inner, how: how}
	switch dtype := dst.DType(); {
	case how == UpdateSet:
		forElements[rowSetter](dtype).setRows(s)
	case isHalfWidth(dtype):
		s.dst, s.src = inType(c, dst, tensor.Float32), inType(c, src, tensor.Float32)
		numbers[float32]{}.combineRows(s)
		convertInto(c, dst, s.dst)
	case dtype == tensor.Bool && how != UpdateSub && how != UpdateDiv:
		if s.how = UpdateMin; how == UpdateAdd || how == UpdateMax {
			s.how = UpdateMax
		}
		numbers[uint8]{}.combineRows(s)
	default:
		forNumbers[rowCombiner](dtype).combineRows(s)
	}
}

type scattering struct {
	dst, src        *tensor.Tensor
	rows            []int64
	to, from, inner int
	how             Update
	pace            pace
}

type (
	rowSetter   interface{ setRows(scattering) }
	rowCombiner interface{ combineRows(scattering) }
)

func (elements[T]) setRows(s scattering) {
	dst, src := raw[T](s.dst)[s.to:], raw[T](s.src)[s.from:]
	for i, row := range s.rows {
		s.pace.spend(scatteredCost + s.inner)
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
	if s.how == UpdateDiv && s.dst.DType().IsInteger() && slices.Contains(src, 0) {
		op.Check(errDivisionByZero)
	}
	for i, row := range s.rows {
		s.pace.spend(scatteredCost + s.inner)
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
