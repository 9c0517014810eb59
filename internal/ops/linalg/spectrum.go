package linalg

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// SVD gives the singular values s in falling order, then U and V, with U diag(s) Vᵀ = x.
type SVD struct {
	ValuesOnly bool // U and V are empty
	Full       bool // U and V are square
}

func (SVD) Spec() graph.Spec { return graph.Spec{Name: "SVD", Inputs: 1, Outputs: 3} }

func (o SVD) Infer(in []graph.Desc) []graph.Desc {
	out := describeRanks(in, 1, 0, 0)
	if o.ValuesOnly {
		out[1], out[2] = graph.Describe(in[0].DType, 0), graph.Describe(in[0].DType, 0)
	}
	return out
}

func (o SVD) Run(c *op.Call) error {
	x := batchOf(c, c.In(0))
	rank := min(x.rows, x.columns)
	s, u, v, kind := x.zeros(c, rank), noVectors(c), noVectors(c), mat.SVDNone
	switch {
	case o.ValuesOnly:
	case o.Full:
		u, v, kind = x.zeros(c, x.rows, x.rows), x.zeros(c, x.columns, x.columns), mat.SVDFull
	default:
		u, v, kind = x.zeros(c, x.rows, rank), x.zeros(c, x.columns, rank), mat.SVDThin
	}
	x.eachFinite(c, []batch{s, u, v}, func(i int) bool {
		var svd mat.SVD
		if !svd.Factorize(x.dense(i), kind) {
			return false
		}
		svd.Values(s.values(i))
		if !o.ValuesOnly {
			svd.UTo(u.dense(i))
			svd.VTo(v.dense(i))
		}
		return true
	})
	setOutputs(c, s, u, v)
	return nil
}

// noVectors stands for an output that was not asked for.
func noVectors(c *op.Call) batch { return batch{Tensor: c.Alloc(tensor.Float64, 0)} }

// SymmetricEigen gives the eigenvalues in rising order, and the eigenvectors as columns. It reads only the lower triangle of x.
type SymmetricEigen struct{ ValuesOnly bool } // the eigenvectors are empty

func (SymmetricEigen) Spec() graph.Spec {
	return graph.Spec{Name: "SymmetricEigen", Inputs: 1, Outputs: 2}
}

func (o SymmetricEigen) Infer(in []graph.Desc) []graph.Desc {
	out := describeRanks(in, 1, 0)
	if o.ValuesOnly {
		out[1] = graph.Describe(in[0].DType, 0)
	}
	return out
}

func (o SymmetricEigen) Run(c *op.Call) error {
	x := squareBatchOf(c, c.In(0))
	values, vectors, job := x.zeros(c, x.rows), x, lapack.EVCompute
	if o.ValuesOnly {
		vectors, job = noVectors(c), lapack.EVNone
	}
	x.eachFinite(c, []batch{values, vectors}, func(i int) (converged bool) {
		lower := blas64.Symmetric{Uplo: blas.Lower, N: x.rows, Stride: x.rows, Data: x.values(i)}
		withWork(func(work []float64, length int) {
			converged = lapack64.Syev(job, lower, values.values(i), work, length)
		})
		return converged
	})
	setOutputs(c, values, vectors)
	return nil
}

// Eigen gives the complex eigenvalues of any real square matrix, by rising magnitude, and the eigenvectors as columns of length one.
type Eigen struct {
	ValuesOnly bool         // the eigenvectors are empty
	To         tensor.DType // complex64 or complex128
}

func (Eigen) Spec() graph.Spec { return graph.Spec{Name: "Eigen", Inputs: 1, Outputs: 2} }

func (o Eigen) Infer([]graph.Desc) []graph.Desc { return []graph.Desc{{DType: o.To}, {DType: o.To}} }

func (o Eigen) Run(c *op.Call) error {
	x := squareBatchOf(c, c.In(0))
	n, kind, shape := x.rows, mat.EigenRight, x.Shape()
	if o.ValuesOnly {
		kind, shape = mat.EigenNone, tensor.Shape{0}
	}
	values, vectors := c.Alloc(tensor.Complex128, slices.Concat(x.leading, []int{n})...), c.Alloc(tensor.Complex128, shape...)
	kit.FillRun(op.Values[complex128](values), cmplx.NaN())
	kit.FillRun(op.Values[complex128](vectors), cmplx.NaN())
	x.eachFinite(c, nil, func(i int) bool {
		var eigen mat.Eigen
		if !eigen.Factorize(x.dense(i), kind) {
			return false
		}
		found, order, columns := eigen.Values(nil), make([]int, n), new(mat.CDense)
		for j := range order {
			order[j] = j
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cmplx.Abs(found[a]), cmplx.Abs(found[b])) })
		if !o.ValuesOnly {
			eigen.VectorsTo(columns)
		}
		for to, from := range order {
			op.Values[complex128](values)[i*n+to] = found[from]
			for row := 0; row < n && !o.ValuesOnly; row++ {
				op.Values[complex128](vectors)[(i*n+row)*n+to] = columns.At(row, from)
			}
		}
		return true
	})
	c.Set(0, kit.AsType(c, values, o.To))
	c.Set(1, kit.AsType(c, vectors, o.To))
	return nil
}

// SquareRoot gives the principal square root of each matrix, or NaNs where the iteration of Denman and Beavers finds no real one.
type SquareRoot struct{}

func (SquareRoot) Spec() graph.Spec {
	return graph.Spec{Name: "MatrixSquareRoot", Inputs: 1, Outputs: 1}
}

func (SquareRoot) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (SquareRoot) Run(c *op.Call) error {
	const mostTurns, tolerance = 100, 1e-10
	x, p := squareBatchOf(c, c.In(0)), kit.NewPoller(c)
	x.eachFinite(c, []batch{x}, func(i int) bool {
		root, inverse := x.dense(i), mat.DenseCopyOf(mat.NewDiagDense(x.rows, slices.Repeat([]float64{1}, x.rows)))
		for range mostTurns {
			p.Poll()
			var nextRoot, nextInverse, change mat.Dense
			if nextRoot.Inverse(inverse) != nil || nextInverse.Inverse(root) != nil {
				break
			}
			change.Sub(&nextRoot, root)
			root.Add(root, &nextRoot)
			root.Scale(0.5, root)
			inverse.Add(inverse, &nextInverse)
			inverse.Scale(0.5, inverse)
			if change.Norm(1) <= tolerance*root.Norm(1) {
				return true
			}
		}
		kit.FillRun(x.values(i), math.NaN())
		return true
	})
	setOutputs(c, x)
	return nil
}
