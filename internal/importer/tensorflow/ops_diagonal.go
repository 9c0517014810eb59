package tensorflow

import (
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
)

func init() {
	register(table{
		"MatrixBandPart":    direct(ops.BandPart{}, "Tindex"),
		"MatrixDiag":        onMainDiagonal(ops.FromDiagonals{}),
		"MatrixDiagV2":      direct(ops.FromDiagonals{}),
		"MatrixDiagV3":      func(n *node) []graph.Port { return n.As(ops.FromDiagonals{Align: n.diagonalAlignment()}) },
		"MatrixDiagPart":    onMainDiagonal(ops.GetDiagonals{}),
		"MatrixDiagPartV2":  direct(ops.GetDiagonals{}),
		"MatrixDiagPartV3":  func(n *node) []graph.Port { return n.As(ops.GetDiagonals{Align: n.diagonalAlignment()}) },
		"MatrixSetDiag":     onMainDiagonal(ops.SetDiagonals{}),
		"MatrixSetDiagV2":   direct(ops.SetDiagonals{}),
		"MatrixSetDiagV3":   func(n *node) []graph.Port { return n.As(ops.SetDiagonals{Align: n.diagonalAlignment()}) },
		"Diag":              tensorDiagonal,
		"DiagPart":          tensorDiagonalPart,
		"MatrixDeterminant": direct(ops.Determinant{}),
		"MatrixInverse":     matrixInverse,
	})
}

func onMainDiagonal(o graph.Op) mapping {
	return func(n *node) []graph.Port { return n.Emit(o, append(slices.Clone(n.Inputs()), n.Int(0))...) }
}

func (n *node) diagonalAlignment() ops.DiagonalAlignment {
	upper, lower, _ := strings.Cut(n.Choice("align", "RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"), "_")
	return ops.DiagonalAlignment{UpperRight: upper == "RIGHT", LowerRight: lower == "RIGHT"}
}

// tensorDiagonal makes a matrix from x as a vector, and gives it x's shape twice over.
func tensorDiagonal(n *node) []graph.Port {
	shape := n.Add(ops.Shape{}, n.In(0))
	matrix := n.Add(ops.FromDiagonals{}, n.Add(ops.Reshape{}, n.In(0), n.Ints(-1)), n.Int(0))
	return n.Emit(ops.Reshape{}, matrix, n.Add(ops.Tile{}, shape, n.Ints(2)))
}

// tensorDiagonalPart undoes tensorDiagonal.
func tensorDiagonalPart(n *node) []graph.Port {
	halves := n.Emit(ops.Split{N: 2}, n.Add(ops.Shape{}, n.In(0)), n.Int(0))
	var sizes []graph.Port
	for _, half := range halves {
		sizes = append(sizes, n.Add(ops.Size{}, n.Add(ops.Fill{}, half, n.Int(0))))
	}
	matrix := n.Add(ops.Reshape{}, n.In(0), n.Add(ops.Pack{}, sizes...))
	return n.Emit(ops.Reshape{}, n.Add(ops.GetDiagonals{}, matrix, n.Int(0)), halves[0])
}

func matrixInverse(n *node) []graph.Port {
	x := n.In(0)
	if n.Flag("adjoint", false) {
		x = n.Add(ops.MoveAxis{From: -1, To: -2}, x)
	}
	return n.Emit(ops.MatrixInverse{}, x)
}
