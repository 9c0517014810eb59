package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linalg"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// The solvers refuse complex numbers, so an adjoint is a transpose.
func init() {
	register(table{
		"Cholesky":             direct(linalg.Cholesky{}),
		"LogMatrixDeterminant": direct(linalg.LogDeterminant{}),
		"Lu": func(n *node) []graph.Port {
			return n.As(linalg.LU{IndexType: n.dtype("output_idx_type", tensor.Int32)})
		},
		"Qr": func(n *node) []graph.Port { return n.As(linalg.QR{Full: n.Flag("full_matrices", false)}) },
		"Svd": func(n *node) []graph.Port {
			return n.As(linalg.SVD{ValuesOnly: !n.Flag("compute_uv", true), Full: n.Flag("full_matrices", false)})
		},
		"SelfAdjointEigV2": func(n *node) []graph.Port { return n.As(linalg.SymmetricEigen{ValuesOnly: !n.Flag("compute_v", true)}) },
		"Eig": func(n *node) []graph.Port {
			return n.As(linalg.Eigen{ValuesOnly: !n.Flag("compute_v", true), To: n.dtype("Tout", tensor.Complex64)})
		},
		"MatrixSquareRoot": direct(linalg.SquareRoot{}),

		"MatrixSolve": func(n *node) []graph.Port { return n.As(linalg.Solve{Transpose: n.Flag("adjoint", false)}) },
		"MatrixTriangularSolve": func(n *node) []graph.Port {
			o := linalg.Solve{Form: linalg.Upper, Transpose: n.Flag("adjoint", false)}
			if n.Flag("lower", true) {
				o.Form = linalg.Lower
			}
			return n.As(o)
		},
		"MatrixSolveLs": func(n *node) []graph.Port {
			if n.Flag("fast", true) {
				return n.As(linalg.LeastSquares{})
			}
			return n.Emit(linalg.LeastSquares{}, n.In(0), n.In(1)) // TensorFlow's slower method has no regulariser
		},
		"TridiagonalSolve": func(n *node) []graph.Port {
			if n.Flag("perturb_singular", false) {
				return n.Fail("perturb_singular is not supported")
			}
			n.Ignore("partial_pivoting") // pivoting only makes the result more exact
			return n.As(linalg.TridiagonalSolve{})
		},
		"TridiagonalMatMul": tridiagonalProduct,
		"Cross":             crossProduct,
	})
}

// tridiagonalProduct takes the upper, the main and the lower diagonal as rows, and a matrix.
func tridiagonalProduct(n *node) []graph.Port {
	term := func(diagonal int, rows graph.Port) graph.Port {
		return n.Binary(elementwise.Mul, n.Add(array.MoveAxis{From: -1, To: -2}, n.In(diagonal)), rows)
	}
	shifted := func(by int) graph.Port {
		return n.Add(array.Pad{}, n.In(3), n.Ints(by, -by), n.Const(op.Absent), n.Ints(-2))
	}
	return n.Emit(elementwise.AddN{}, term(0, shifted(-1)), term(1, n.In(3)), term(2, shifted(1)))
}

func crossProduct(n *node) []graph.Port {
	turned := func(input, by int) graph.Port {
		parts := n.Emit(array.Split{N: 3}, n.In(input), n.Int(-1))
		return n.Add(array.Concat{}, parts[by], parts[(by+1)%3], parts[(by+2)%3], n.Int(-1))
	}
	return n.Emit(elementwise.Binary{Fn: elementwise.Sub},
		n.Binary(elementwise.Mul, turned(0, 1), turned(1, 2)), n.Binary(elementwise.Mul, turned(0, 2), turned(1, 1)))
}
