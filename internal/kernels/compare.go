package kernels

import (
	"cmp"
)

// Comparison is a relation between two numbers that has a fast kernel.
type Comparison uint8

// The comparisons. The last four repeat the first four, but read the bits of their operands as int32s.
const (
	CmpLess Comparison = iota
	CmpLessEqual
	CmpEqual
	CmpNotEqual
	CmpIntLess
	CmpIntLessEqual
	CmpIntEqual
	CmpIntNotEqual
)

// Compare sets dst, which is one or more whole rows of that many columns, to whether a and b are so related.
func (c Comparison) Compare(dst []bool, columns int, a, b Operand) {
	rows := len(dst) / columns
	done, aSkip, bSkip := false, a.skip(rows, columns), b.skip(rows, columns)
	switch {
	case a.Step == 1 && b.Step == 1:
		done = compareVectors(c, dst, a.Data, b.Data, rows, columns, aSkip, bSkip)
	case a.Step == 1:
		done = compareVectorScalar(c, dst, a.Data, b.Data, rows, columns, aSkip, bSkip)
	case b.Step == 1:
		done = compareScalarVector(c, dst, a.Data, b.Data, rows, columns, aSkip, bSkip)
	}
	for i := 0; i < rows && !done; i++ {
		row, left, right := dst[i*columns:][:columns], a.Data[i*a.RowStep:], b.Data[i*b.RowStep:]
		if c < CmpIntLess {
			CompareRow(c, row, left, right, a.Step, b.Step)
		} else {
			CompareRow(c-CmpIntLess, row, as[int32](left), as[int32](right), a.Step, b.Step)
		}
	}
}

// CompareRow sets dst[i] to whether a[i*aStep] and b[i*bStep] are related by one of the first four comparisons.
// It defines what Compare computes, and serves the other types.
func CompareRow[T cmp.Ordered](c Comparison, dst []bool, a, b []T, aStep, bStep int) {
	switch c {
	case CmpLess:
		for i := range dst {
			dst[i] = a[i*aStep] < b[i*bStep]
		}
	case CmpLessEqual:
		for i := range dst {
			dst[i] = a[i*aStep] <= b[i*bStep]
		}
	default:
		equal := c == CmpEqual
		for i := range dst {
			dst[i] = (a[i*aStep] == b[i*bStep]) == equal
		}
	}
}

// Select sets dst, which is one or more whole rows of that many columns, to a where holds is true and to b elsewhere.
// It copies their bits, so it serves any type of that size. The rows of holds are holdsRowStep apart.
func Select(dst []float32, columns int, holds []bool, holdsRowStep int, a, b Operand) {
	rows := len(dst) / columns
	_ = holds[(rows-1)*holdsRowStep+columns-1]
	if selectVector(a.Step<<1|b.Step, dst, holds, a.Data, b.Data, rows, columns, holdsRowStep-columns, a.skip(rows, columns), b.skip(rows, columns)) {
		return
	}
	for i := range rows {
		SelectRow(as[int32](dst[i*columns:][:columns]), holds[i*holdsRowStep:], as[int32](a.Data[i*a.RowStep:]), as[int32](b.Data[i*b.RowStep:]), a.Step, b.Step)
	}
}

// SelectRow sets dst[i] to a[i*aStep] where holds[i], and else to b[i*bStep]. It defines what Select computes, and serves the other types.
func SelectRow[T any](dst []T, holds []bool, a, b []T, aStep, bStep int) {
	for i, first := range holds[:len(dst)] {
		chosen, other := b[i*bStep], a[i*aStep] // loading both lets the compiler choose without a branch
		if first {
			chosen = other
		}
		dst[i] = chosen
	}
}
