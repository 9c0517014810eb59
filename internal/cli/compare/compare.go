// Package compare holds tensors to their expected values.
package compare

import (
	"bytes"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// Tolerance lets a floating-point element be off by Absolute plus Relative times the expected one.
// Elements of other types must be equal.
type Tolerance struct{ Relative, Absolute float64 }

// Check returns an error with the worst difference, if the tensors differ.
func (tol Tolerance) Check(got, want *tensor.Tensor) error {
	tally := Tally{Tolerance: tol}
	if err := tally.Add(got, want, 0, 0); err != nil {
		return err
	}
	return tally.Err()
}

// Tally compares a tensor one slice at a time.
type Tally struct {
	Tolerance
	compared, differing int
	distance            float64 // of the worst element
	worst               string
}

// Add compares a slice that starts at first along an axis. Its error is for a difference in type or shape.
func (t *Tally) Add(got, want *tensor.Tensor, axis, first int) error {
	if got.DType() != want.DType() || !got.Shape().Equal(want.Shape()) {
		return fmt.Errorf("got %s, want %s", got, want)
	}
	distance, err := t.measure(got, want)
	if err != nil {
		return err
	}
	worst := -1
	for i := range want.Len() {
		if d := distance(i); d > 0 {
			t.differing++
			if d > t.distance {
				t.distance, worst = d, i
			}
		}
	}
	t.compared += want.Len()
	if worst >= 0 {
		t.worst = fmt.Sprintf("at %s, is %s, want %s", place(worst, want.Shape(), axis, first), element(got, worst), element(want, worst))
		if want.DType().IsFloat() && !math.IsInf(t.distance, 0) {
			t.worst += fmt.Sprintf(" (off by %.3g)", t.distance)
		}
	}
	return nil
}

// Err tells of the differences so far, if there are any.
func (t *Tally) Err() error {
	if t.differing == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d elements differ; the worst, %s", t.differing, t.compared, t.worst)
}

// measure returns a function that tells how far apart the tensors are at one place, or 0 if they are near enough.
func (tol Tolerance) measure(got, want *tensor.Tensor) (func(i int) float64, error) {
	dtype := want.DType()
	if dtype == tensor.String {
		return func(i int) float64 {
			if memory.As[string](got)[i] == memory.As[string](want)[i] {
				return 0
			}
			return 1
		}, nil
	}
	wideGot, err := got.Convert(tensor.Complex128)
	if err != nil {
		return nil, err
	}
	wideWant, err := want.Convert(tensor.Complex128)
	if err != nil {
		return nil, err
	}
	xs, ys := memory.As[complex128](wideGot), memory.As[complex128](wideWant)
	return func(i int) float64 {
		switch {
		case dtype.IsFloat() || dtype.IsComplex():
			return tol.distance(xs[i], ys[i])
		case bytes.Equal(elementBytes(got, i), elementBytes(want, i)):
			return 0
		default:
			return max(cmplx.Abs(xs[i]-ys[i]), 1) // large integers may differ and still round to one float
		}
	}, nil
}

func (tol Tolerance) distance(got, want complex128) float64 {
	distance := cmplx.Abs(got - want)
	switch {
	case got == want || cmplx.IsNaN(got) && cmplx.IsNaN(want):
		return 0
	case math.IsNaN(distance) || math.IsInf(distance, 0):
		return math.Inf(1)
	case distance <= tol.Absolute+tol.Relative*cmplx.Abs(want):
		return 0
	default:
		return distance
	}
}

// place returns the indexes of element i of a slice, in the whole tensor.
func place(i int, shape tensor.Shape, axis, first int) tensor.Shape {
	indexes := make(tensor.Shape, len(shape))
	for at, dim := range slices.Backward(shape) {
		indexes[at], i = i%dim, i/dim
		if at == axis {
			indexes[at] += first
		}
	}
	return indexes
}

func elementBytes(t *tensor.Tensor, i int) []byte {
	return t.Bytes()[i*t.DType().Size():][:t.DType().Size()]
}

func element(t *tensor.Tensor, i int) string {
	if t.DType() == tensor.String {
		return fmt.Sprintf("%q", memory.As[string](t)[i])
	}
	single, err := memory.Adopt(t.DType(), nil, elementBytes(t, i))
	if err != nil {
		return err.Error()
	}
	return single.Sample(1)
}
