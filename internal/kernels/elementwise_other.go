//go:build purego || !(amd64 || arm64)

package kernels

func mapVector(Function, []float32, []float32, float32, float32) bool { return false }

func combineVectors(_ Operator, _, _, _ []float32, _, _, _, _ int) bool      { return false }
func combineVectorScalar(_ Operator, _, _, _ []float32, _, _, _, _ int) bool { return false }
func combineScalarVector(_ Operator, _, _, _ []float32, _, _, _, _ int) bool { return false }

func compareVectors(_ Comparison, _ []bool, _, _ []float32, _, _, _, _ int) bool      { return false }
func compareVectorScalar(_ Comparison, _ []bool, _, _ []float32, _, _, _, _ int) bool { return false }
func compareScalarVector(_ Comparison, _ []bool, _, _ []float32, _, _, _, _ int) bool { return false }

func selectVector(_ int, _ []float32, _ []bool, _, _ []float32, _, _, _, _, _ int) bool { return false }

func rowSum(x []float32) float32                  { return rowSumGo(x) }
func rowDot(x, y []float32) float32               { return rowDotGo(x, y) }
func rowSpread(x []float32, mean float32) float32 { return rowSpreadGo(x, mean) }
func rowMax(x []float32) float32                  { return rowMaxGo(x) }
func rowMin(x []float32) float32                  { return rowMinGo(x) }
func rowAxpy(dst, x []float32, alpha float32)     { rowAxpyGo(dst, x, alpha) }

func rowExpSum(dst, src []float32, shift float32) float32 { return rowExpSumGo(dst, src, shift) }
func rowRescale(dst, src []float32, mean, factor float32) { rowRescaleGo(dst, src, mean, factor) }

func rowDecay(dst, x []float32, keep, gain float32)       { rowDecayGo(dst, x, keep, gain) }
func rowDecaySquare(dst, x []float32, keep, gain float32) { rowDecaySquareGo(dst, x, keep, gain) }

func rowDescendScaled(dst, x, squares []float32, rate, epsilon float32) {
	rowDescendScaledGo(dst, x, squares, rate, epsilon)
}

func rowNormalize(dst, src, scale, bias []float32, mean, factor float32) {
	rowNormalizeGo(dst, src, scale, bias, mean, factor)
}

func scaleRows(dst, src, scale, bias []float32, rows, columns, srcSkip, scaleSkip, biasSkip int) {
	scaleRowsGo(dst, src, scale, bias, rows, columns, srcSkip, scaleSkip, biasSkip)
}

func rowGate(dst, x, gate []float32) { rowGateGo(dst, x, gate) }

func rowAddGated(dst, x, gate []float32) { rowAddGatedGo(dst, x, gate) }

func rowGateTanh(dst, x, gate []float32) { rowGateTanhGo(dst, x, gate) }

func rowUpdateGRU(dst, x, gate []float32) { rowUpdateGRUGo(dst, x, gate) }

func rowUpdateLSTM(dst, x, input, forget []float32) { rowUpdateLSTMGo(dst, x, input, forget) }

func rowAddSquares(dst, x []float32) float32           { return rowAddSquaresGo(dst, x) }
func rowCountSmall(x []float32, limit float32) float32 { return rowCountSmallGo(x, limit) }

func rowsSum(totals, x []float32, rows, columns, xSkip int) {
	rowsSumGo(totals, x, rows, columns, xSkip)
}
func rowsPeak(totals, x []float32, rows, columns, xSkip int) {
	rowsPeakGo(totals, x, rows, columns, xSkip)
}

func rowsSpread(totals, x, mean []float32, rows, columns, xSkip, meanSkip int) {
	rowsSpreadGo(totals, x, mean, rows, columns, xSkip, meanSkip)
}

func rowsExpSum(dst, totals, x, shift []float32, rows, columns, xSkip, shiftSkip int, factor float32) {
	rowsExpSumGo(dst, totals, x, shift, rows, columns, xSkip, shiftSkip, factor)
}
