package linalg_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/linalg"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestEdges(t *testing.T) {
	diagonal, singular, side := F32(Shape{2, 2}, 9, 0, 0, 4), F32(Shape{2, 2}, 1, 2, 2, 4), F32(Shape{2, 1}, 9, 18)
	none, roots := Zeros(tensor.Float32, 0), F32(Shape{2, 2}, 3, 0, 0, 2)
	RunAndSpoil(t,
		Gives("Cholesky", linalg.Cholesky{}, Tensors{diagonal}, roots),
		Gives("root", linalg.SquareRoot{}, Tensors{diagonal}, roots),
		Gives("solve", linalg.Solve{}, Tensors{diagonal, side}, F32(Shape{2, 1}, 1, 4.5)),
		Gives("shortest solution", linalg.LeastSquares{}, Tensors{singular, side}, F32(Shape{2, 1}, 1.8, 3.6)),
		Gives("eigenvalues", linalg.SymmetricEigen{ValuesOnly: true}, Tensors{diagonal}, Float32s(4, 9), none),
		Gives("NaN", linalg.SVD{ValuesOnly: true}, Tensors{F32(Shape{2, 1}, NaN, 1)}, Float32s(NaN), none, none),
		Gives("no rows", linalg.QR{}, Tensors{Zeros(tensor.Float32, 0, 2)}, Zeros(tensor.Float32, 0, 0), Zeros(tensor.Float32, 0, 2)),
		Refuses("singular", linalg.Solve{}, Tensors{singular, side}, "not invertible"),
		Refuses("not square", linalg.Cholesky{}, Tensors{side}, "square"),
	)
}
