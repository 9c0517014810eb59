// Package linalg holds the factorisations of real matrices, and solves linear systems. It computes in float64, with gonum.
package linalg

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

var errNotSquare, errSingular = errors.New("want square matrices"), errors.New("a matrix is not invertible")

// A batch is a tensor read as float64 matrices. A vector or a single number for each matrix is one row.
type batch struct {
	*tensor.Tensor
	leading       tensor.Shape
	rows, columns int
}

// batchOf returns a copy of x that the kernel may overwrite, or ends the running kernel.
func batchOf(c *op.Call, x *tensor.Tensor) batch {
	if x.Rank() < 2 || !x.DType().IsFloat() {
		op.Check(fmt.Errorf("want matrices of real floating-point numbers, got %s", x))
	}
	shape, last := x.Shape(), x.Rank()-1
	b := batch{c.Alloc(tensor.Float64, shape...), shape[:last-1], shape[last-1], shape[last]}
	kit.ConvertInto(c, b.Tensor, x)
	return b
}

func squareBatchOf(c *op.Call, x *tensor.Tensor) batch {
	b := batchOf(c, x)
	if b.rows != b.columns {
		op.Check(errNotSquare)
	}
	return b
}

// zeros returns a batch as long as b, whose items have the given shape.
func (b batch) zeros(c *op.Call, item ...int) batch {
	t := kit.ZeroedTensor(c, tensor.Float64, slices.Concat(b.leading, item)...)
	return batch{t, b.leading, kit.DimFromEnd(item, 2), kit.DimFromEnd(item, 1)}
}

func (b batch) values(i int) []float64 {
	return op.Values[float64](b.Tensor)[i*b.rows*b.columns:][:b.rows*b.columns]
}

func (b batch) general(i int) blas64.General {
	return blas64.General{Rows: b.rows, Cols: b.columns, Stride: b.columns, Data: b.values(i)}
}

func (b batch) dense(i int) *mat.Dense { return mat.NewDense(b.rows, b.columns, b.values(i)) }

// each calls f for each matrix that has elements. A run can stop between matrices, but not within one.
func (b batch) each(c *op.Call, f func(i int) error) {
	if b.Len() == 0 {
		return
	}
	p := kit.NewPoller(c)
	for i := range b.leading.Len() {
		p.Spend(kit.SearchCost + b.rows*b.columns*min(b.rows, b.columns))
		op.Check(f(i))
	}
}

// eachFinite is each for methods that iterate, which need not end on a NaN. Such a matrix has NaNs for results.
func (b batch) eachFinite(c *op.Call, results []batch, f func(i int) bool) {
	b.each(c, func(i int) error {
		if !slices.ContainsFunc(b.values(i), func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
			if !f(i) {
				return errors.New("the decomposition did not converge")
			}
			return nil
		}
		for _, result := range results {
			kit.FillRun(result.values(i), math.NaN())
		}
		return nil
	})
}

// setOutputs sets the first outputs, in the type of input 0.
func setOutputs(c *op.Call, results ...batch) {
	for i, result := range results {
		c.Set(i, kit.AsType(c, result.Tensor, c.In(0).DType()))
	}
}

// withWork calls a LAPACK routine twice: to ask how much room it wants, and with that room.
func withWork(routine func(work []float64, length int)) {
	var wanted [1]float64
	routine(wanted[:], -1)
	work := make([]float64, max(int(wanted[0]), 1))
	routine(work, len(work))
}

// describeRanks is Infer for outputs of input 0's type, whose ranks are that much below its own.
func describeRanks(in []graph.Desc, fewer ...int) (out []graph.Desc) {
	for _, n := range fewer {
		out = append(out, kit.DescribeRank(in[0].DType, in[0].Rank()-n))
	}
	return out
}
