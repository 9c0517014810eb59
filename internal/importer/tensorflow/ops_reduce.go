package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"Sum": reduction(ops.ReduceSum), "Mean": reduction(ops.ReduceMean), "Prod": reduction(ops.ReduceProd),
		"Max": reduction(ops.ReduceMax), "Min": reduction(ops.ReduceMin),
		"Any": reduction(ops.ReduceMax), "All": reduction(ops.ReduceMin),
		"Cumsum": importer.Cumulative[*node](false), "Cumprod": importer.Cumulative[*node](true),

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
		return n.Emit(ops.Reduce{Kind: kind, KeepDims: n.Flag("keep_dims", false)}, n.In(0), n.In(1))
	}
}

// inFloats expands an op of input 0, whose type is the attribute T, in floats of full width.
func (n *node) inFloats(expand func(x graph.Port) graph.Port) []graph.Port {
	return []graph.Port{n.InFloats(n.In(0), n.dtype("T", tensor.Unknown), expand)}
}

func euclideanNorm(n *node) []graph.Port {
	return n.inFloats(func(x graph.Port) graph.Port {
		return n.EuclideanNorm(ops.Reduce{KeepDims: n.Flag("keep_dims", false)}, x, n.In(1))
	})
}

func l2Loss(n *node) []graph.Port {
	return n.inFloats(func(x graph.Port) graph.Port {
		return n.Binary(ops.Mul, n.Add(ops.Reduce{}, n.Unary(ops.Square, x)), n.Like(0.5, x))
	})
}

func biasAddGradient(n *node) []graph.Port {
	return []graph.Port{n.PerChannel(ops.ReduceSum, n.layout().toLast(n.In(0)))}
}

func argReduction(o ops.ArgReduce) mapping {
	return func(n *node) []graph.Port {
		if to := n.dtype("output_type", tensor.Int64); to != tensor.Int64 {
			return n.Emit(ops.Cast{To: to}, n.Add(o, n.Inputs()...))
		}
		return n.As(o)
	}
}

func softmaxCrossEntropy(n *node) []graph.Port {
	labels := n.In(1)
	logits := n.Add(ops.BroadcastTo{Mutual: true}, n.In(0), n.Add(ops.Shape{}, labels))
	terms := n.Binary(ops.Mul, labels, n.Add(ops.Softmax{Axis: 1, Log: true}, logits))
	return []graph.Port{
		n.Unary(ops.Neg, n.Add(ops.Reduce{}, terms, n.Int(1))),
		n.Binary(ops.Sub, n.Add(ops.Softmax{Axis: 1}, logits), labels),
	}
}
