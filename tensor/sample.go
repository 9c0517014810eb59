package tensor

import (
	"fmt"
	"strconv"
	"strings"
	"unsafe"
)

// Sample writes at most limit of t's elements in row-major order: the first and the last ones,
// around an ellipsis. Strings are quoted, so the text is safe to show in a terminal.
func (t *Tensor) Sample(limit int) string {
	if t.h.Data == nil && t.Len() > 0 {
		return "[...]" // a weight that a plan has packed
	}
	if t.Rank() == 0 {
		return t.element(0)
	}
	head, tail := t.Len(), 0
	limit = max(limit, 0)
	if head > limit {
		head, tail = (limit+1)/2, limit/2
	}
	var words []string
	for i := range head {
		words = append(words, t.element(i))
	}
	if head < t.Len() {
		words = append(words, "...")
	}
	for i := t.Len() - tail; i < t.Len(); i++ {
		words = append(words, t.element(i))
	}
	return "[" + strings.Join(words, " ") + "]"
}

func (t *Tensor) element(i int) string {
	const longestString = 60
	one := over(unsafe.Add(t.h.Data, i*t.DType().Size()), t.DType(), 1, nil)
	switch dtype := t.DType(); {
	case dtype == String:
		s := elements[string](one)[0]
		if len(s) > longestString {
			return strconv.Quote(s[:longestString]) + "..."
		}
		return strconv.Quote(s)
	case dtype == Opaque:
		return "object"
	case dtype == Bool:
		return strconv.FormatBool(elements[bool](one)[0])
	case dtype == Uint64:
		return strconv.FormatUint(elements[uint64](one)[0], 10)
	case dtype.IsInteger():
		return strconv.FormatInt(widened[int64](one), 10)
	case dtype.IsComplex():
		return fmt.Sprintf("%.6g", widened[complex128](one))
	default:
		return strconv.FormatFloat(widened[float64](one), 'g', 6, 64)
	}
}

func widened[T int64 | float64 | complex128](scalar *Tensor) T {
	wide := Scalar(T(0))
	_ = Copy(wide, scalar) // cannot fail between two numeric scalars
	return elements[T](wide)[0]
}
