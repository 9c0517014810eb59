package feed

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/textfile"
	"github.com/gerun/gerun/tensor"
)

// missingValues are what pandas, R, databases and spreadsheets write for a missing number, in lower case.
var missingValues = []string{"", "na", "n/a", "#n/a", "null", "none", `\n`}

// parseCells reads the cells of one input in one row, in row-major order. One cell may hold a JSON array.
func parseCells(cells []string, row graph.Desc, decimalComma bool) (*tensor.Tensor, error) {
	dtype := cmp.Or(row.DType, tensor.Float32)
	if dtype != tensor.String && len(cells) == 1 && strings.HasPrefix(cells[0], "[") && json.Valid([]byte(cells[0])) {
		return decodeJSON([]byte(cells[0]), dtype)
	}
	t, err := parseVector(cells, dtype, decimalComma)
	if err != nil {
		return nil, err
	}
	if count, err := row.Shape.Count(); err == nil && row.Ranked && count == len(cells) {
		return t.Reshape(row.Shape...)
	}
	if len(cells) == 1 {
		return t.Reshape()
	}
	return t, nil
}

func parseVector(cells []string, dtype tensor.DType, decimalComma bool) (*tensor.Tensor, error) {
	switch {
	case dtype == tensor.String:
		return tensor.Vector(cells...), textfile.Check([]byte(strings.Join(cells, " ")))
	case dtype == tensor.Bool:
		return parseEach(cells, dtype, decimalComma, parseBoolCell)
	case dtype == tensor.Uint64:
		return parseEach(cells, dtype, decimalComma, parseUnsigned)
	case dtype.IsInteger():
		return parseEach(cells, dtype, decimalComma, parseInteger)
	case dtype.IsFloat():
		return parseEach(cells, dtype, decimalComma, parseFloatCell)
	default:
		return nil, fmt.Errorf("a table cannot give values of type %s", dtype)
	}
}

func parseEach[T tensor.Element](cells []string, dtype tensor.DType, decimalComma bool, parse func([]byte) (T, bool)) (*tensor.Tensor, error) {
	values := make([]T, len(cells))
	for i, cell := range cells {
		value, ok := parse(withDecimalPoint(cell, decimalComma))
		if !ok {
			return nil, badCell(cell, dtype, decimalComma)
		}
		values[i] = value
	}
	return Fit(tensor.Vector(values...), graph.Desc{DType: dtype})
}

// swapMarks leaves a comma where a point separated thousands, so that such a number is refused.
var swapMarks = strings.NewReplacer(",", ".", ".", ",")

func withDecimalPoint(cell string, decimalComma bool) []byte {
	if decimalComma {
		cell = swapMarks.Replace(cell)
	}
	return []byte(strings.Replace(cell, "\u2212", "-", 1)) // the minus sign of typesetting
}

func badCell(cell string, dtype tensor.DType, decimalComma bool) error {
	advice := ""
	switch {
	case cell == "":
		return errors.New("the cell is empty, and only floats can be missing")
	case decimalComma && strings.Contains(cell, "."):
		advice = "; with --decimal-comma a number has no point"
	case !decimalComma && strings.Contains(cell, ","):
		advice = "; add --decimal-comma if the comma marks decimals, or remove it if it separates thousands"
	}
	return fmt.Errorf("%.40q is not a value of type %s%s", cell, dtype, advice)
}

func parseFloatCell(cell []byte) (float64, bool) {
	if x, ok := parseFloat(cell); ok {
		return x, true
	}
	return math.NaN(), slices.Contains(missingValues, strings.ToLower(string(cell)))
}

func parseBoolCell(cell []byte) (value, ok bool) {
	word := strings.ToLower(string(cell))
	value = word == "true" || word == "1"
	return value, value || word == "false" || word == "0"
}

// isValue reports whether a cell looks like data rather than a column's name.
func isValue(cell string, decimalComma bool) bool {
	_, number := parseFloatCell(withDecimalPoint(cell, decimalComma))
	_, otherNumber := parseFloatCell(withDecimalPoint(cell, !decimalComma))
	_, truth := parseBoolCell([]byte(cell))
	return number || otherNumber || truth || strings.HasPrefix(cell, "[")
}
