package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/op"
)

func init() {
	register(table{
		"ReduceSum":  plainReduction(reduce.ReduceSum, 13),
		"ReduceMean": plainReduction(reduce.ReduceMean, axesAsInput),
		"ReduceProd": plainReduction(reduce.ReduceProd, axesAsInput),
		"ReduceMax":  plainReduction(reduce.ReduceMax, axesAsInput),
		"ReduceMin":  plainReduction(reduce.ReduceMin, axesAsInput),

		"ReduceL1":        sumOf(elementwise.Abs),
		"ReduceSumSquare": sumOf(elementwise.Square),
		"ReduceL2":        floatReduction(reducer.euclideanNorm),
		"ReduceLogSum":    floatReduction(reducer.logSum),
		"ReduceLogSumExp": floatReduction(reducer.logSumExp),

		"ArgMax": argReduction(false),
		"ArgMin": argReduction(true),
	})
}

// axesAsInput is the opset from which all reductions take their axes as an input.
const axesAsInput = 18

// reducer reduces over a node's axes.
type reducer struct {
	*node
	op   reduce.Reduce
	axes graph.Port
}

func (n *node) reducer(since int) reducer {
	axes, _ := n.integersOrInput("axes", since, 1)
	o := reduce.Reduce{KeepDims: n.Flag("keepdims", true), EmptyIsAll: !n.Flag("noop_with_empty_axes", false)}
	if !o.EmptyIsAll && axes.Desc().Value == op.Absent {
		axes = n.Ints()
	}
	return reducer{n, o, axes}
}

func (r reducer) reduce(kind reduce.ReduceKind, x graph.Port) graph.Port {
	r.op.Kind = kind
	return r.Add(r.op, x, r.axes)
}

func plainReduction(kind reduce.ReduceKind, since int) mapping {
	return func(n *node) []graph.Port { return []graph.Port{n.reducer(since).reduce(kind, n.In(0))} }
}

func sumOf(fn elementwise.UnaryFn) mapping {
	return func(n *node) []graph.Port {
		return []graph.Port{n.reducer(axesAsInput).reduce(reduce.ReduceSum, n.Unary(fn, n.In(0)))}
	}
}

func floatReduction(expand func(r reducer, x graph.Port) graph.Port) mapping {
	return func(n *node) []graph.Port {
		return n.inFloats(func(x graph.Port) graph.Port { return expand(n.reducer(axesAsInput), x) })
	}
}

func (r reducer) euclideanNorm(x graph.Port) graph.Port {
	return r.EuclideanNorm(r.op, x, r.axes)
}

func (r reducer) logSum(x graph.Port) graph.Port {
	return r.Unary(elementwise.Log, r.reduce(reduce.ReduceSum, x))
}

// logSumExp takes out the greatest value, if it is finite, so that nothing overflows.
func (r reducer) logSumExp(x graph.Port) graph.Port {
	keeping := r
	keeping.op.KeepDims = true
	peak := keeping.reduce(reduce.ReduceMax, x)
	peak = r.Add(elementwise.Select{}, r.Unary(elementwise.IsFinite, peak), peak, r.Like(0, x))
	rest := r.logSum(r.Unary(elementwise.Exp, r.Binary(elementwise.Sub, x, peak)))
	return r.Binary(elementwise.Add, rest, r.reduce(reduce.ReduceMax, peak))
}

func argReduction(least bool) mapping {
	return func(n *node) []graph.Port {
		o := reduce.ArgReduce{Least: least, Last: n.Flag("select_last_index", false), KeepDims: n.Flag("keepdims", true)}
		return n.Emit(o, n.In(0), n.Int(n.Integer("axis", 0)))
	}
}
