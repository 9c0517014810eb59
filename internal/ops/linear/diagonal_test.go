package linear_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/linear"
	. "github.com/gerun/gerun/internal/testing/opstest"
)

func TestDiagonals(t *testing.T) {
	x, band, right := F32(Shape{2, 3}, 1, 2, 3, 4, 5, 6), Int64s(1, 2), linear.DiagonalAlignment{UpperRight: true}
	RunAndSpoil(t,
		Gives("band", linear.BandPart{}, Tensors{x, Index(-1), Index(0)}, F32(Shape{2, 3}, 1, 0, 0, 4, 5, 0)),
		Gives("upper", linear.Triangle{Upper: true}, Tensors{x, Index(1)}, F32(Shape{2, 3}, 0, 2, 3, 0, 0, 6)),
		Gives("lower", linear.Triangle{}, Tensors{x, Index(-1)}, F32(Shape{2, 3}, 0, 0, 0, 4, 0, 0)),
		Gives("get one", linear.GetDiagonals{}, Tensors{Offsets(2, 2, 2), Index(0)}, F32(Shape{2, 2}, 0, 3, 4, 7)),
		Gives("get two", linear.GetDiagonals{Align: right}, Tensors{x, band, Scalar[float32](9)}, F32(Shape{2, 2}, 9, 3, 2, 6)),
		Gives("set", linear.SetDiagonals{}, Tensors{x, F32(Shape{2, 2}, 7, 0, 8, 9), band}, F32(Shape{2, 3}, 1, 8, 7, 4, 5, 9)),
		Gives("square", linear.FromDiagonals{}, Tensors{F32(Shape{1}, 7), Index(-1)}, F32(Shape{2, 2}, 0, 0, 7, 0)),
		Gives("sized", linear.FromDiagonals{Align: right}, Tensors{F32(Shape{2, 2}, 9, 3, 2, 6), band, Index(2), Index(-1), Scalar[float32](1)},
			F32(Shape{2, 3}, 1, 2, 3, 1, 1, 6)),
		Gives("partly outside", linear.FromDiagonals{}, Tensors{F32(Shape{2, 1}, 7, 8), Int64s(0, 1)}, F32(Shape{1, 1}, 8)),
		Refuses("outside", linear.GetDiagonals{}, Tensors{x, Index(4)}, "out of range"),
	)
}

func TestElimination(t *testing.T) {
	RunAndSpoil(t,
		Gives("determinants", linear.Determinant{}, Tensors{F32(Shape{2, 2, 2}, 1, 2, 3, 4, 1, 2, 2, 4)}, F32(Shape{2}, -2, 0)),
		Gives("inverse", linear.MatrixInverse{}, Tensors{F32(Shape{2, 2}, 1, 2, 3, 4)}, F32(Shape{2, 2}, -2, 1, 1.5, -0.5)),
		Refuses("singular", linear.MatrixInverse{}, Tensors{F32(Shape{2, 2}, 1, 2, 2, 4)}, "not invertible"),
	)
}
