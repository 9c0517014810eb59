package onnxsuite

import (
	"bytes"
	"fmt"
	"math/cmplx"

	"github.com/gerun/gerun/internal/memory"
	"github.com/gerun/gerun/tensor"
)

// Tolerance lets a floating-point element be off by Absolute plus Relative times the expected one.
// Elements of other types must be equal.
type Tolerance struct{ Relative, Absolute float64 }

// DefaultTolerance is that of ONNX's own test runner.
var DefaultTolerance = Tolerance{Relative: 1e-3, Absolute: 1e-7}

func (tol Tolerance) compare(got, want *tensor.Tensor) error {
	if got.DType() != want.DType() || !got.Shape().Equal(want.Shape()) {
		return fmt.Errorf("got %s, want %s", got, want)
	}
	same, err := tol.matcher(got, want)
	if err != nil {
		return err
	}
	first, count := 0, 0
	for i := want.Len() - 1; i >= 0; i-- {
		if !same(i) {
			first, count = i, count+1
		}
	}
	if count > 0 {
		return fmt.Errorf("%d of %d elements differ; element %d is %s, want %s", count, want.Len(), first, element(got, first), element(want, first))
	}
	return nil
}

// matcher returns a function that compares the tensors at one place.
func (tol Tolerance) matcher(got, want *tensor.Tensor) (func(i int) bool, error) {
	switch dtype := want.DType(); {
	case dtype == tensor.String:
		return func(i int) bool { return memory.As[string](got)[i] == memory.As[string](want)[i] }, nil
	case !dtype.IsFloat() && !dtype.IsComplex():
		return func(i int) bool { return bytes.Equal(elementBytes(got, i), elementBytes(want, i)) }, nil
	}
	got, err := got.Convert(tensor.Complex128)
	if err != nil {
		return nil, err
	}
	want, err = want.Convert(tensor.Complex128)
	return func(i int) bool { return tol.near(memory.As[complex128](got)[i], memory.As[complex128](want)[i]) }, err
}

func (tol Tolerance) near(got, want complex128) bool {
	if cmplx.IsNaN(want) || cmplx.IsInf(want) {
		return got == want || cmplx.IsNaN(got) && cmplx.IsNaN(want)
	}
	return cmplx.Abs(got-want) <= tol.Absolute+tol.Relative*cmplx.Abs(want)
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
