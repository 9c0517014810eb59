package kit

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/gerun/gerun/tensor"
)

// The functions that work out a result's shape serve both Run and Infer, so they accept -1 for a dimension
// that is not known, and return their errors.

// DimProduct multiplies dimensions. It is -1 if one is not known, or if the product overflows.
func DimProduct(factors ...int) int {
	product := 1
	for _, factor := range factors {
		high, low := bits.Mul(uint(product), uint(factor))
		if factor < 0 || high != 0 || low > math.MaxInt {
			return -1
		}
		product = int(low)
	}
	return product
}

// ResolveAxes makes axes count from the start, in place, and refuses one that is out of range or repeated.
func ResolveAxes(axes []int, rank int) error {
	for i, axis := range axes {
		index, ok := KnownAxis(axis, rank)
		if !ok {
			return fmt.Errorf("axis %d is out of range for rank %d", axis, rank)
		}
		if slices.Contains(axes[:i], index) {
			return fmt.Errorf("axis %d is named twice", index)
		}
		axes[i] = index
	}
	return nil
}

// FormatInts writes numbers for an error, without moving them to the heap.
func FormatInts(values []int) string { return fmt.Sprint(append([]int{}, values...)) }

// KnownAxis is AxisOf for Infer, where the rank may be unknown.
func KnownAxis(axis, rank int) (int, bool) {
	if axis < 0 {
		axis += rank
	}
	return axis, axis >= 0 && axis < rank
}

// SplitAtAxis splits a shape at an axis: the elements before it, its length, and the elements after it.
func SplitAtAxis(shape tensor.Shape, axis int) (outer, length, inner int) {
	return shape[:axis].Len(), shape[axis], shape[axis+1:].Len()
}

// DimQuotient divides a dimension that may not be known, and reports whether nothing is left over.
func DimQuotient(dim, divisor int) (int, bool) {
	if dim < 0 || divisor <= 0 {
		return -1, divisor > 0
	}
	return dim / divisor, dim%divisor == 0
}

// DimFromEnd counts from 1, and takes a shape to start with any number of ones.
func DimFromEnd(shape tensor.Shape, fromEnd int) int {
	if fromEnd > len(shape) {
		return 1
	}
	return shape[len(shape)-fromEnd]
}

// PerAxis returns values[i], or a default when there are none.
func PerAxis(values []int, i, otherwise int) int {
	if len(values) == 0 {
		return otherwise
	}
	return values[i]
}
