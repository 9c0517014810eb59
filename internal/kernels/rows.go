package kernels

import "math"

// These kernels take a group of rows through each step together. A row's total is slow to come, and
// the next row's is then begun meanwhile.
const (
	MostGroupedRows   = 64
	mostGroupedFloats = 4 << 10 // which stay in the first-level cache
)

// RowsInGroup is how many rows of some length are best taken together.
func RowsInGroup(columns int) int {
	return min(max(mostGroupedFloats/max(columns, 1), 1), MostGroupedRows)
}

// SoftmaxRows sets each row of dst to the softmax of that of src times a positive factor. Dst may be src.
func SoftmaxRows(dst, src []float32, columns int, factor float32) {
	var peaks, totals [MostGroupedRows]float32
	for dst = dst[:len(src)]; len(src) > 0; {
		rows := min(RowsInGroup(columns), len(src)/columns)
		x, y := src[:max(rows, 1)*columns], dst[:rows*columns]
		rowsPeak(peaks[:], x, rows, columns, 0)
		rowsExpSum(y, totals[:], x, peaks[:], rows, columns, 0, 1, factor)
		if columns > 4*sumBlock { // too long to add up in float32
			totals[0] = Sum(y)
		}
		for i := range rows {
			totals[i] = 1 / totals[i]
		}
		OpMul.combineRows(y, rows, columns, Operand{Data: y, RowStep: columns, Step: 1}, Operand{Data: totals[:], RowStep: 1})
		dst, src = dst[len(y):], src[len(x):]
	}
}

// MomentsOfRows is Moments for each row of x, which has one for each mean.
func MomentsOfRows(means, variances, x []float32, columns int) {
	rows := len(means)
	variances, x = variances[:rows], x[:rows*columns]
	if columns > sumBlock {
		for i := range rows {
			means[i], variances[i] = Moments(x[i*columns:][:columns])
		}
		return
	}
	rowsSum(means, x, rows, columns, 0)
	OpDiv.EachWith(means, means, float32(columns))
	rowsSpread(variances, x, means, rows, columns, 0, 1)
	OpDiv.EachWith(variances, variances, float32(columns))
}

func rowsSumGo(totals, x []float32, rows, columns, xSkip int) {
	for i := range rows {
		totals[i] = rowSumGo(x[i*(columns+xSkip):][:columns])
	}
}

func rowsSpreadGo(totals, x, mean []float32, rows, columns, xSkip, meanSkip int) {
	for i := range rows {
		totals[i] = rowSpreadGo(x[i*(columns+xSkip):][:columns], mean[i*meanSkip])
	}
}

// rowsPeakGo finds each row's maximum. Its vector forms save time by letting a NaN go unnoticed.
func rowsPeakGo(totals, x []float32, rows, columns, xSkip int) {
	for i := range rows {
		totals[i] = rowMaxGo(x[i*(columns+xSkip):][:columns])
	}
}

func rowsExpSumGo(dst, totals, x, shift []float32, rows, columns, xSkip, shiftSkip int, factor float32) {
	for i := range rows {
		powers := dst[i*columns:][:columns]
		for j, v := range x[i*(columns+xSkip):][:columns] {
			powers[j] = float32(math.Exp(float64((v - shift[i*shiftSkip]) * factor)))
		}
		totals[i] = rowSumGo(powers)
	}
}
