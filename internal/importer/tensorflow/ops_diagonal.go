package tensorflow

import (
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/linear"
)

func init() {
	register(table{
		"MatrixBandPart":    direct(linear.BandPart{}, "Tindex"),
		"MatrixDiag":        onMainDiagonal(linear.FromDiagonals{}),
		"MatrixDiagV2":      direct(linear.FromDiagonals{}),
		"MatrixDiagV3":      func(n *node) []graph.Port { return n.As(linear.FromDiagonals{Align: n.diagonalAlignment()}) },
		"MatrixDiagPart":    onMainDiagonal(linear.GetDiagonals{}),
		"MatrixDiagPartV2":  direct(linear.GetDiagonals{}),
		"MatrixDiagPartV3":  func(n *node) []graph.Port { return n.As(linear.GetDiagonals{Align: n.diagonalAlignment()}) },
		"MatrixSetDiag":     onMainDiagonal(linear.SetDiagonals{}),
		"MatrixSetDiagV2":   direct(linear.SetDiagonals{}),
		"MatrixSetDiagV3":   func(n *node) []graph.Port { return n.As(linear.SetDiagonals{Align: n.diagonalAlignment()}) },
		"Diag":              tensorDiagonal,
		"DiagPart":          tensorDiagonalPart,
		"MatrixDeterminant": direct(linear.Determinant{}),
		"MatrixInverse":     matrixInverse,
	})
}

func onMainDiagonal(o graph.Op) mapping {
	return func(n *node) []graph.Port { return n.Emit(o, append(slices.Clone(n.Inputs()), n.Int(0))...) }
}

func (n *node) diagonalAlignment() linear.DiagonalAlignment {
	upper, lower, _ := strings.Cut(n.Choice("align", "RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"), "_")
	return linear.DiagonalAlignment{UpperRight: upper == "RIGHT", LowerRight: lower == "RIGHT"}
}

// tensorDiagonal makes a matrix from x as a vector, and gives it x's shape twice over.
func tensorDiagonal(n *node) []graph.Port {
	shape := n.Add(array.Shape{}, n.In(0))
	matrix := n.Add(linear.FromDiagonals{}, n.Add(array.Reshape{}, n.In(0), n.Ints(-1)), n.Int(0))
	return n.Emit(array.Reshape{}, matrix, n.Add(array.Tile{}, shape, n.Ints(2)))
}

// tensorDiagonalPart undoes tensorDiagonal.
func tensorDiagonalPart(n *node) []graph.Port {
	halves := n.Emit(array.Split{N: 2}, n.Add(array.Shape{}, n.In(0)), n.Int(0))
	var sizes []graph.Port
	for _, half := range halves {
		sizes = append(sizes, n.Add(array.Size{}, n.Add(array.Fill{}, half, n.Int(0))))
	}
	matrix := n.Add(array.Reshape{}, n.In(0), n.Add(array.Pack{}, sizes...))
	return n.Emit(array.Reshape{}, n.Add(linear.GetDiagonals{}, matrix, n.Int(0)), halves[0])
}

func matrixInverse(n *node) []graph.Port {
	x := n.In(0)
	if n.Flag("adjoint", false) {
		x = n.Add(array.MoveAxis{From: -1, To: -2}, x)
	}
	return n.Emit(linear.MatrixInverse{}, x)
}
