package linear

import (
	"errors"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// Determinant gives the determinant of each square matrix.
type Determinant struct{}

func (Determinant) Spec() graph.Spec { return graph.Spec{Name: "Determinant", Inputs: 1, Outputs: 1} }

func (Determinant) Infer(in []graph.Desc) []graph.Desc {
	if x := in[0]; x.Rank() >= 2 {
		return kit.One(graph.Describe(x.DType, x.Shape[:x.Rank()-2]...))
	}
	return kit.OnlyType(in[0].DType)
}

func (Determinant) Run(c *op.Call) error {
	x := c.In(0)
	matrices, n := squareMatrices(c, x)
	result := c.Alloc(tensor.Float64, x.Shape()[:x.Rank()-2]...)
	determinants, p := op.Values[float64](result), kit.NewPoller(c)
	for i := range determinants {
		determinants[i], _ = eliminate(&p, matrices[i*n*n:][:n*n], nil, n)
	}
	c.Set(0, kit.AsType(c, result, x.DType()))
	return nil
}

// MatrixInverse inverts each square matrix.
type MatrixInverse struct{}

func (MatrixInverse) Spec() graph.Spec {
	return graph.Spec{Name: "MatrixInverse", Inputs: 1, Outputs: 1}
}

func (MatrixInverse) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].Like()) }

func (MatrixInverse) Run(c *op.Call) error {
	x := c.In(0)
	matrices, n := squareMatrices(c, x)
	result, p := kit.ZeroedTensor(c, tensor.Float64, x.Shape()...), kit.NewPoller(c)
	for at := 0; at < len(matrices); at += n * n {
		inverse := op.Values[float64](result)[at:][:n*n]
		for i := range n {
			inverse[i*n+i] = 1
		}
		if _, invertible := eliminate(&p, matrices[at:][:n*n], inverse, n); !invertible {
			return errors.New("a matrix is not invertible")
		}
	}
	c.Set(0, kit.AsType(c, result, x.DType()))
	return nil
}

// squareMatrices returns a float64 copy of x and the side of its matrices, or ends the running kernel.
func squareMatrices(c *op.Call, x *tensor.Tensor) ([]float64, int) {
	_, rows, columns := lastMatrix(x.Shape())
	if rows != columns || !x.DType().IsFloat() {
		op.Check(errors.New("want square matrices of real floating-point numbers"))
	}
	wide := c.Alloc(tensor.Float64, x.Len())
	kit.ConvertInto(c, wide, x)
	return op.Values[float64](wide), rows
}

// eliminate is Gauss-Jordan elimination of an n by n matrix, with partial pivoting. It does the same to the rows of twin, unless that is nil.
func eliminate(p *kit.Poller, matrix, twin []float64, n int) (determinant float64, invertible bool) {
	determinant = 1
	for column := range n {
		best := column
		for row := column + 1; row < n; row++ {
			if v := matrix[row*n+column]; math.Abs(v) > math.Abs(matrix[best*n+column]) || math.IsNaN(v) {
				best = row
			}
		}
		pivot := matrix[best*n+column]
		if pivot == 0 {
			return 0, false
		}
		determinant *= pivot
		if best != column {
			determinant = -determinant
		}
		raisePivot(matrix, n, best, column, pivot)
		raisePivot(twin, n, best, column, pivot)
		for row := range n {
			p.Spend(kit.ScatteredCost + 2*n)
			if factor := matrix[row*n+column]; row > column || row < column && twin != nil {
				subtractRow(matrix, n, row, column, factor)
				subtractRow(twin, n, row, column, factor)
			}
		}
	}
	return determinant, true
}

// raisePivot swaps two rows of a matrix that may be nil, and divides the one that ends up at row to.
func raisePivot(matrix []float64, n, from, to int, pivot float64) {
	for j := range min(n, len(matrix)) {
		matrix[from*n+j], matrix[to*n+j] = matrix[to*n+j], matrix[from*n+j]/pivot
	}
}

func subtractRow(matrix []float64, n, row, other int, factor float64) {
	for j := range min(n, len(matrix)) {
		matrix[row*n+j] -= factor * matrix[other*n+j]
	}
}
