package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/internal/ops/reduce"
	"github.com/gerun/gerun/internal/ops/train"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"Sum": reduction(reduce.ReduceSum), "Mean": reduction(reduce.ReduceMean), "Prod": reduction(reduce.ReduceProd),
		"Max": reduction(reduce.ReduceMax), "Min": reduction(reduce.ReduceMin),
		"Any": reduction(reduce.ReduceMax), "All": reduction(reduce.ReduceMin),
		"Cumsum": importer.Cumulative[*node](false), "Cumprod": importer.Cumulative[*node](true),

		"EuclideanNorm": euclideanNorm,
		"L2Loss":        l2Loss,
		"BiasAddGrad":   biasAddGradient,
		"ArgMax":        argReduction(reduce.ArgReduce{SkipNaN: true}),
		"ArgMin":        argReduction(reduce.ArgReduce{Least: true, SkipNaN: true}),

		"Softmax":                             direct(nn.Softmax{Axis: -1}),
		"LogSoftmax":                          direct(nn.Softmax{Axis: -1, Log: true}),
		"SoftmaxCrossEntropyWithLogits":       softmaxCrossEntropy,
		"SparseSoftmaxCrossEntropyWithLogits": direct(train.SparseCrossEntropy{}),
	})
}

func reduction(kind reduce.ReduceKind) mapping {
	return func(n *node) []graph.Port {
		return n.Emit(reduce.Reduce{Kind: kind, KeepDims: n.Flag("keep_dims", false)}, n.In(0), n.In(1))
	}
}

// inFloats expands an op of input 0, whose type is the attribute T, in floats of full width.
func (n *node) inFloats(expand func(x graph.Port) graph.Port) []graph.Port {
	return []graph.Port{n.InFloats(n.In(0), n.dtype("T", tensor.Unknown), expand)}
}

func euclideanNorm(n *node) []graph.Port {
	return n.inFloats(func(x graph.Port) graph.Port {
		return n.EuclideanNorm(reduce.Reduce{KeepDims: n.Flag("keep_dims", false)}, x, n.In(1))
	})
}

func l2Loss(n *node) []graph.Port {
	return n.inFloats(func(x graph.Port) graph.Port {
		return n.Binary(elementwise.Mul, n.Add(reduce.Reduce{}, n.Unary(elementwise.Square, x)), n.Like(0.5, x))
	})
}

func biasAddGradient(n *node) []graph.Port {
	return []graph.Port{n.PerChannel(reduce.ReduceSum, n.layout().toLast(n.In(0)))}
}

func argReduction(o reduce.ArgReduce) mapping {
	return func(n *node) []graph.Port {
		if to := n.dtype("output_type", tensor.Int64); to != tensor.Int64 {
			return n.Emit(elementwise.Cast{To: to}, n.Add(o, n.Inputs()...))
		}
		return n.As(o)
	}
}

func softmaxCrossEntropy(n *node) []graph.Port {
	labels := n.In(1)
	logits := n.Add(array.BroadcastTo{Mutual: true}, n.In(0), n.Add(array.Shape{}, labels))
	terms := n.Binary(elementwise.Mul, labels, n.Add(nn.Softmax{Axis: 1, Log: true}, logits))
	return []graph.Port{
		n.Unary(elementwise.Neg, n.Add(reduce.Reduce{}, terms, n.Int(1))),
		n.Binary(elementwise.Sub, n.Add(nn.Softmax{Axis: 1}, logits), labels),
	}
}
