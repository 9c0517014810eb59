package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"Sum": reduction(ops.ReduceSum), "Mean": reduction(ops.ReduceMean), "Prod": reduction(ops.ReduceProd),
		"Max": reduction(ops.ReduceMax), "Min": reduction(ops.ReduceMin),
		"Any": reduction(ops.ReduceMax), "All": reduction(ops.ReduceMin),
		"EuclideanNorm": euclideanNorm,
		"L2Loss":        l2Loss,
		"BiasAddGrad":   biasAddGradient,
		"ArgMax":        argReduction(ops.ArgReduce{SkipNaN: true}),
		"ArgMin":        argReduction(ops.ArgReduce{Least: true, SkipNaN: true}),

		"Softmax":                             direct(ops.Softmax{Axis: -1}),
		"LogSoftmax":                          direct(ops.Softmax{Axis: -1, Log: true}),
		"SoftmaxCrossEntropyWithLogits":       softmaxCrossEntropy,
		"SparseSoftmaxCrossEntropyWithLogits": direct(ops.SparseCrossEntropy{}),
	})
}

func reduction(kind ops.ReduceKind) mapping {
	return func(n *node) []graph.Port {
		return n.Emit(ops.Reduce{Kind: kind, KeepDims: n.flag("keep_dims", false)}, n.In(0), n.In(1))
	}
}

// inFloats expands an op of input 0, whose type is the attribute T, in floats of full width.
func (n *node) inFloats(expand func(x graph.Port) graph.Port) []graph.Port {
	return []graph.Port{n.InFloats(n.In(0), n.dtype("T", tensor.Unknown), expand)}
}

func euclideanNorm(n *node) []graph.Port {
	return n.inFloats(func(x graph.Port) graph.Port {
		squares := n.Add(ops.Unary{Fn: ops.Square}, x)
		return n.Add(ops.Unary{Fn: ops.Sqrt}, n.Add(ops.Reduce{KeepDims: n.flag("keep_dims", false)}, squares, n.In(1)))
	})
}

func l2Loss(n *node) []graph.Port {
	return n.inFloats(func(x graph.Port) graph.Port {
		return n.Add(ops.Binary{Fn: ops.Mul}, n.Add(ops.Reduce{}, n.Add(ops.Unary{Fn: ops.Square}, x)), n.Like(0.5, x))
	})
}

func biasAddGradient(n *node) []graph.Port {
	return []graph.Port{n.PerChannel(ops.ReduceSum, n.imageLayout().toLast(n.In(0)))}
}

func argReduction(o ops.ArgReduce) mapping {
	return func(n *node) []graph.Port {
		if to := n.dtype("output_type", tensor.Int64); to != tensor.Int64 {
			return n.Emit(ops.Cast{To: to}, n.Add(o, n.Inputs()...))
		}
		return n.as(o)
	}
}

func softmaxCrossEntropy(n *node) []graph.Port {
	labels := n.In(1)
	logits := n.Add(ops.BroadcastTo{Mutual: true}, n.In(0), n.Add(ops.Shape{}, labels))
	terms := n.Add(ops.Binary{Fn: ops.Mul}, labels, n.Add(ops.Softmax{Axis: 1, Log: true}, logits))
	return []graph.Port{
		n.Add(ops.Unary{Fn: ops.Neg}, n.Add(ops.Reduce{}, terms, n.Int(1))),
		n.Add(ops.Binary{Fn: ops.Sub}, n.Add(ops.Softmax{Axis: 1}, logits), labels),
	}
}
