package elementwise_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops/elementwise"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestComplexParts(t *testing.T) {
	z := tensor.Vector[complex64](3+4i, -1i)
	Run(t, []Case{
		{Name: "make", Op: elementwise.Complex{}, In: Tensors{F32(Shape{2}, 3, 0), F32(Shape{2}, 4, -1)}, Want: Tensors{z}},
		{Name: "magnitude", Op: elementwise.ComplexPart{Kind: elementwise.MagnitudePart}, In: Tensors{z}, Want: Tensors{F32(Shape{2}, 5, 1)}},
		{Name: "angle", Op: elementwise.ComplexPart{Kind: elementwise.AnglePart}, In: Tensors{Scalar(-1i)}, Want: Tensors{Scalar(-math.Pi / 2)}},
		{Name: "conjugate", Op: elementwise.Conjugate{}, In: Tensors{z}, Want: Tensors{tensor.Vector[complex64](3-4i, 1i)}},
	})
}
