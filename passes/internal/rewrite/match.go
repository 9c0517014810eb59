package rewrite

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/op"
)

func IsPureOp(n *graph.Node) bool {
	_, computes := n.Op.(op.Op)
	return computes && n.Op.Spec().Effect == graph.Pure
}

func Map[T, U any](values []T, f func(T) U) []U {
	results := make([]U, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}

// IsConst reports whether n is a constant whose value passes may rely on.
func IsConst(n *graph.Node) bool {
	constant, ok := n.Op.(graph.Const)
	return ok && !constant.Fresh
}

// IsPlainConst reports whether n is a constant that is live everywhere.
func IsPlainConst(n *graph.Node) bool { return IsConst(n) && len(n.Controls())+len(n.After()) == 0 }

// IsLoopEdge reports whether p is how a loop variable gets its first or its next value.
func IsLoopEdge(p graph.Port) bool {
	return graph.Is[graph.Enter](p.Node) || graph.Is[graph.NextIteration](p.Node)
}

func ChangesState(n *graph.Node) bool { return n.Op.Spec().Effect == graph.SideEffect }
