package linalg

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// systemOf returns the batches A and B of A X = B, with their leading axes broadcast.
func systemOf(c *op.Call) (a, b batch) {
	kit.SameTypes(c.In(0), c.In(1))
	a, b = batchOf(c, c.In(0)), batchOf(c, c.In(1))
	if a.rows != b.rows {
		op.Check(fmt.Errorf("the matrix has %d rows, and the right-hand side has %d", a.rows, b.rows))
	}
	leading := kit.AppendBroadcast(nil, a.leading, b.leading)
	spread := func(m batch) batch {
		if m.leading.Equal(leading) {
			return m
		}
		return batchOf(c, kit.BroadcastTensor(c, m.Tensor, slices.Concat(leading, []int{m.rows, m.columns})))
	}
	return spread(a), spread(b)
}

func describeSolution(in []graph.Desc) []graph.Desc {
	if !in[0].Ranked || !in[1].Ranked {
		return kit.OnlyType(in[0].DType)
	}
	return kit.One(kit.DescribeRank(in[0].DType, max(in[0].Rank(), in[1].Rank())))
}

// Form says which part of a square matrix is read.
type Form uint8

// The forms.
const (
	General Form = iota
	Lower
	Upper
)

// Solve gives the X with A X = B. Inputs: A and B, whose leading axes broadcast.
// A singular A is an error if it is general, and gives infinities if it is triangular.
type Solve struct {
	Form      Form
	Transpose bool // of A
}

func (Solve) Spec() graph.Spec { return graph.Spec{Name: "Solve", Inputs: 2, Outputs: 1} }

func (Solve) Infer(in []graph.Desc) []graph.Desc { return describeSolution(in) }

func (o Solve) Run(c *op.Call) error {
	a, b := systemOf(c)
	if a.rows != a.columns {
		return errNotSquare
	}
	transpose, triangle := blas.NoTrans, blas.Lower
	if o.Transpose {
		transpose = blas.Trans
	}
	if o.Form == Upper {
		triangle = blas.Upper
	}
	b.each(c, func(i int) error {
		if o.Form != General {
			t := blas64.Triangular{Uplo: triangle, Diag: blas.NonUnit, N: a.rows, Stride: a.rows, Data: a.values(i)}
			blas64.Trsm(blas.Left, transpose, 1, t, b.general(i))
			return nil
		}
		swaps := make([]int, a.rows)
		if !lapack64.Getrf(a.general(i), swaps) {
			return errSingular
		}
		lapack64.Getrs(transpose, a.general(i), b.general(i), swaps)
		return nil
	})
	setOutputs(c, b)
	return nil
}

// LeastSquares gives the shortest X that minimises |A X - B|² + λ|X|². Inputs: A, B, and optionally λ.
type LeastSquares struct{}

func (LeastSquares) Spec() graph.Spec {
	return graph.Spec{Name: "LeastSquares", Inputs: 2, Optional: 1, Outputs: 1}
}

func (LeastSquares) Infer(in []graph.Desc) []graph.Desc { return describeSolution(in) }

func (LeastSquares) Run(c *op.Call) error {
	a, b := systemOf(c)
	ridge, epsilon := 0.0, 0x1p-23
	if c.In(2) != nil {
		ridge = kit.AsFloat64(c, kit.SingleElement(c.In(2)))[0]
	}
	if c.In(0).DType() == tensor.Float64 {
		epsilon = 0x1p-52
	}
	x := a.zeros(c, a.columns, b.columns)
	a.eachFinite(c, []batch{x}, func(i int) bool {
		var svd mat.SVD
		if b.Len() == 0 || !svd.Factorize(a.dense(i), mat.SVDThin) {
			return b.Len() == 0
		}
		var u, v, projected mat.Dense
		svd.UTo(&u)
		svd.VTo(&v)
		projected.Mul(u.T(), b.dense(i))
		singular := svd.Values(nil)
		for row, s := range singular {
			factor := 0.0
			if s > singular[0]*epsilon*float64(len(singular)) { // less is rounding, in a matrix of lower rank
				factor = s / (s*s + ridge)
			}
			floats.Scale(factor, projected.RawRowView(row))
		}
		x.dense(i).Mul(&v, &projected)
		return true
	})
	setOutputs(c, x)
	return nil
}

// TridiagonalSolve is Solve for an A of three diagonals. Inputs: those as rows [..., 3, n], from the top down, and B.
// The upper one ends with an element that is not read, and the lower one starts with one. A singular A gives NaNs.
type TridiagonalSolve struct{}

func (TridiagonalSolve) Spec() graph.Spec {
	return graph.Spec{Name: "TridiagonalSolve", Inputs: 2, Outputs: 1}
}

func (TridiagonalSolve) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[1].Like()) }

func (TridiagonalSolve) Run(c *op.Call) error {
	kit.SameTypes(c.In(0), c.In(1))
	a, b := batchOf(c, c.In(0)), batchOf(c, c.In(1))
	if a.rows != 3 || a.columns != b.rows || !a.leading.Equal(b.leading) {
		return errors.New("want diagonals [..., 3, n] and a right-hand side [..., n, k]")
	}
	b.each(c, func(i int) error {
		n, rows := a.columns, a.values(i)
		if !lapack64.Gtsv(blas.NoTrans, lapack64.Tridiagonal{N: n, DU: rows[:n-1], D: rows[n : 2*n], DL: rows[2*n+1:]}, b.general(i)) {
			kit.FillRun(b.values(i), math.NaN())
		}
		return nil
	})
	setOutputs(c, b)
	return nil
}
