package linalg

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Cholesky gives the lower triangular L with L Lᵀ = x, and reads only the lower triangle of x.
// For a matrix that is not positive definite, L's triangle is NaN.
type Cholesky struct{}

func (Cholesky) Spec() graph.Spec { return graph.Spec{Name: "Cholesky", Inputs: 1, Outputs: 1} }

func (Cholesky) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (Cholesky) Run(c *op.Call) error {
	x := squareBatchOf(c, c.In(0))
	x.each(c, func(i int) error {
		n, values := x.rows, x.values(i)
		_, definite := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Lower, N: n, Stride: n, Data: values})
		if !definite {
			kit.FillRun(values, math.NaN())
		}
		for row := range n {
			clear(values[row*n+row+1 : (row+1)*n])
		}
		return nil
	})
	setOutputs(c, x)
	return nil
}

// LU gives the factors of x with partial pivoting, in one matrix that leaves out L's diagonal of ones, and the row of x
// that each row of L U is.
type LU struct{ IndexType tensor.DType }

func (LU) Spec() graph.Spec { return graph.Spec{Name: "LU", Inputs: 1, Outputs: 2} }

func (o LU) Infer(in []graph.Desc) []graph.Desc {
	return []graph.Desc{in[0].Like(), kit.DescribeRank(o.IndexType, in[0].Rank()-1)}
}

func (o LU) Run(c *op.Call) error {
	x := squareBatchOf(c, c.In(0))
	orders := x.zeros(c, x.rows)
	x.each(c, func(i int) error {
		swaps, order := make([]int, x.rows), orders.values(i)
		if !lapack64.Getrf(x.general(i), swaps) {
			return errSingular
		}
		kit.FillEvenly(c, order, 0, 1)
		for row, other := range swaps {
			order[row], order[other] = order[other], order[row]
		}
		return nil
	})
	setOutputs(c, x)
	c.Set(1, kit.AsType(c, orders.Tensor, o.IndexType))
	return nil
}

// LogDeterminant gives the sign of each determinant, and the logarithm of its magnitude.
type LogDeterminant struct{}

func (LogDeterminant) Spec() graph.Spec {
	return graph.Spec{Name: "LogDeterminant", Inputs: 1, Outputs: 2}
}

func (LogDeterminant) Infer(in []graph.Desc) []graph.Desc { return describeRanks(in, 2, 2) }

func (LogDeterminant) Run(c *op.Call) error {
	x := squareBatchOf(c, c.In(0))
	signs, logarithms := x.zeros(c), x.zeros(c)
	kit.FillRun(op.Values[float64](signs.Tensor), 1)
	x.each(c, func(i int) error {
		logarithm, sign := mat.LogDet(x.dense(i))
		if math.IsInf(logarithm, -1) {
			sign = 0
		}
		signs.values(i)[0], logarithms.values(i)[0] = sign, logarithm
		return nil
	})
	setOutputs(c, signs, logarithms)
	return nil
}

// QR gives an orthonormal Q and an upper triangular R with Q R = x.
type QR struct{ Full bool } // Q is square, even if x is tall

func (QR) Spec() graph.Spec { return graph.Spec{Name: "QR", Inputs: 1, Outputs: 2} }

func (QR) Infer(in []graph.Desc) []graph.Desc { return describeRanks(in, 0, 0) }

func (o QR) Run(c *op.Call) error {
	x := batchOf(c, c.In(0))
	rank := min(x.rows, x.columns)
	inner := rank
	if o.Full {
		inner = x.rows
	}
	q, r := x.zeros(c, x.rows, inner), x.zeros(c, inner, x.columns)
	x.each(c, func(i int) error {
		reflectors := make([]float64, rank)
		withWork(func(work []float64, length int) { lapack64.Geqrf(x.general(i), reflectors, work, length) })
		for row := range rank {
			copy(r.dense(i).RawRowView(row)[row:], x.dense(i).RawRowView(row)[row:])
		}
		q.dense(i).Copy(x.dense(i))
		withWork(func(work []float64, length int) { lapack64.Orgqr(q.general(i), reflectors, work, length) })
		return nil
	})
	setOutputs(c, q, r)
	return nil
}
