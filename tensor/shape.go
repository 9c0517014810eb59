package tensor

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/gerun/gerun/internal/base/limit"
)

// Shape lists a tensor's dimensions, outermost first. A scalar has none.
type Shape []int

// Len is the number of elements in a tensor of this shape. Use Count on a shape that may be invalid.
func (s Shape) Len() int {
	n := 1
	for _, d := range s {
		n *= d
	}
	return n
}

// Count is Len, but refuses a negative dimension, more than 254 dimensions, and sizes that overflow.
func (s Shape) Count() (int, error) {
	if len(s) > limit.MostDimensions {
		return 0, fmt.Errorf("a tensor cannot have %d dimensions: the most is %d", len(s), limit.MostDimensions)
	}
	// Zeros are left out of the product, so that no part of a valid shape overflows either.
	const most = math.MaxInt / 16
	n, empty := uint64(1), false
	for _, d := range s {
		if d < 0 {
			return 0, fmt.Errorf("shape %v has a negative dimension", []int(slices.Clone(s)))
		}
		empty = empty || d == 0
		high, low := bits.Mul64(n, uint64(max(d, 1)))
		if high != 0 || low > most {
			return 0, fmt.Errorf("shape %s has too many elements to count", s.String())
		}
		n = low
	}
	if empty {
		return 0, nil
	}
	return int(n), nil
}

// Equal reports whether both shapes have the same dimensions.
func (s Shape) Equal(other Shape) bool { return slices.Equal(s, other) }

// String writes the shape as [2,3], with ? for a negative dimension, which stands for an unknown one.
func (s Shape) String() string {
	dims := make([]string, len(s))
	for i, d := range s {
		dims[i] = "?"
		if d >= 0 {
			dims[i] = strconv.Itoa(d)
		}
	}
	return "[" + strings.Join(dims, ",") + "]"
}
