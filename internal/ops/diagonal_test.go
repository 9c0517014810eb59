package ops_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops"
)

func TestDiagonals(t *testing.T) {
	x, band, right := f32(shape{2, 3}, 1, 2, 3, 4, 5, 6), indexList(1, 2), ops.DiagonalAlignment{UpperRight: true}
	runArrayCases(t,
		gives("band", ops.BandPart{}, list{x, indexOf(-1), indexOf(0)}, f32(shape{2, 3}, 1, 0, 0, 4, 5, 0)),
		gives("upper", ops.Triangle{Upper: true}, list{x, indexOf(1)}, f32(shape{2, 3}, 0, 2, 3, 0, 0, 6)),
		gives("lower", ops.Triangle{}, list{x, indexOf(-1)}, f32(shape{2, 3}, 0, 0, 0, 4, 0, 0)),
		gives("get one", ops.GetDiagonals{}, list{offsets(2, 2, 2), indexOf(0)}, f32(shape{2, 2}, 0, 3, 4, 7)),
		gives("get two", ops.GetDiagonals{Align: right}, list{x, band, scalar[float32](9)}, f32(shape{2, 2}, 9, 3, 2, 6)),
		gives("set", ops.SetDiagonals{}, list{x, f32(shape{2, 2}, 7, 0, 8, 9), band}, f32(shape{2, 3}, 1, 8, 7, 4, 5, 9)),
		gives("square", ops.FromDiagonals{}, list{f32(shape{1}, 7), indexOf(-1)}, f32(shape{2, 2}, 0, 0, 7, 0)),
		gives("sized", ops.FromDiagonals{Align: right}, list{f32(shape{2, 2}, 9, 3, 2, 6), band, indexOf(2), indexOf(-1), scalar[float32](1)},
			f32(shape{2, 3}, 1, 2, 3, 1, 1, 6)),
		gives("partly outside", ops.FromDiagonals{}, list{f32(shape{2, 1}, 7, 8), indexList(0, 1)}, f32(shape{1, 1}, 8)),
		refuses("outside", ops.GetDiagonals{}, list{x, indexOf(4)}, "out of range"),
	)
}

func TestElimination(t *testing.T) {
	runArrayCases(t,
		gives("determinants", ops.Determinant{}, list{f32(shape{2, 2, 2}, 1, 2, 3, 4, 1, 2, 2, 4)}, f32(shape{2}, -2, 0)),
		gives("inverse", ops.MatrixInverse{}, list{f32(shape{2, 2}, 1, 2, 3, 4)}, f32(shape{2, 2}, -2, 1, 1.5, -0.5)),
		refuses("singular", ops.MatrixInverse{}, list{f32(shape{2, 2}, 1, 2, 2, 4)}, "not invertible"),
	)
}
