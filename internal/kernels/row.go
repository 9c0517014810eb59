package kernels

import "math"

// sumBlock is how many elements are added in float32 before their sum joins a float64 total.
const sumBlock = 2048

// Sum adds up x. Its error does not grow with x's length.
func Sum(x []float32) float32 {
	total := 0.0
	for ; len(x) > sumBlock; x = x[sumBlock:] {
		total += float64(rowSum(x[:sumBlock]))
	}
	return float32(total + float64(rowSum(x)))
}

// Dot returns the sum of x[i]*y[i].
func Dot(x, y []float32) float32 {
	total := 0.0
	for y = y[:len(x)]; len(x) > sumBlock; x, y = x[sumBlock:], y[sumBlock:] {
		total += float64(rowDot(x[:sumBlock], y))
	}
	return float32(total + float64(rowDot(x, y)))
}

// Max returns the largest element: NaN if there is one, and -Inf if x is empty.
func Max(x []float32) float32 { return rowMax(x) }

// Min returns the smallest element: NaN if there is one, and +Inf if x is empty.
func Min(x []float32) float32 { return rowMin(x) }

// Axpy adds alpha*x to dst.
func Axpy(dst []float32, alpha float32, x []float32) { rowAxpy(dst[:len(x)], x, alpha) }

// ExpSum sets dst to exp(src - shift), and returns its sum. Dst may be src, and no element may be above shift.
func ExpSum(dst, src []float32, shift float32) float32 {
	total := 0.0
	for dst = dst[:len(src)]; len(src) > sumBlock; dst, src = dst[sumBlock:], src[sumBlock:] {
		total += float64(rowExpSum(dst, src[:sumBlock], shift))
	}
	return float32(total + float64(rowExpSum(dst, src, shift)))
}

// Moments returns the mean of x, and the mean square of the differences from it.
func Moments(x []float32) (mean, variance float32) {
	n, total := float64(len(x)), 0.0
	mean = Sum(x) / float32(n)
	for ; len(x) > sumBlock; x = x[sumBlock:] {
		total += float64(rowSpread(x[:sumBlock], mean))
	}
	return mean, float32((total + float64(rowSpread(x, mean))) / n)
}

// NormalizeRow sets dst to (src - mean) * factor * scale + bias. Dst may be src. Scale and bias are as long as src, or nil.
func NormalizeRow(dst, src, scale, bias []float32, mean, factor float32) {
	dst = dst[:len(src)]
	if scale != nil && bias != nil {
		rowNormalize(dst, src, scale[:len(src)], bias[:len(src)], mean, factor)
		return
	}
	rowRescale(dst, src, mean, factor)
	if scale != nil {
		OpMul.Each(dst, dst, scale)
	}
	if bias != nil {
		OpAdd.Each(dst, dst, bias)
	}
}

// ScaleShift sets dst to src*scale + shift, where src is whole rows as long as scale and shift. Dst may be src.
func ScaleShift(dst, src, scale, shift []float32) {
	dst, shift = dst[:len(src)], shift[:len(scale)]
	if isShortRow(Operand{Step: 1}, len(scale), len(src)) {
		var scales, shifts longRow
		scale, shift = scales.repeat(scale), shifts.repeat(shift)
	}
	if len(src) == 0 {
		return
	}
	columns := len(scale)
	rows, rest := len(src)/columns, len(src)%columns
	scaleRows(dst, src, scale, shift, rows, columns, 0, -columns, -columns)
	if rest > 0 {
		scaleRows(dst[rows*columns:], src[rows*columns:], scale, shift, 1, rest, 0, 0, 0)
	}
}

func rowSumGo(x []float32) float32 {
	total := 0.0
	for _, v := range x {
		total += float64(v)
	}
	return float32(total)
}

func rowDotGo(x, y []float32) float32 {
	total := 0.0
	for i, v := range x {
		total += float64(v * y[i])
	}
	return float32(total)
}

// rowAddSquaresGo adds the squares of x to dst, and returns their sum.
func rowAddSquaresGo(dst, x []float32) float32 {
	for i, v := range x {
		dst[i] += v * v
	}
	return rowDotGo(x, x)
}

// rowCountSmallGo counts the elements whose squares are below the limit.
func rowCountSmallGo(x []float32, limit float32) (count float32) {
	for _, v := range x {
		if v*v < limit {
			count++
		}
	}
	return count
}

func rowSpreadGo(x []float32, mean float32) float32 {
	total := 0.0
	for _, v := range x {
		total += float64((v - mean) * (v - mean))
	}
	return float32(total)
}

func rowMaxGo(x []float32) float32 {
	most := float32(math.Inf(-1))
	for _, v := range x {
		most = max(most, v)
	}
	return most
}

func rowMinGo(x []float32) float32 {
	least := float32(math.Inf(1))
	for _, v := range x {
		least = min(least, v)
	}
	return least
}

func rowAxpyGo[T float](dst, x []T, alpha T) {
	for i, v := range x {
		dst[i] += alpha * v
	}
}

func rowExpSumGo(dst, src []float32, shift float32) float32 {
	for i, v := range src {
		dst[i] = float32(math.Exp(float64(v - shift)))
	}
	return rowSumGo(dst[:len(src)])
}

func rowRescaleGo(dst, src []float32, mean, factor float32) {
	for i, v := range src {
		dst[i] = (v - mean) * factor
	}
}

func rowNormalizeGo(dst, src, scale, bias []float32, mean, factor float32) {
	for i, v := range src {
		dst[i] = (v-mean)*factor*scale[i] + bias[i]
	}
}

// scaleRowsGo moves on in each input by its skip after every row.
func scaleRowsGo(dst, src, scale, bias []float32, rows, columns, srcSkip, scaleSkip, biasSkip int) {
	for i := range rows {
		rowNormalizeGo(dst[i*columns:], src[i*(columns+srcSkip):][:columns], scale[i*(columns+scaleSkip):], bias[i*(columns+biasSkip):], 0, 1)
	}
}
